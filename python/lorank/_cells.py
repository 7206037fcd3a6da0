"""From the cells of a column, as any library holds them, to ids and times by lorank's rules."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._abi import ffi, lib
from ._calls import CData, call, into_memory, sized
from ._log import Texts, decoded, pointer_to, texts_in, texts_of
from ._model import ITEMS, USERS, Model, encode

_NARROW = np.float16, np.float32


def array_of(column: Any) -> NDArray[Any]:
    """The cells, exactly. NumPy alone would make floats of integers that have a gap among them."""
    if isinstance(column, np.ma.MaskedArray) and np.ma.is_masked(column):
        column = column.tolist()
    if not hasattr(column, "__array__"):
        return np.fromiter(column, object)
    if hasattr(getattr(column, "type", None), "index_type"):
        column = column.cast(column.type.value_type)  # Arrow's dictionaries lose their gaps.
    if getattr(getattr(column, "dtype", None), "tz", None) is not None:
        column = getattr(column, "dt", column).tz_convert(None)
    cells = np.asarray(column)
    if cells.dtype == np.float64 and not isinstance(getattr(column, "dtype", None), np.dtype):
        for method in "to_pylist", "to_list", "tolist":
            if hasattr(column, method):
                return np.fromiter(getattr(column, method)(), object)
    return cells


def text_of(cell: Any) -> str:
    """A missing cell is empty."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bytes):
        return cell.decode(errors="surrogateescape")
    return "" if cell is None or str(cell) in ("nan", "<NA>", "NaT") else str(cell)


def spell(name: Any) -> str:
    """An id as text. A missing one is empty, and 12.0 is 12."""
    if isinstance(name, float | np.floating) and name.is_integer():
        bits = 53 if isinstance(name, float) else np.finfo(type(name)).nmant + 1
        if abs(float(name)) >= 1 << bits:
            raise ValueError(f"the id {name} has lost digits as a float: read the ids as text")
        return str(int(name))
    if isinstance(name, list | tuple | set | np.ndarray):
        raise TypeError(f"{name} is not one id: give each event a row of its own")
    return text_of(name)


def _spelled(cells: NDArray[Any], spelling: Any) -> tuple[Texts, object]:
    try:
        return texts_of(cells.tolist())
    except TypeError:  # Not all of them are strings. A float32 must stay one, to show its limit.
        return texts_of(list(map(spelling, cells if cells.dtype in _NARROW else cells.tolist())))


def id_texts(cells: NDArray[Any]) -> tuple[Texts, object]:
    """Ids in their one spelling, and the memory that they point to."""
    texts, memory = _spelled(cells, spell)
    return texts, (memory, _respell(texts))


def _respell(texts: Texts) -> CData:
    """In place. Returns the memory of those that are not ASCII."""
    cells = pointer_to(texts)
    return into_memory(lib.lorank_names_read, cells, len(texts), cells, ffi.NULL)


def tidy(names: Sequence[Any]) -> list[str]:
    """The same as strings."""
    texts, _memory = id_texts(np.fromiter(names, object))
    return decoded(texts)


def with_tidy_ids(model: Model) -> Model:
    """For matching with events. An id stays as it is if another has its new spelling."""
    for side in ITEMS, USERS:
        table = model.table(side)
        if not table.ids.offsets:
            continue
        texts = texts_in(table.ids, table.count)
        sizes = texts["size"].copy()
        if len(_respell(texts)) == 0 and np.array_equal(texts["size"], sizes):
            continue
        old = model.names(side, "ids") or ()
        taken, new = {"", *old}, list(old)
        for row, name in enumerate(tidy(old)):
            if name not in taken:
                new[row] = name
                taken.add(name)
        if new != list(old):
            draft = model.draft()
            draft.set_names(side, "ids", new)
            model = draft.freeze()
    return model


def headings_of(names: Sequence[Any]) -> CData:
    """A lorank_heading for each name of a column."""
    texts, _memory = texts_of(list(map(str, names)))
    headings = ffi.new("lorank_heading[]", len(texts))
    call(lib.lorank_names_read, pointer_to(texts), len(texts), ffi.NULL, headings, ffi.NULL, 0)
    return headings


class Times:
    """A column as `seconds` since 1970, with NaN where a cell is missing."""

    def __init__(self, cells: NDArray[Any], time_format: str | None) -> None:
        if cells.dtype.kind in "Mm":
            start = np.datetime64(0, "s") if cells.dtype.kind == "M" else np.timedelta64(0, "s")
            cells, time_format = (cells - start) / np.timedelta64(1, "s"), "%s"
        if cells.dtype.kind in "iuf":
            given = ffi.NULL, ffi.from_buffer("double[]", np.ascontiguousarray(cells, np.float64))
        else:
            texts, _memory = _spelled(cells, text_of)
            given = pointer_to(texts), ffi.NULL
        pattern = ffi.from_buffer(encode(time_format or ""))
        state, error = (
            sized("lorank_times", format=(pattern, len(pattern))),
            ffi.new("lorank_error*"),
        )
        self.seconds = np.empty(len(cells))
        results = ffi.from_buffer("double[]", self.seconds)
        if lib.lorank_times_read(state, *given, len(cells), results, error):
            reason = ffi.string(error.reason).decode()
            if error.index >= len(cells):
                raise ValueError(reason)
            hint = "" if time_format else '; pass a time_format such as "%d.%m.%Y"'
            cell = text_of(cells[error.index])
            raise ValueError(f"row {error.index} has {cell!r}, and {reason}{hint}")
        self.has_dates = bool(state.has_dates)
        self.span = f"from {self._shown(state.earliest)} to {self._shown(state.latest)}"

    def _shown(self, time: float) -> str:
        first, last = -62135596800, 253402300799  # The years 1 and 9999.
        if self.has_dates and first <= time <= last:
            return str((datetime(1970, 1, 1) + timedelta(seconds=time)).date())
        return f"{time:.15g}"
