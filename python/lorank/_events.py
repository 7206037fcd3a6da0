"""Interactions under the caller's own ids, from a table with a row for each event."""

import copy
from datetime import timedelta
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._abi import ffi, lib
from ._calls import CData, floats, sized
from ._log import Dataset, Log, Texts, pointer_to, texts_of
from ._matrix import Sparse, to_scipy
from ._model import ITEMS, USERS, Model

_BATCH = 2**18  # Events that take little memory, and a short time to wait for Ctrl-C.
# From 2 January 1970 to the year 5138. Other numbers count days, or milliseconds.
_SECONDS = 1e5, 1e11
_EXACT_FLOATS = 2**53


def spell(name: Any) -> str:
    """An id as it is stored. A missing one is empty, and 12.0 is 12."""
    if isinstance(name, str):
        return name
    if isinstance(name, bytes):
        return name.decode(errors="surrogateescape")
    if isinstance(name, float | np.floating) and name.is_integer():
        if abs(float(name)) > _EXACT_FLOATS:
            raise ValueError(f"the id {name} has lost digits as a float: read the ids as text")
        return str(int(name))
    if isinstance(name, list | tuple | set | np.ndarray):
        raise TypeError(f"{name} is not one id: give each event a row of its own")
    return "" if name is None or str(name) in ("nan", "<NA>", "NaT") else str(name)


def _column(frame: Any, given: Any, role: str) -> Any:
    if frame is not None and np.ndim(given) == 0:
        try:
            given = frame[given]
        except KeyError:
            raise KeyError(f"{role}={given!r} is not among the columns {list(frame)}") from None
    if np.ndim(given) != 1:
        raise ValueError(f"{role} must be one column, or the name of one in a frame")
    return given


def _ids(column: Any) -> NDArray[Any]:
    """Integers where NumPy holds them exactly, and otherwise objects."""
    if not isinstance(getattr(column, "dtype", None), np.dtype):
        return np.asarray(column, dtype=object)
    ids = np.asarray(column)
    return ids.astype(np.int64, copy=False) if np.can_cast(ids.dtype, np.int64) else ids


def _seconds(column: Any, unit_matters: bool) -> NDArray[np.float64]:
    if getattr(getattr(column, "dtype", None), "tz", None) is not None:
        column = getattr(column, "dt", column).tz_convert(None)
    times = np.asarray(column)
    if times.dtype.kind not in "iuf":
        since = times.astype("datetime64[us]") - np.datetime64(0, "us")
        return np.asarray(since / np.timedelta64(1, "s"))
    latest = np.abs(times).max(initial=0)
    if unit_matters and (0 < latest < _SECONDS[0] or latest > _SECONDS[1]):
        raise ValueError(f"times must be dates or seconds since 1970, and {latest} seems not to be")
    return times.astype(np.float64)


def _side(ids: NDArray[Any], texts: str, numbers: str, kept: list[object]) -> dict[str, CData]:
    """The field of lorank_events for one side. `kept` receives the memory that it points to."""
    if ids.dtype == np.int64:
        return {numbers: ffi.from_buffer("int64_t[]", np.ascontiguousarray(ids))}
    try:
        array, memory = texts_of(ids.tolist())
    except TypeError:  # Not all of them are strings.
        array, memory = texts_of(list(map(spell, ids.tolist())))
    kept.append(memory)
    return {texts: pointer_to(array)}


