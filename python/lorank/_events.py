"""Interactions under the caller's own ids, from a table with a row for each event."""

import copy
import warnings
from collections.abc import Mapping
from datetime import timedelta
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._abi import ffi, lib
from ._calls import Floats, floats, sized
from ._cells import with_tidy_ids
from ._histories import Histories
from ._log import Dataset, Log, pointer_to
from ._matrix import Sparse, to_scipy
from ._model import ITEMS, USERS, Model
from ._reading import Reading, grid_entries


class Events:
    """Who did what, and when. Counts add up, and of a user's ratings of an item the latest counts.

    Each of `user`, `item`, `value` and `time` names a column of `frame`, or is a column itself.
    Otherwise it is found by its name, such as "customer_id" or "rating". False leaves out values or
    times, and `reading` tells what was read. Ids are kept as strings. A row that lacks one, or
    whose count is 0, is left out and counted in `left_out_count`. A rating of 0 is only seen.

    time         dates, counts since 1970, or other numbers that give an order
    half_life    days, or a timedelta; values and the trend decay by it, where otherwise the
                 trend follows the data
    min_value    a row with a lower value is not trained on, and still counts as seen
    values       a value for each type of event, where 0 is seen but not liked
    time_format  as for strptime, such as "%d.%m.%Y"; "%s" is seconds
    """

    # Pickles of release 0.2 have neither.
    reading = ""
    _flags = 0

    def __init__(
        self,
        frame: Any = None,
        user: Any = None,
        item: Any = None,
        value: Any = None,
        time: Any = None,
        half_life: float | timedelta | None = None,
        *,
        min_value: float | None = None,
        values: Mapping[Any, float] | None = None,
        time_format: str | None = None,
    ) -> None:
        self._options, self._part = _decay(half_life), "matrix"
        self._whole: Events | None = None
        reading = Reading(frame, user, item, value, time)
        reading.read_values(values, min_value)
        reading.read_times(time_format, needs_dates=half_life is not None)
        self._log, self.reading = reading.log(), str(reading)
        self._flags = self._log.flags
        for note in reading.notes:
            warnings.warn(note, stacklevel=2)
        _ = self._dataset  # Any fault in the options shows now.

    @classmethod
    def from_grid(cls, frame: Any, user: Any = None, *, min_value: float | None = None) -> "Events":
        """From a frame with a row for each user and a column for each item.

        `user` names the column of the users' ids, or is those ids. Otherwise they are a first
        column with a name such as "user", or pandas' index if that has a name or holds texts. An
        empty cell or a 0 is no event.
        """
        users, items, values = grid_entries(frame, user)
        events = cls(user=users, item=items, value=values, min_value=min_value)
        events.reading = "a grid"
        return events

    @cached_property
    def _dataset(self) -> Dataset:
        return self._view()

    def _view(self, start: Model | None = None, **options: Any) -> Dataset:
        if self._whole is not None:  # A part has all of the whole's rows and columns.
            for name, side in ("rows", USERS), ("columns", ITEMS):
                options.setdefault(name, self._whole._dataset.id_list(side, lib.LORANK_ALSO))
        dataset = self._log.view(start and with_tidy_ids(start), **self._options, **options)
        if self._part == "held_out":
            dataset.c.matrix = dataset.c.seen = dataset.c.held_out
            dataset.c.histories = dataset.c.held_out_histories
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
            f"{matrix.entry_count} entries, {self.left_out_count} rows left out"
            f"{self.reading and ', of '}{self.reading}>"
        )

    def __getstate__(self) -> dict[str, Any]:
        names = "_log", "_options", "_part", "_whole", "_flags", "reading"
        return {name: getattr(self, name) for name in names}

    @property
    def _is_cut(self) -> bool:
        """Whether the log also holds the other part of a split."""
        return "hold_out_last" in self._options or "hold_out_each" in self._options

    def _cut(self, **option: float) -> tuple["Events", "Events"]:
        if self._is_cut:
            raise ValueError("these events are already a part: split the whole")
        train, test = copy.copy(self), copy.copy(self)
        train._options = test._options = self._options | option
        test._part = "held_out"
        _ = train._dataset
        return train, test

    def _before_split(self) -> "Events | None":
        """All the events that these are a part of, if they are one."""
        if not self._is_cut:
            return self._whole
        whole = copy.copy(self)
        whole._options, whole._part = {}, "matrix"
        return whole

    def _alone(self) -> "Events":
        """The same events in a log that has no others, as one that a model's will join must be."""
        if not self._is_cut:
            return self
        if not self._dataset.c.histories.times:
            raise ValueError('the training part of last="each" has no times to add it by')
        own = Histories.copy_of(self._dataset.c.histories)
        events = self._with(own.rows, own.items, own.values, own.times)
        events._options = {"half_life": self._options.get("half_life", 0)}
        events._whole = None
        return events

    def _with(
        self,
        rows: NDArray[Any],
        columns: NDArray[Any],
        values: Floats,
        times: NDArray[np.float64] | None = None,
    ) -> "Events":
        """Other events in the same rows and columns. One of value 0 is seen, and not trained on."""
        events = copy.copy(self)
        events._log, events._options, events._part = Log(flags=self._flags), {}, "matrix"
        fields = {
            "rows": pointer_to(self._dataset.texts(USERS)[rows]),
            "columns": pointer_to(self._dataset.texts(ITEMS)[columns]),
            "values": floats(values),
            "times": ffi.NULL if times is None else ffi.from_buffer("double[]", times),
            "least_value": ffi.new("float*", 0),
        }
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
