"""From a frame to the events of a log."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._abi import ffi, lib
from ._calls import CData, Floats, floats, sized
from ._cells import Times, id_texts, text_of, tidy
from ._log import Log, pointer_to
from ._table import Column, Table

_BATCH = 2**18  # Events that take little memory, and a short time to wait for Ctrl-C.


class Reading:
    """Read the values and the times, and then make the log. `notes` are for the user to see."""

    def __init__(self, frame: Any, user: Any, item: Any, value: Any, time: Any) -> None:
        self._table = table = Table(frame)
        self._value, self._time = table.take(value, "value"), table.take(time, "time")
        self._users, self._items = table.ids(user, item)
        columns = self._users, self._items, self._value, self._time
        if len({len(column.cells) for column in columns if column}) > 1:
            raise ValueError("the columns differ in length")
        self._finds_value, self._finds_time = value is None, time is None
        self._values: Floats | None = None
        self._times: Times | None = None
        self._least_value: float | None = None
        self._flags = 0
        self.notes: list[str] = []
        if user is None and (groups := table.named(lib.LORANK_GROUP_COLUMN)):
            known = np.count_nonzero(id_texts(self._users.cells)[0]["size"])
            if 2 * known < len(self._users.cells):
                raise ValueError(
                    f"most rows have no id in {self._users}: pass user={groups[0]!r}, or "
                    f"user={self._users} to leave them out"
                )

    def __str__(self) -> str:
        text = f"{self._users} by {self._items}"
        if self._value:
            text += f" with {'ratings' if self._flags else 'values'} in {self._value}"
        if self._times:
            text += f" with times in {self._time} {self._times.span}"
        return text

    def _gaps(self, numbers: NDArray[Any]) -> NDArray[np.intp]:
        """The rows that have both ids and no number."""
        rows = np.flatnonzero(np.isnan(numbers))
        for column in self._users, self._items:
            rows = rows[id_texts(column.cells[rows])[0]["size"] > 0]
        return rows

    def read_values(self, values: Mapping[Any, float] | None, min_value: float | None) -> None:
        self._least_value = min_value
        if values is not None:
            self._read_types(values)
            return
        for name in self._table.named(lib.LORANK_TYPE_COLUMN):
            self._check_unused_types(name)
        if self._finds_value:
            self._value = self._table.find("value", "value")
        if self._value is None:
            if min_value is not None:
                raise ValueError("min_value needs a column of values: pass value=")
            return
        hint = 'for types of event pass values={"buy": 1, ...}, or for no values value=False'
        self._values = _numbers(self._value, hint)
        if self._finds_value and min_value is None:
            if 2 * np.count_nonzero(self._values == 0) > len(self._values):
                raise ValueError(
                    f"most rows have 0 in {self._value}: pass value={self._value} to leave them "
                    "out, or value=False to count every row"
                )
            # An event that was not rated still happened.
            self._values = np.where(np.isnan(self._values), np.float32(1), self._values)
        may_rate = min_value is not None and self._value.role != lib.LORANK_COUNT_COLUMN
        if self._value.role == lib.LORANK_RATING_COLUMN or may_rate:
            self._flags = lib.LORANK_RATINGS

    def _check_unused_types(self, name: Any) -> None:
        if not self._finds_value and self._value is None:
            return
        types = sorted(set(_different(self._table.column(name))[0]) - {""})
        if len(types) < 2:
            return
        found = f"{name!r} has types of event, such as {types[:10]}"
        if self._finds_value:
            raise ValueError(
                f"{found}: pass values= with a value for each, where 0 is seen but not liked, or "
                "value=False to count them all alike"
            )
        self.notes.append(f"{found}, which are not used; values= gives each a value")

    def _read_types(self, values: Mapping[Any, float]) -> None:
        if self._finds_value:
            self._value = self._table.find("type", "value")
        if self._value is None:
            raise ValueError("values needs a column of types of event: pass value=")
        worths = dict(zip(tidy(list(values)), values.values(), strict=True))
        types, places = _different(self._value)
        self._values = np.array([worths.get(name, np.nan) for name in types], np.float32)[places]
        if unknown := sorted(
            {types[place] for place in np.unique(places[self._gaps(self._values)])}
        ):
            raise ValueError(f"values has none for {unknown[:10]} in {self._value}")
        self._least_value = self._least_value or 0

    def read_times(self, time_format: str | None, needs_dates: bool) -> None:
        try:
            if self._finds_time:
                self._time = self._table.find("time", "time")
            if self._time:
                self._times = self._read_column_of_times(self._time, time_format)
        except ValueError as error:
            raise ValueError(f"{error}. To do without times, pass time=False") from None
        if self._times is None and (needs_dates or time_format):
            raise ValueError("a half-life or a time_format needs times: pass time=")
        if self._times and needs_dates and len(self._times.seconds) and not self._times.has_dates:
            raise ValueError(
                f"a half-life needs dates, and {self._time} runs {self._times.span} in no known "
                'unit: if those are seconds, pass time_format="%s"'
            )

    def _read_column_of_times(self, column: Column, time_format: str | None) -> Times:
        try:
            times = Times(column.cells, time_format)
            if len(gaps := self._gaps(times.seconds)):
                raise ValueError(f"row {gaps[0]} has no time")
        except ValueError as error:
            raise ValueError(f"{column} cannot be read: {error}") from None
        return times

    def log(self) -> Log:
        count = len(self._users.cells)
        log = Log(count, flags=self._flags)
        for start in range(0, count, _BATCH):
            rows = slice(start, min(start + _BATCH, count))
            kept: list[object] = []
            fields = _side(self._users.cells[rows], "rows", "row_numbers", kept)
            fields |= _side(self._items.cells[rows], "columns", "column_numbers", kept)
            if self._values is not None:
                fields["values"] = floats(np.ascontiguousarray(self._values[rows]))
            if self._times is not None:
                fields["times"] = ffi.from_buffer("double[]", self._times.seconds[rows])
            if self._least_value is not None:
                fields["least_value"] = ffi.new("float*", self._least_value)
            try:
                log.add(sized("lorank_events", count=rows.stop - start, **fields))
            except ValueError as error:
                hint = f" of {self._value}; value=False leaves it out" if self._value else ""
                raise ValueError(f"{error}, counting from row {start}{hint}") from None
        return log


def _side(ids: NDArray[Any], texts: str, numbers: str, kept: list[object]) -> dict[str, CData]:
    """The field of lorank_events for one side. `kept` receives the memory that it points to."""
    if np.can_cast(ids.dtype, np.int64):
        return {numbers: ffi.from_buffer("int64_t[]", np.ascontiguousarray(ids, np.int64))}
    array, memory = id_texts(ids)
    kept.append(memory)
    return {texts: pointer_to(array)}


def _numbers(column: Column, hint: str) -> Floats:
    """With NaN for a missing cell."""
    cells = column.cells
    if cells.dtype.kind in "biuf":
        return cells.astype(np.float32)
    try:
        return np.array(
            [np.nan if text_of(cell) == "" else float(cell) for cell in cells], np.float32
        )
    except (TypeError, ValueError) as error:
        raise ValueError(f"{column} is not a column of numbers ({error}): {hint}") from None


def _different(column: Column) -> tuple[list[str], NDArray[np.intp]]:
    """The different cells as ids, and the place of each row's among them."""
    cells = column.cells.tolist()
    if column.cells.dtype.kind == "f":  # Each NaN would be a key of its own.
        cells = [None if cell != cell else cell for cell in cells]
    places = {cell: place for place, cell in enumerate(dict.fromkeys(cells))}
    return tidy(list(places)), np.fromiter(map(places.__getitem__, cells), np.intp, len(cells))


def grid_entries(frame: Any, user: Any) -> tuple[NDArray[Any], NDArray[Any], Floats]:
    """The user, the item and the value of each cell that has one."""
    table = Table(frame)
    if not table.names:
        raise ValueError("the grid has no columns")
    users = table.take(user, "user")
    roles = lib.LORANK_USER_COLUMN, lib.LORANK_ID_COLUMN, lib.LORANK_UNNAMED_COLUMN
    if users is None and table.names[0] in table.named(*roles):
        users = table.take(table.names[0], "user")
    users = users or table.index()
    if users is None:
        raise ValueError(
            f"the grid has no ids of users: pass user={table.names[0]!r} if that column has them, "
            "or else the ids themselves, such as user=frame.index"
        )
    items = np.fromiter(table.free, object)
    cells = np.array(
        [_numbers(table.column(name), "drop it") for name in items], np.float32, ndmin=2
    )
    if cells.shape[1] != len(users.cells):
        raise ValueError("the columns differ in length")
    columns, rows = np.nonzero((cells != 0) & ~np.isnan(cells))
    return users.cells[rows], items[columns], cells[columns, rows]