class Events:
    """Who did what, and when. Repeats add up, and the order of the rows changes nothing.

    Each of `user`, `item`, `value` and `time` names a column of `frame`, or is a column itself.
    Ids are kept as strings. A row that lacks one, or whose value is 0, is left out and counted in
    `left_out_count`.

    time       dates, or seconds since 1970
    half_life  days, or a timedelta; values decay by it, and lists lean to what is popular now
    min_value  a row with a lower value is not trained on, and still counts as seen
    """

    def __init__(
        self,
        frame: Any = None,
        user: Any = "user",
        item: Any = "item",
        value: Any = None,
        time: Any = None,
        half_life: float | timedelta | None = None,
        *,
        min_value: float | None = None,
    ) -> None:
        users, items = _ids(_column(frame, user, "user")), _ids(_column(frame, item, "item"))
        values = None if value is None else np.asarray(_column(frame, value, "value"), np.float32)
        times = None if time is None else _seconds(_column(frame, time, "time"), bool(half_life))
        if len({len(column) for column in (users, items, values, times) if column is not None}) > 1:
            raise ValueError("the columns differ in length")
        if min_value is not None and values is None:
            raise ValueError("min_value needs a column of values")
        self._log, self._options, self._part = Log(len(users)), _decay(half_life), "matrix"
        self._whole: Events | None = None
        for start in range(0, len(users), _BATCH):
            rows = slice(start, start + _BATCH)
            kept: list[object] = []
            fields = _side(users[rows], "rows", "row_numbers", kept)
            fields |= _side(items[rows], "columns", "column_numbers", kept)
            if values is not None:
                fields["values"] = floats(np.ascontiguousarray(values[rows]))
            if times is not None:
                fields["times"] = ffi.from_buffer("double[]", times[rows])
            if min_value is not None:
                fields["least_value"] = ffi.new("float*", min_value)
            try:
                self._log.add(sized("lorank_events", count=len(users[rows]), **fields))
            except ValueError as error:
                raise ValueError(f"{error}, counting from row {start}") from None
        _ = self._dataset  # Any fault in the options shows now.

    @cached_property
    def _dataset(self) -> Dataset:
        return self._view()

    def _view(self, start: Model | None = None, **lists: Any) -> Dataset:
        if self._whole is not None:  # A part has all of the whole's rows and columns.
            for name, side in ("rows", USERS), ("columns", ITEMS):
                lists.setdefault(name, self._whole._dataset.id_list(side, lib.LORANK_ALSO))
        dataset = self._log.view(start, **self._options, **lists)
        if self._part == "held_out":
            dataset.c.matrix = dataset.c.seen = dataset.c.held_out
            dataset.c.recent, dataset.c.decays = ffi.NULL, False
        return dataset

    @cached_property
    def matrix(self) -> Sparse:
        """Users x items, in the order of `user_ids` and `item_ids`."""
        return to_scipy(self._dataset.c.matrix)

    @cached_property
    def user_ids(self) -> tuple[str, ...]:
        """In order: plain decimal numbers by value, and then the rest by their bytes."""
        return self._dataset.ids(USERS)

    @cached_property
    def item_ids(self) -> tuple[str, ...]:
        return self._dataset.ids(ITEMS)

    @property
    def left_out_count(self) -> int:
        return int(self._dataset.c.missing_id_count + self._dataset.c.zero_count)

    def __repr__(self) -> str:
        matrix = self._dataset.c.matrix
        return (
            f"<Events: {matrix.row_count} users x {matrix.column_count} items, "
            f"{matrix.entry_count} entries, {self.left_out_count} rows left out>"
        )

    def __getstate__(self) -> dict[str, Any]:
        return {name: self.__dict__[name] for name in ("_log", "_options", "_part", "_whole")}

    def _split_by_time(self, last: float) -> tuple["Events", "Events"]:
        if "hold_out_last" in self._options:
            raise ValueError("these events are already a part: split the whole")
        train, test = copy.copy(self), copy.copy(self)
        train._options = test._options = {**self._options, "hold_out_last": last}
        test._part = "held_out"
        _ = train._dataset
        return train, test

    def _with(self, *parts: Sparse) -> "Events":
        """Other events in the same rows and columns. A stored zero is seen, and not trained on."""
        events = copy.copy(self)
        events._log, events._options, events._part = Log(), {}, "matrix"
        for part in parts:
            entries = part.tocoo()
            rows: Texts = self._dataset.texts(USERS)[entries.row]
            columns: Texts = self._dataset.texts(ITEMS)[entries.col]
            fields = {"rows": pointer_to(rows), "columns": pointer_to(columns)}
            fields |= {"values": floats(entries.data), "least_value": ffi.new("float*", 0)}
            events._log.add(sized("lorank_events", count=len(rows), **fields))
        events._whole = self
        return events


def _decay(half_life: float | timedelta | None) -> dict[str, float]:
    if half_life is None:
        return {}
    seconds = half_life.total_seconds() if isinstance(half_life, timedelta) else 86400 * half_life
    if not seconds > 0:
        raise ValueError(f"half_life cannot be {half_life}")
    return {"half_life": seconds}
