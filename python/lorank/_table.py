"""Which column of a frame holds what: by an argument, by a known name, or where no other could."""

from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._abi import lib
from ._cells import array_of, headings_of

_ROLES = {
    "user": [
        lib.LORANK_USER_COLUMN,
        lib.LORANK_DOCUMENT_COLUMN,
        lib.LORANK_GROUP_COLUMN,
        lib.LORANK_SOURCE_COLUMN,
    ],
    "item": [lib.LORANK_ITEM_COLUMN, lib.LORANK_TARGET_COLUMN],
    "value": [lib.LORANK_RATING_COLUMN, lib.LORANK_COUNT_COLUMN],
    "type": [lib.LORANK_TYPE_COLUMN],
    "time": [lib.LORANK_TIME_COLUMN],
}


def column_names(frame: Any) -> list[Any]:
    """Of a dict, a NumPy record array, or a frame of pandas, Polars or Arrow."""
    if isinstance(frame, np.ndarray) and frame.dtype.names:
        return list(frame.dtype.names)
    if hasattr(frame, "keys"):
        return list(frame.keys())
    for attribute in "column_names", "columns":
        if hasattr(frame, attribute):
            return list(getattr(frame, attribute))
    raise TypeError("a frame has named columns; without one, pass the columns as user= and item=")


class Column:
    """`name` is None for a column that was passed itself."""

    def __init__(self, cells: Any, name: Any = None, role: int = lib.LORANK_UNKNOWN_COLUMN) -> None:
        self.cells: NDArray[Any] = array_of(cells)
        self.name, self.role = name, role

    def __str__(self) -> str:
        return "a given column" if self.name is None else repr(self.name)


class Table:
    """A frame's columns, each of which is taken once."""

    def __init__(self, frame: Any) -> None:
        self._frame = frame
        self.names = [] if frame is None else column_names(frame)
        self._headings = headings_of(self.names)  # It owns the memory of its elements.
        self.free = dict(zip(self.names, self._headings, strict=True))
        for name in self.named(lib.LORANK_UNKNOWN_COLUMN, lib.LORANK_ID_COLUMN):
            if _has_event_types(frame[name]):
                self.free[name].role = lib.LORANK_TYPE_COLUMN

    def column(self, name: Any) -> Column:
        return Column(self._frame[name], name, self._headings[self.names.index(name)].role)

    def take(self, given: Any, argument: str) -> Column | None:
        """The column that an argument names or is. None and False name none."""
        if given is None or given is False:
            return None
        if np.isscalar(given) and self._frame is not None:
            if given not in self.names:
                raise KeyError(f"{argument}={given!r} is not among the columns {self.names}")
            self.free.pop(given, None)
            column: Column | None = self.column(given)
        else:
            column = None if np.isscalar(given) else Column(given)
        if column is None or column.cells.ndim != 1:
            raise ValueError(f"{argument} must be one column, or the name of one in a frame")
        return column

    def index(self) -> Column | None:
        """pandas' index, unless it is numbers with no name, which may only count the rows."""
        if not hasattr(self._frame, "reset_index"):
            return None
        index = self._frame.index
        return Column(index) if index.name is not None or index.dtype.kind not in "iu" else None

    def named(self, *roles: int) -> list[Any]:
        """The free columns that have any of these roles."""
        return [name for name, heading in self.free.items() if heading.role in roles]

    def find(self, content: str, argument: str) -> Column | None:
        """The free column whose name says that it has this content."""
        if content in ("user", "item") and content in self.free:
            return self.take(content, argument)
        for role in _ROLES[content]:
            if names := self.named(role):
                best = max(names, key=lambda name: self.free[name].merit)
                meant = self.free[best]
                for name in names:
                    other = self.free[name]
                    if other.merit == meant.merit and other.subject != meant.subject:
                        raise ValueError(f"{argument}= must choose between {best!r} and {name!r}")
                return self.take(best, argument)
        return None

    def ids(self, user: Any, item: Any) -> tuple[Column, Column]:
        """The users and the items."""
        given = {"user": self.take(user, "user"), "item": self.take(item, "item")}
        found = {side: column or self.find(side, side) for side, column in given.items()}
        lacking = [side for side, column in found.items() if column is None]
        rest = self.named(lib.LORANK_UNKNOWN_COLUMN, lib.LORANK_ID_COLUMN, lib.LORANK_LABEL_COLUMN)
        if len(rest) == len(lacking):
            found |= {side: self.take(name, side) for side, name in zip(lacking, rest, strict=True)}
        users, items = found.values()
        if users is None or items is None:
            raise ValueError(
                f"pass {'= and '.join(lacking)}=, as the names of the columns {self.names[:20]} do "
                "not tell; if there is a column for each item, use Events.from_grid"
            )
        for side, column in ("user", users), ("item", items):
            if side in lacking and (doubt := _doubt(column.cells, len(self.names) > 2)):
                raise ValueError(f"{column} {doubt}, so it may hold no {side}s: pass {side}=")
        return users, items


def _has_event_types(column: Any) -> bool:
    """By its first cells, whatever its name."""
    cells = headings_of(list(islice(column, 100)))
    return bool(2 * sum(cell.names_event for cell in cells) > len(cells))


def _doubt(cells: NDArray[Any], must_repeat: bool) -> str:
    """What speaks against these cells being ids."""
    if cells.dtype.kind in "Mm":
        return "has times"
    if cells.dtype.kind == "f" and (np.modf(cells)[0] > 0).any():
        return "has fractions"
    return "never repeats" if must_repeat and len(set(cells.tolist())) == len(cells) else ""
