"""What users did, in order, as the library takes it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._abi import ffi, lib
from ._calls import CData, Floats, copy_out, floats, indices
from ._matrix import Matrix, Rows

_SAME_BASKET: int = lib.LORANK_SAME_BASKET


class Histories:
    """A lorank_histories, as `c`, with the arrays that it points to.

    Each array has a place for each event, by row and then oldest first. Neighbours in one row that
    have the same number in `baskets` happened together.
    """

    def __init__(
        self,
        row_count: int,
        rows: NDArray[Any],
        items: NDArray[Any],
        baskets: NDArray[Any],
        values: Floats,
        times: NDArray[np.float64] | None = None,
    ) -> None:
        self.rows, self.items, self.baskets = rows, items, baskets
        self.values, self.times = values, times
        events = items.astype(np.int32)
        events[1:][(rows[1:] == rows[:-1]) & (baskets[1:] == baskets[:-1])] += _SAME_BASKET
        offsets = np.searchsorted(rows, np.arange(row_count + 1)).astype(np.int32)
        self._arrays = (
            indices(offsets),
            indices(events),
            floats(values),
            ffi.NULL if times is None else ffi.from_buffer("double[]", times),
        )
        self.c = ffi.new("lorank_histories*", (row_count, len(events), *self._arrays))

    @staticmethod
    def of_baskets(baskets: Sequence[Sequence[int]]) -> "Histories":
        """One user's."""
        items = np.array([item for basket in baskets for item in basket], np.int32)
        numbers = np.repeat(np.arange(len(baskets)), np.array(list(map(len, baskets)), np.intp))
        return Histories(1, np.zeros_like(items), items, numbers, np.ones(len(items), np.float32))

    @staticmethod
    def of_matrix(matrix: Matrix) -> "Histories":
        """Each row is one basket."""
        rows = _row_of_each(matrix.offsets)
        return Histories(matrix.shape[0], rows, matrix.columns, rows, matrix.values)

    @staticmethod
    def copy_of(given: CData) -> "Histories":
        count = given.event_count
        events = copy_out(given.events, count, np.int32)
        return Histories(
            given.row_count,
            _row_of_each(copy_out(given.offsets, given.row_count + 1, np.int32)),
            events % _SAME_BASKET,
            np.cumsum(events < _SAME_BASKET),
            copy_out(given.values, count, np.float32) if given.values else np.ones(count, "f"),
            copy_out(given.times, count, np.float64) if given.times else None,
        )


def _row_of_each(offsets: Rows) -> NDArray[np.intp]:
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
