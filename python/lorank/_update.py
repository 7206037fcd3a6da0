"""The next model, with some users or items replaced or added."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from ._abi import ffi, lib
from ._calls import Floats, allocate, bytes_needed, call, floats, sized
from ._matrix import Matrix, Rows, row_numbers, to_scipy
from ._model import ITEMS, USERS, Model


def updated(
    model: Model, side: int, given: Any, vectors: Floats, links: Matrix | None, ids: Sequence[str]
) -> Model:
    """`model` with these vectors and interactions in the given rows. `ids` name the new rows."""
    rows = row_numbers(given, lib.LORANK_MAX_ROWS)
    if not len(vectors) == len(rows) == len(np.unique(rows)):
        raise ValueError(f"{len(vectors)} rows need as many ids, all different")
    count = model.table(side).count
    draft = _with_vectors(model, side, rows, vectors).draft()
    draft.inherit_names(side, model)
    if (old_ids := model.names(side, "ids")) is not None or len(ids) > 0:
        draft.set_names(side, "ids", [*(old_ids or ()), *_by_row(rows[rows >= count], ids)])
    if links is not None and side == ITEMS:
        popularity = draft.popularity()
        popularity[rows] = np.diff(links.offsets)
        draft.c.popularity = draft.hold("float", popularity)
    if links is not None and model.c.seen.offsets:
        draft.set_seen(_seen_with(draft, side, rows, links))
    return draft.freeze()


def _by_row(new_rows: Rows, ids: Sequence[str]) -> list[str]:
    if isinstance(ids, str) or len(ids) != len(new_rows):
        raise ValueError(f"ids must be a list with one for each of the {len(new_rows)} new rows")
    return [name for _, name in sorted(zip(new_rows, ids, strict=True))]


def _with_vectors(model: Model, side: int, rows: Rows, vectors: Floats) -> Model:
    """Writes rows through overlays. An overlay's ids are short, so the side goes by row number."""
    # An overlay adds rows in order, so those that the caller skips are added as zeros.
    skipped = np.setdiff1d(np.arange(model.table(side).count, rows.max(initial=0)), rows)
    vectors = np.pad(vectors, ((0, len(skipped)), (0, 0)))
    rows = np.concatenate([rows, skipped])
    order = np.argsort(rows)
    for first in range(0, len(order), lib.LORANK_MAX_OVERLAY_ROWS):
        places = order[first : first + lib.LORANK_MAX_OVERLAY_ROWS]
        draft = model.draft()
        draft.set_names(side, "ids", None)
        _open_overlay(draft, side, len(places))
        for place in places:
            number = ffi.from_buffer(b"%d" % rows[place])
            name, vector = (number, len(number)), floats(vectors[place])
            call(lib.lorank_overlay_add, draft.c, side, name, vector, ffi.NULL)
        model = draft.freeze()
    return model


def _open_overlay(draft: Model, side: int, capacity: int) -> None:
    room = {"user_capacity" if side == USERS else "item_capacity": capacity}
    rest = draft.c, sized("lorank_overlay_options", **room), ffi.NULL, 0
    memory = allocate(bytes_needed(lib.lorank_overlay_open, ffi.NULL, 0, *rest))
    overlay = ffi.cast("lorank_overlay*", draft.hold("char", memory))
    call(lib.lorank_overlay_open, overlay, len(memory), *rest)


def _seen_with(draft: Model, side: int, rows: Rows, links: Matrix) -> Matrix:
    """What the users have, with `links` in place of the given users' or items' entries."""
    old: Any = to_scipy(draft.c.seen)
    if side == ITEMS:
        old = old.T.tocsr()
    sources = np.arange(old.shape[0])
    sources[rows] = old.shape[0] + np.arange(len(rows))
    new = sparse.vstack([old, links.with_values(links.values)], "csr")[sources]
    return Matrix(new if side == USERS else new.T)
