"""A lorank_model with the memory that it borrows."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._abi import ffi, lib
from ._calls import (
    CData,
    Floats,
    Job,
    Workspace,
    allocate,
    call,
    copy_out,
    floats,
    into_memory,
    sized,
)
from ._matrix import Matrix, batches

ITEMS: int = lib.LORANK_ITEMS
USERS: int = lib.LORANK_USERS


def encode(name: object) -> bytes:
    return str(name).encode(errors="surrogateescape")


def decode(text: CData) -> str:
    """A lorank_text."""
    return str(ffi.buffer(text.bytes, text.size)[:].decode(errors="surrogateescape"))


class Strings:
    """A lorank_strings, as `c`, with its memory."""

    def __init__(self, names: Iterable[object]) -> None:
        texts = list(map(encode, names))
        offsets, text = np.cumsum([0, *map(len, texts)], dtype=np.uint32), b"".join(texts)
        self.count = len(texts)
        self.c = ffi.from_buffer("uint32_t[]", offsets), ffi.from_buffer(text), len(text)


class Model:
    """Never changes once it serves. To edit one, `draft` it, set its parts, and `freeze` that."""

    def __init__(self, c: CData, *owners: object) -> None:
        self.c = c
        self.rank: int = c.rank
        self.scratch_size: int = lib.LORANK_SERVING_SCRATCH(c.rank)
        self.idle_searches: list[Any] = []  # See quick_list.
        self._owners = list(owners)
        self._factors: dict[int, Floats] = {}
        self._names: dict[tuple[int, str], tuple[str, ...]] = {}

    @staticmethod
    def open(image: Any, verify: bool = True) -> "Model":
        memory = ffi.from_buffer(image)
        model = sized("lorank_model")
        call(lib.lorank_model_open, model, memory, len(memory), lib.LORANK_ISA_BEST)
        if verify:
            call(lib.lorank_image_verify, memory, len(memory))
        return Model(model, memory)

    @staticmethod
    def imported(kind: int, users: Floats | None, items: Floats) -> "Model":
        """A draft of a model whose factors were trained elsewhere."""
        draft = Model(sized("lorank_model", kind=kind, rank=items.shape[1]))
        for table, factors in (draft.c.users, users), (draft.c.items, items):
            if factors is None:
                continue
            if factors.shape[1] != draft.rank:
                raise ValueError(f"factors of shape {factors.shape} do not have rank {draft.rank}")
            table.count, table.stride = factors.shape
            table.rows = draft.hold("float", factors)
        return draft

    @staticmethod
    def view(job: Job) -> "Model":
        return Model(job.view(sized("lorank_model")), job.memory)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self.image(int8=self.is_int8),)

    @property
    def is_int8(self) -> bool:
        return bool(self.c.items.scales)

    def image(self, **options: bool) -> NDArray[np.uint8]:
        form = sized("lorank_image_options", **{name: 1 for name, on in options.items() if on})
        return np.frombuffer(
            ffi.buffer(into_memory(lib.lorank_image_write, self.c, form)), np.uint8
        )

    def table(self, side: int) -> CData:
        return self.c.users if side == USERS else self.c.items

    def factors(self, side: int) -> Floats:
        if side not in self._factors:
            factors = np.empty((self.table(side).count, self.rank), np.float32)
            call(lib.lorank_model_read, self.c, side, 0, len(factors), floats(factors))
            factors.flags.writeable = False  # It is a copy, so a write would go unheeded.
            self._factors[side] = factors
        return self._factors[side]

    def popularity(self) -> Floats:
        return copy_out(self.c.popularity, self.c.items.count, np.float32)

    def names(self, side: int, kind: str) -> tuple[str, ...] | None:
        """A side's "ids" or "labels"."""
        if not getattr(self.table(side), kind).offsets:
            return None
        if (side, kind) not in self._names:
            rows = range(self.table(side).count)
            self._names[side, kind] = tuple(self.name(side, kind, row) for row in rows)
        return self._names[side, kind]

    def name(self, side: int, kind: str, row: int) -> str:
        text = ffi.new("lorank_text*")
        outputs = (text, ffi.NULL) if kind == "ids" else (ffi.NULL, text)
        call(lib.lorank_model_name, self.c, side, row, *outputs)
        return decode(text)

    def id_of(self, side: int, row: int) -> str:
        """Without stored ids, a row's id is its number."""
        return self.name(side, "ids", row) if self.table(side).ids.offsets else str(row)

    def find(self, side: int, name: object) -> int:
        """By the name as it is, or else in the spelling that Events would give it."""
        given = ffi.from_buffer(encode(name))
        text, row = ffi.new("lorank_text*", (given, len(given))), ffi.new("uint32_t*")
        if not lib.lorank_model_find(self.c, side, text[0], row, ffi.NULL):
            return int(row[0])
        _spelling = into_memory(lib.lorank_names_read, text, 1, text, ffi.NULL)
        try:
            call(lib.lorank_model_find, self.c, side, text[0], row)
        except KeyError:
            raise KeyError(name) from None
        return int(row[0])

    def vectors(
        self, function: Callable[..., int], matrix: Matrix, threads: int | None, *side: int
    ) -> Floats:
        """A vector for each row of a matrix, from lorank_model_fold, _blend or _infer."""
        vectors = np.empty((matrix.shape[0], self.rank), np.float32)
        for rows in batches(len(vectors)):
            part = matrix.part(rows)
            try:
                Workspace(threads).call(function, self.c, *side, part.c, floats(vectors[rows]))
            except ValueError:
                if part is not matrix:  # So that the message has the caller's rows and shape.
                    Workspace(threads).call(function, self.c, *side, matrix.c, floats(vectors))
                raise
        return vectors

    def draft(self) -> "Model":
        return Model(ffi.new("lorank_model*", self.c[0]), self)

    def freeze(self) -> "Model":
        """The same model in an image of its own."""
        return Model.open(self.image(int8=self.is_int8), verify=False)

    def keep(self, *owners: object) -> None:
        """These now live as long as this model."""
        self._owners += owners

    def hold(self, kind: str, array: Any) -> CData:
        """A pointer to an array that now lives as long as this model."""
        self._owners.append(array)
        return ffi.from_buffer(kind + "[]", array)

    def set_names(self, side: int, kind: str, names: Iterable[object] | None) -> None:
        table = self.table(side)
        if names is None:
            getattr(table, kind).offsets = ffi.NULL
            return
        strings = Strings(names)
        if strings.count != table.count:
            raise ValueError(f"there are {strings.count} {kind} for {table.count} rows")
        self.keep(strings)
        setattr(table, kind, strings.c)

    def inherit_names(self, side: int, source: "Model") -> None:
        """Takes the ids and labels of `source`, which may have fewer rows only if it has no ids."""
        self._owners.append(source)
        table, given = self.table(side), source.table(side)
        table.ids, table.labels = given.ids, given.labels
        if table.count > given.count and (labels := source.names(side, "labels")) is not None:
            self.set_names(side, "labels", labels + ("",) * (table.count - given.count))

    def set_seen(self, seen: Matrix) -> None:
        self._owners.append(seen)
        self.c.seen = seen.c[0]


def _unpickle(image: NDArray[np.uint8]) -> Model:
    """Pickles name this function and its module, so neither may be renamed."""
    aligned = allocate(len(image))
    aligned[:] = image
    return Model.open(aligned)
