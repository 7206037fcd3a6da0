"""The next model, with some users or items replaced, added or retired."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ._abi import ffi, lib
from ._calls import Floats, allocate, bytes_needed, call, floats, sized
from ._histories import Histories
from ._matrix import Matrix, Rows, row_numbers, to_scipy
from ._model import ITEMS, USERS, Model
from ._top import one_list


def updated(
    model: Model, side: int, given: Any, vectors: Floats, links: Matrix | None, ids: Sequence[str]
) -> Model:
    """`model` with these vectors and interactions in the given rows. `ids` name the new rows."""
    rows = row_numbers(given, lib.LORANK_MAX_ROWS)
    if not len(vectors) == len(rows) == len(np.unique(rows)):
        raise ValueError(f"{len(vectors)} rows need as many ids, all different")
    count = model.table(side).count
    user_counts = np.diff(links.offsets) if links and side == ITEMS else np.zeros_like(rows)
    draft = _with_vectors(model, side, rows, vectors, user_counts).draft()
    draft.inherit_names(side, model)
    if (old_ids := model.names(side, "ids")) is not None or len(ids) > 0:
        draft.set_names(side, "ids", [*(old_ids or ()), *_by_row(rows[rows >= count], ids)])
    if links is not None and model.c.seen.offsets:
        _replace_events(draft, side, rows, links)
    # An overlay lists a retired item again when it gets a vector.
    relisted = np.intersect1d(rows, np.flatnonzero(retired(model))) if side == ITEMS else rows[:0]
    return without(draft.freeze(), relisted.tolist())


def retired(model: Model) -> NDArray[np.bool_]:
    marks = np.zeros(model.c.items.count, np.bool_)
    anyone = ffi.new("float[]", model.rank)
    query = sized("lorank_query", count=1, vectors=anyone, retired=1)
    marks[one_list(lib.lorank_model_top, model, len(marks), model.c, query)[0]] = True
    return marks


def without(model: Model, items: Sequence[int]) -> Model:
    """`model` with these items retired."""
    for first in range(0, len(items), lib.LORANK_MAX_OVERLAY_ROWS):
        some, draft = items[first : first + lib.LORANK_MAX_OVERLAY_ROWS], model.draft()
        _open_overlay(draft, retired_capacity=len(some))
        for item in sorted(some):
            call(lib.lorank_overlay_retire, draft.c, item)
        model = draft.freeze()
    return model


def _by_row(new_rows: Rows, ids: Sequence[str]) -> list[str]:
    if isinstance(ids, str) or len(ids) != len(new_rows):
        raise ValueError(f"ids must be a list with one for each of the {len(new_rows)} new rows")
    return [name for _, name in sorted(zip(new_rows, ids, strict=True))]


def _with_vectors(
    model: Model, side: int, rows: Rows, vectors: Floats, user_counts: NDArray[Any]
) -> Model:
    """Writes rows through overlays. An overlay's ids are short, so the side goes by row number."""
    # An overlay adds rows in order, so those that the caller skips are added as zeros.
    skipped = np.setdiff1d(np.arange(model.table(side).count, rows.max(initial=0)), rows)
    vectors = np.pad(vectors, ((0, len(skipped)), (0, 0)))
    user_counts = np.pad(user_counts, (0, len(skipped)))
    rows = np.concatenate([rows, skipped])
    order = np.argsort(rows)
    for first in range(0, len(order), lib.LORANK_MAX_OVERLAY_ROWS):
        places = order[first : first + lib.LORANK_MAX_OVERLAY_ROWS]
        draft = model.draft()
        draft.set_names(side, "ids", None)
        _open_overlay(draft, **{"user_capacity" if side == USERS else "item_capacity": len(places)})
        for place in places:
            number = ffi.from_buffer(b"%d" % rows[place])
            name, vector = (number, len(number)), floats(vectors[place])
            call(lib.lorank_overlay_add, draft.c, side, name, vector, user_counts[place], ffi.NULL)
        model = draft.freeze()
    return model


def _open_overlay(draft: Model, **room: int) -> None:
    rest = draft.c, sized("lorank_overlay_options", **room), ffi.NULL, 0
    memory = allocate(bytes_needed(lib.lorank_overlay_open, ffi.NULL, 0, *rest))
    overlay = ffi.cast("lorank_overlay*", draft.hold("char", memory))
    call(lib.lorank_overlay_open, overlay, len(memory), *rest)


def _replace_events(draft: Model, side: int, rows: Rows, links: Matrix) -> None:
    """Puts `links` in place of what the given users or items have.

    A matrix has no order and nothing that was only seen, so those stay as the model knows them.
    """
    old: Any = to_scipy(draft.c.seen)
    shape = old.shape
    old = old.T.tocsr() if side == ITEMS else old
    sources = np.arange(old.shape[0])
    sources[rows] = old.shape[0] + np.arange(len(rows))
    seen = sparse.vstack([old, links.with_values(links.values)], "csr")[sources]
    seen = seen.T.tocsr() if side == ITEMS else seen
    if draft.c.histories.offsets:
        events = _brought_up_to(Histories.copy_of(draft.c.histories), seen.tocoo(), side, rows)
        draft.keep(events)
        draft.c.histories = events.c[0]
        seen = sparse.csr_matrix((np.ones(len(events.rows)), (events.rows, events.items)), shape)
    draft.set_seen(Matrix(seen))


def _brought_up_to(old: Histories, entries: Any, side: int, rows: Rows) -> Histories:
    """Drops the liked events that `entries` lacks. The entries that have none are a last basket."""
    width = entries.shape[1]
    had, has = old.rows * width + old.items, entries.row.astype(np.int64) * width + entries.col
    kept = (old.values <= 0) | np.isin(had, has)
    is_given = np.isin(entries.row if side == USERS else entries.col, rows)
    new = ~np.where(is_given, np.isin(has, had[old.values > 0]), np.isin(has, had))
    order = np.argsort(np.r_[old.rows[kept], entries.row[new]], kind="stable")

    def joined(own: NDArray[Any], added: Any) -> NDArray[Any]:
        both = np.concatenate([own[kept], np.broadcast_to(added, new.shape)[new]])
        return both.astype(own.dtype)[order]

    times = None
    if old.times is not None:  # Just after the user's latest, so that no other date has a say.
        latest = np.full(entries.shape[0], np.median(old.times) if len(old.times) else 0.0)
        latest[old.rows] = old.times
        times = joined(old.times, np.nextafter(latest, np.inf)[entries.row])
    columns = (old.rows, entries.row), (old.items, entries.col), (old.baskets, -1)
    users, items, baskets = (joined(*pair) for pair in columns)
    values = joined(old.values, entries.data)
    return Histories(entries.shape[0], users, items, baskets, values, times)
