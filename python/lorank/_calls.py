"""The conventions of lorank.h: statuses, options, workspaces and jobs that go in steps.

A C struct does not keep alive what it points to. Whoever fills one in holds on to those objects.
"""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._abi import ffi, lib

CData: TypeAlias = Any
Floats: TypeAlias = NDArray[np.float32]
Seed: TypeAlias = int | np.random.Generator | np.random.RandomState | None

CACHE_LINE = 64
_STEP_SECONDS = 0.1  # A wait for Ctrl-C that no one notices.
_MOST_GROWTH = 8  # Of a budget from one step to the next, as a short step is timed roughly.
_FIRST_BUDGET = 2**16
_LARGEST_BUDGET = 2**40  # More than any pass, and far from overflow.
_EXCEPTIONS = {lib.LORANK_DIVERGED: FloatingPointError, lib.LORANK_NOT_FOUND: KeyError}


class BadMatrixError(ValueError):
    """A matrix has a value or an index that it may not have."""


def _failure(error: CData) -> Exception:
    kind = BadMatrixError if error.status == lib.LORANK_BAD_MATRIX else ValueError
    return _EXCEPTIONS.get(error.status, kind)(ffi.string(error.reason).decode())


def call(function: Callable[..., int], *arguments: CData) -> None:
    """Calls the library, without the GIL, and turns a status into an exception."""
    error = ffi.new("lorank_error*")
    if function(*arguments, error):
        raise _failure(error)


def bytes_needed(function: Callable[..., int], *arguments: CData) -> int:
    """Makes a call that may find its buffer short. Returns 0 if it went through."""
    error = ffi.new("lorank_error*")
    status = function(*arguments, error)
    if status == lib.LORANK_SHORT_BUFFER:
        return int(error.needed)
    if status:
        raise _failure(error)
    return 0


