"""Top-N lists, for one query at little cost beyond the library's, or for a batch on threads."""

from typing import Any, TypeAlias

import numpy as np

from ._abi import ffi, lib
from ._calls import CData, Floats, Workspace, call, floats, indices, sized
from ._histories import Histories
from ._matrix import Matrix, MatrixLike, Rows, batches, histories, row_numbers
from ._model import ITEMS, USERS, Model

Ranking: TypeAlias = tuple[Rows, Floats]

INT32, FLOAT32 = np.dtype(np.int32), np.dtype(np.float32)
_INDICES, _FLOATS = ffi.typeof("uint32_t[]"), ffi.typeof("float[]")
_lend = ffi.from_buffer
_uncleared = ffi.new_allocator(should_clear_after_alloc=False)


class Search:
    """A lorank_query under construction, with its filters."""

    __slots__ = ("_filters", "_model", "_row_count", "query")

    def __init__(self, model: Model, side: int, metric: int, allow: Any, deny: Any) -> None:
        self._model = model
        self._row_count: int = model.table(side).count
        self.query = query = sized("lorank_query", count=1, side=side, metric=metric)
        if allow is not None:
            query.allow = allow = indices(np.unique(row_numbers(allow, self._row_count)))
            query.allow_count = len(allow)
        if deny is not None:
            query.deny = deny = indices(np.unique(row_numbers(deny, self._row_count)))
            query.deny_count = len(deny)
        self._filters = allow, deny

    def of_rows(
        self, side: int, given: Any, seen: "MatrixLike | None", length: int, threads: int | None
    ) -> Ranking:
        """The lists of one of the model's users or items, or of an array of them."""
        field = "users" if side == USERS else "items"
        count = self._model.table(side).count
        if side == USERS and count == 0:
            raise IndexError("this model holds no users: pass recalculate_user=True")
        if (type(given) is int or isinstance(given, np.integer)) and 0 <= given < count:
            row = ffi.new("uint32_t*", given)
            setattr(self.query, field, row)
            return self.one(seen, length)
        return self._batch(field, row_numbers(given, count), seen, length, threads)

    def of_vectors(
        self, given: Any, vectors: Floats, seen: "MatrixLike | None", length: int, threads: int
    ) -> Ranking:
        """The same for vectors that stand in for those rows."""
        _check_count(len(vectors), given)
        if np.ndim(given) == 0:
            self.query.vectors = floats(vectors)
            return self.one(seen, length)
        return self._batch("vectors", vectors, seen, length, threads)

    def of_visitors(self, given: Any, rows: Matrix, length: int, threads: int) -> Ranking:
        """The same for users who are known only by these rows."""
        _check_count(rows.shape[0], given)
        if np.ndim(given) == 0:
            return self.of_history(Histories.of_matrix(rows), length)
        return self._batch("histories", rows, None, length, threads)

    def of_history(self, history: Histories, length: int) -> Ranking:
        self.query.histories = history.c
        return self.one(None, length)

    def one(self, seen: "MatrixLike | None", length: int) -> Ranking:
        if seen is not None:
            matrix = histories(seen)
            self.query.seen = matrix.c
        length = min(length, self._row_count)
        return one_list(lib.lorank_model_top, self._model, length, self._model.c, self.query)

    def _batch(
        self, field: str, queries: Any, seen: "MatrixLike | None", length: int, threads: int | None
    ) -> Ranking:
        _check_length(length)
        matrix = None if seen is None else histories(seen)
        count = queries.shape[0]
        if matrix is not None and matrix.shape[0] != count:
            raise ValueError(f"there are {matrix.shape[0]} rows for {count} ids")
        rows = np.empty((count, length), np.int32)
        scores = np.empty(rows.shape, np.float32)
        counts = np.empty(count, np.int32)
        pointer = floats if field == "vectors" else indices
        for batch in batches(count) if count else ():
            self.query.count = batch.stop - batch.start
            if field == "histories":
                events = Histories.of_matrix(queries.part(batch))
                self.query.histories = events.c
            else:
                setattr(self.query, field, pointer(queries[batch]))
            if matrix is not None:
                part = matrix.part(batch)
                self.query.seen = part.c
            outputs = indices(rows[batch]), floats(scores[batch]), indices(counts[batch])
            lists = ffi.new("lorank_list*", (length, *outputs))
            Workspace(threads).call(lib.lorank_model_top, self._model.c, self.query, lists)
        return rows, scores


def _check_count(row_count: int, given: Any) -> None:
    if row_count != np.size(given):
        raise ValueError(f"there are {row_count} rows for {np.size(given)} ids")


def _check_length(length: int) -> None:
    if length < 0:
        raise ValueError(f"N cannot be {length}")


def one_list(function: Any, model: Model, length: int, *arguments: CData) -> Ranking:
    """Makes a call that ends in one list and a workspace."""
    _check_length(length)
    rows = np.empty(length, np.int32)
    scores = np.empty(length, np.float32)
    count = ffi.new("uint32_t*")
    ranking = ffi.new("lorank_list*", (length, indices(rows), floats(scores), count))
    scratch = _uncleared("uint64_t[]", model.scratch_size // 8)
    call(function, *arguments, ranking, ffi.new("lorank_workspace*", (scratch, model.scratch_size)))
    return (rows, scores) if count[0] == length else (rows[: count[0]], scores[: count[0]])


class QuickSearch:
    """One user's list with no filter but their own items: the call that a server makes most.

    Its structs are made once, which takes most of the cost out. One thread uses it at a time.
    """

    def __init__(self, model: Model, length: int) -> None:
        self.length = length
        self._model = model.c
        self._rows, self._scores = np.empty(length, np.int32), np.empty(length, np.float32)
        self._user, self._count = ffi.new("uint32_t*"), ffi.new("uint32_t*")
        self._seen = ffi.new("lorank_matrix*")
        self._query = sized("lorank_query", count=1, users=self._user, seen=self._seen)
        outputs = indices(self._rows), floats(self._scores), self._count
        self._list = ffi.new("lorank_list*", (length, *outputs))
        self._workspace = Workspace(1)
        self._workspace.reserve(model.scratch_size)

    def run(self, user: Any, row: Any) -> Ranking | None:
        """None if anything is out of the ordinary, for Search to deal with or explain."""
        offsets, columns, values = row.indptr, row.indices, row.data
        if not (offsets.dtype == columns.dtype == INT32 and values.dtype.kind in "fiub"):
            return None
        values = values.astype(FLOAT32, copy=False)
        if len(offsets) != 2 or len(values) != len(columns):
            return None
        try:
            self._user[0] = user
            arrays = _lend(_INDICES, offsets), _lend(_INDICES, columns), _lend(_FLOATS, values)
            self._seen[0] = (1, row.shape[1], len(columns), *arrays)
        except (IndexError, OverflowError, ValueError):  # Flat, negative, or not contiguous.
            return None
        if lib.lorank_model_top(self._model, self._query, self._list, self._workspace.c, ffi.NULL):
            return None
        count = self._count[0]
        if count == self.length:
            return self._rows.copy(), self._scores.copy()
        return self._rows[:count].copy(), self._scores[:count].copy()


def quick_list(model: Model, user: Any, row: Any, length: int) -> Ranking | None:
    try:
        search = model.idle_searches.pop()
    except IndexError:
        search = None
    if search is None or search.length != length:
        search = QuickSearch(model, length)
    ranking: Ranking | None = search.run(user, row)
    model.idle_searches.append(search)
    return ranking


def items_by_score(model: Model, allow: Any, deny: Any) -> Search:
    return Search(model, ITEMS, lib.LORANK_DOT, allow, deny)
