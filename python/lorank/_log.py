"""A lorank_log that grows, and the datasets that it gives."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._abi import ffi, lib
from ._calls import CData, allocate, bytes_needed, call, copy_out, into_memory, sized
from ._model import ITEMS, Model, decode, encode

Texts: TypeAlias = NDArray[np.void]

_TEXT = np.dtype([("bytes", np.uintp), ("size", np.uint32)], align=True)  # A lorank_text.
_FIRST_CAPACITY = 4096


def texts_at(address: int, starts: NDArray[Any], ends: NDArray[Any]) -> Texts:
    texts = np.empty(len(starts), _TEXT)
    texts["bytes"], texts["size"] = address + starts.astype(np.uintp), ends - starts
    return texts


def texts_of(strings: Sequence[str]) -> tuple[Texts, object]:
    """An array of lorank_text, and the memory that it points to."""
    memory = np.frombuffer(encode("\0".join(strings) + "\0"), np.uint8)
    ends = np.flatnonzero(memory == 0)
    if len(ends) != len(strings):  # Some have a NUL of their own.
        ends = np.cumsum([len(encode(string)) + 1 for string in strings], dtype=np.intp) - 1
    return texts_at(memory.ctypes.data, np.r_[0, ends + 1][:-1], ends), memory


def pointer_to(texts: Texts) -> CData:
    return ffi.from_buffer("lorank_text[]", texts.view(np.uint8))


def texts_in(strings: CData, count: int) -> Texts:
    """Those of a lorank_strings, whose bytes they borrow."""
    offsets = copy_out(strings.offsets, count + 1, np.uint32)
    return texts_at(int(ffi.cast("uintptr_t", strings.bytes)), offsets[:-1], offsets[1:])


def decoded(texts: Texts) -> list[str]:
    return list(map(decode, pointer_to(texts)))


def count_words(model: Model, strings: Sequence[str]) -> tuple[CData, object]:
    """A lorank_matrix of the model's terms in each string, and its memory."""
    texts, _bytes = texts_of(strings)
    counts = ffi.new("lorank_matrix*")
    arguments = model.c, pointer_to(texts), len(texts), counts, ffi.NULL
    return counts, into_memory(lib.lorank_model_count, *arguments)


class Dataset:
    """A lorank_dataset, as `c`, with its memory."""

    def __init__(self, log: CData, options: CData, start: Model | None) -> None:
        self.c, self._start = sized("lorank_dataset"), start  # `c.start` borrows from it.
        self._memory = into_memory(lib.lorank_log_view, log, options, self.c)

    def id_list(self, side: int, use: int) -> tuple[CData, int, int]:
        if side == ITEMS:
            return self.c.column_ids, self.c.matrix.column_count, use
        return self.c.row_ids, self.c.matrix.row_count, use

    def texts(self, side: int) -> Texts:
        ids, count, _ = self.id_list(side, lib.LORANK_ALSO)
        return texts_in(ids, count)

    def ids(self, side: int, first: int = 0) -> tuple[str, ...]:
        return tuple(decoded(self.texts(side)[first:]))

    def apply(self, draft: Model) -> None:
        """Gives a model that was trained on this its ids and histories."""
        call(lib.lorank_dataset_apply, self.c, draft.c, ffi.NULL, 0)
        draft.keep(self)


def id_list(model: Model, side: int, use: int) -> tuple[CData, int, int]:
    table = model.table(side)
    if table.count and not table.ids.offsets:
        raise ValueError("the model has no ids to match: set them, or pass matrices")
    return table.ids, table.count, use


class Log:
    def __init__(
        self, event_count: int = 0, tokens: int = lib.LORANK_WORDS, flags: int = 0
    ) -> None:
        self.flags = flags
        self._larger = sized("lorank_log_options", tokens=tokens, flags=flags)
        self._larger.event_capacity = max(event_count, _FIRST_CAPACITY)
        self._larger.row_capacity = self._larger.column_capacity = _FIRST_CAPACITY
        self._larger.id_bytes = _FIRST_CAPACITY
        self._c = ffi.NULL
        self._open(self._larger, ffi.NULL, 0)

    def _open(self, *source: CData) -> None:
        memory = allocate(bytes_needed(lib.lorank_log_open, ffi.NULL, 0, *source))
        log = ffi.cast("lorank_log*", ffi.from_buffer(memory))
        call(lib.lorank_log_open, log, len(memory), *source)
        self._c, self._memory = log, memory

    def _add(self, function: Callable[..., int], *arguments: CData) -> None:
        while (status := function(self._c, *arguments, self._larger, ffi.NULL)) == lib.LORANK_FULL:
            self._open(self._larger, self._c, len(self._memory))
        if status:  # A refused call changes nothing, so it is made again for its message.
            call(function, self._c, *arguments, ffi.NULL)

    def add(self, events: CData) -> None:
        self._add(lib.lorank_log_add, events)

    def add_text(self, row: object, string: str) -> None:
        name, text = ffi.from_buffer(encode(row)), ffi.from_buffer(encode(string))
        self._add(lib.lorank_log_add_text, (name, len(name)), (text, len(text)), ffi.NULL)

    def add_texts(self, strings: Sequence[str]) -> None:
        """Their ids are their places from 1, as the command numbers the lines of a file."""
        for number, string in enumerate(strings, 1):
            self.add_text(number, string)

    def view(self, start: Model | None = None, **options: Any) -> Dataset:
        if start is not None:
            options["start"] = start.c
        return Dataset(self._c, sized("lorank_view_options", **options), start)

    def __getstate__(self) -> bytes:
        size = ffi.new("uint64_t*")
        saved = ffi.new("char[]", bytes_needed(lib.lorank_log_save, self._c, ffi.NULL, 0, size))
        call(lib.lorank_log_save, self._c, saved, len(saved), size)
        return bytes(ffi.buffer(saved))

    def __setstate__(self, saved: bytes) -> None:
        self._larger = sized("lorank_log_options")
        self._open(ffi.NULL, ffi.from_buffer(saved), len(saved))