def allocate(size: int) -> NDArray[np.uint8]:
    """Bytes that start on a cache line. NumPy asks for huge pages where they pay."""
    memory = np.empty(size + CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % CACHE_LINE
    return memory[start : start + size]


def into_memory(function: Callable[..., int], *arguments: CData) -> CData:
    """Makes a call that ends in memory and its size, and returns that memory."""
    memory = ffi.from_buffer(allocate(bytes_needed(function, *arguments, ffi.NULL, 0)))
    if len(memory):
        call(function, *arguments, memory, len(memory))
    return memory


def floats(array: Floats) -> CData:
    return ffi.from_buffer("float[]", array)


def indices(array: NDArray[np.int32]) -> CData:
    return ffi.from_buffer("uint32_t[]", array)


def copy_out(pointer: CData, count: int, dtype: type) -> NDArray[Any]:
    size = count * np.dtype(dtype).itemsize
    return np.frombuffer(ffi.buffer(pointer, size), dtype).copy()


def sized(struct: str, **fields: CData) -> CData:
    """A zeroed struct of those that start with their size."""
    return ffi.new(struct + "*", {"size": ffi.sizeof(struct), **fields})


def seed_of(random_state: Seed) -> int | None:
    if isinstance(random_state, np.random.Generator | np.random.RandomState):
        return int.from_bytes(random_state.bytes(8), "little")
    return random_state


def options(job: str, **settings: float | None) -> CData:
    """The library's defaults for a job, with each setting that is not None in its place."""
    chosen = sized(f"lorank_{job}_options")
    call(getattr(lib, f"lorank_{job}_defaults"), chosen, chosen.size)
    for name, value in settings.items():
        if value is None:
            continue
        # The ABI reads some negative settings as "auto", which is None here.
        if value < 0:
            raise ValueError(f"{name} cannot be {value}")
        try:
            setattr(chosen, name, value.item() if isinstance(value, np.generic) else value)
        except (OverflowError, TypeError) as error:
            raise ValueError(f"{name} cannot be {value}: {error}") from None
    return chosen


class Workspace:
    """Scratch memory and threads. A thread count of None, 0 or -1 means every core."""

    def __init__(self, thread_count: int | None) -> None:
        count = thread_count or 0
        if count < 0:  # As in scikit-learn, -2 is all cores but one.
            count = max(1, lib.lorank_threads_make(0).worker_count + 1 + count)
        self.executor = ffi.new("lorank_executor*", lib.lorank_threads_make(count))
        self.c = ffi.new("lorank_workspace*", {"executor": self.executor})

    def reserve(self, size: int) -> None:
        self.c.scratch = self._scratch = ffi.from_buffer(allocate(size))
        self.c.scratch_size = size

    def call(self, function: Callable[..., int], *arguments: CData) -> None:
        """Makes a call that ends in a workspace, with as much scratch as it asks for."""
        if size := bytes_needed(function, *arguments, self.c):
            self.reserve(size)
            call(function, *arguments, self.c)

    @contextmanager
    def kept_threads(self) -> Iterator[None]:
        """For one step, so that the caller's code never meets a thread, as at a fork."""
        lib.lorank_threads_keep(self.executor, 1)
        try:
            yield
        finally:
            lib.lorank_threads_keep(self.executor, 0)

    def finish(self, step: Callable[..., int], settings: CData, data: CData, result: CData) -> None:
        """Runs a job that has only a step. The result may borrow this workspace's scratch."""
        progress = ffi.new("lorank_progress*")
        for budget in budgets(_FIRST_BUDGET):
            with self.kept_threads():
                self.call(step, settings, data, budget, progress, result)
            if progress.finished:
                return


def budgets(first: int) -> Iterator[int]:
    """Budgets for steps that are short enough for Python to see Ctrl-C between them.

    Some calls have a cost that no budget lessens. So that it never dominates, no budget is under
    the first, and a step may always take several times as long as the quickest did.
    """
    budget, quickest = first, math.inf
    while True:
        start = time.perf_counter()
        yield budget
        seconds = time.perf_counter() - start
        quickest = min(quickest, seconds)
        share = seconds / max(_STEP_SECONDS, _MOST_GROWTH * quickest)
        budget = max(first, min(int(budget / max(share, 1 / _MOST_GROWTH)), _LARGEST_BUDGET))


class Job:
    """A long job, measured and begun. `start` is what its init call takes after the data."""

    def __init__(
        self, name: str, settings: CData, data: CData, thread_count: int | None, *start: CData
    ) -> None:
        self._name = name
        self._data = data
        self.workspace = Workspace(thread_count)
        self.progress = ffi.new("lorank_progress*")
        sizes = ffi.new("lorank_sizes*")
        call(self._function("measure"), settings, data, self.workspace.executor.worker_count, sizes)
        self.workspace.reserve(sizes.scratch)
        self.memory = allocate(sizes.state)
        self.c = ffi.cast(f"lorank_{name}*", ffi.from_buffer(self.memory))
        call(self._function("init"), self.c, sizes.state, settings, data, *start, self.workspace.c)

    def _function(self, verb: str) -> Any:
        return getattr(lib, f"lorank_{self._name}_{verb}")

    def step(self, budget: int) -> None:
        step = self._function("step")
        with self.workspace.kept_threads():
            call(step, self.c, self._data, budget, self.workspace.c, self.progress)

    def finish(self) -> None:
        for budget in budgets(_FIRST_BUDGET):
            self.step(budget)
            if self.progress.finished:
                return

    def view(self, result: CData) -> CData:
        """Fills in a result, which borrows this job's memory."""
        call(self._function("view"), self.c, result)
        return result


class Library(NamedTuple):
    """How the library was built, and the instruction sets that run here, fastest first."""

    version: str
    back_end: str
    instruction_sets: list[str]


def library() -> Library:
    """Describes the compiled library."""
    about = ffi.new("lorank_library*")
    call(lib.lorank_library_describe, about)
    texts = [about.version, about.back_end, *about.isa_names[0 : about.isa_count]]
    version, back_end, *names = (ffi.string(text).decode() for text in texts)
    return Library(version, back_end, names)
