"""One user who keeps learning, click by click, beside a model that does not change."""

from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._abi import ffi, lib
from ._calls import CData, Workspace, call, indices, sized
from ._cells import spell
from ._estimator import exclusive
from ._ids import Ids, ids_of, rows_of
from ._matrix import row_numbers
from ._model import ITEMS, Model
from ._recommender import Recommender
from ._top import Ranking, items_by_score, one_list
from ._update import retired, without

_USUAL_CAPACITY, _MOST_EVENTS = 256, 65536


def _handle(memory: NDArray[np.uint64]) -> CData:
    return ffi.cast("lorank_profile*", ffi.from_buffer(memory))


def _view(memory: NDArray[np.uint64]) -> CData:
    history = sized("lorank_history")
    call(lib.lorank_profile_view, _handle(memory), history)
    return history


class Profile:
    """A user's vector and their last `capacity` events, as a device keeps them.

    The capacity is 256 by default, or as many more as `saved` holds.

    The `_ids` calls take and give the ids of items, and the others their row numbers.

    `saved` is what `bytes(profile)` gave. It is refused for any other model, unless `carry_over`
    is set, which matches the history by item ids. The profile serves the model as it is now, but
    leaves out any item that the model retires later.
    """

    _source: Recommender | None = None  # A pickle has only the model that it serves.

    def __init__(
        self,
        model: Recommender,
        capacity: int | None = None,
        saved: bytes | None = None,
        carry_over: bool = False,
    ) -> None:
        fitted = model._fitted
        if capacity is None and saved is not None:  # An event takes several bytes.
            self._open(fitted, min(len(saved) // 4 + 1, _MOST_EVENTS), saved, carry_over)
            capacity = max(_view(self._memory).count, _USUAL_CAPACITY)
        self._open(fitted, _USUAL_CAPACITY if capacity is None else capacity, saved, carry_over)
        self._source, self._followed = model, self._model

    @property
    def history(self) -> dict[int, float]:
        """How often each item was liked. Dislikes are negative."""
        memory = self._memory
        view = _view(memory)
        counts: dict[int, float] = {}
        for event in range(view.count):
            counts[view.items[event]] = counts.get(view.items[event], 0) + view.clicks[event]
        return counts

    @property
    def history_ids(self) -> dict[str, float]:
        return {self._model.id_of(ITEMS, row): count for row, count in self.history.items()}

    @property
    def lost_count(self) -> int:
        """How many saved items were dropped in carrying over, as the model lacks their ids."""
        return int(_view(self._memory).lost_count)

    def like_ids(self, ids: Ids) -> None:
        """Learns from one item, or from several, oldest first. Unknown ones only give a warning."""
        self.like(rows_of(self._model, ids) or [])

    def dislike_ids(self, ids: Ids) -> None:
        self.dislike(rows_of(self._model, ids) or [])

    def recommend_ids(
        self,
        N: int = 10,
        *,
        only: Ids | None = None,
        exclude: Ids | None = None,
        keep_seen: bool = False,
    ) -> list[str]:
        """As `Recommender.recommend_ids`."""
        model = self._model
        rows, _ = self.recommend(N, rows_of(model, exclude), rows_of(model, only), not keep_seen)
        return ids_of(model, rows)

    def explain_ids(self, item_id: object, N: int = 10) -> list[str]:
        model = self._model
        return ids_of(model, self.explain(model.find(ITEMS, spell(item_id)), N)[0])

    def like(self, items: ArrayLike) -> None:
        """As `like_ids`, by row number."""
        self._update(items, lib.LORANK_LIKE)

    def dislike(self, items: ArrayLike) -> None:
        self._update(items, lib.LORANK_DISLIKE)

    def recommend(
        self,
        N: int = 10,
        filter_items: ArrayLike | None = None,
        items: ArrayLike | None = None,
        filter_already_liked_items: bool = True,
    ) -> Ranking:
        """As `Recommender.recommend`, with the history for `user_items`."""
        memory = self._memory
        search = items_by_score(self._follow_retirements(), items, filter_items)
        search.query.profile = _handle(memory)
        search.query.keep_seen = not filter_already_liked_items
        return search.one(None, N)

    def explain(self, itemid: int, N: int = 10) -> Ranking:
        """The liked items that add most to the score of `itemid`, with what each adds."""
        model, memory = self._model, self._memory
        query = sized("lorank_query", count=1, profile=_handle(memory))
        return one_list(lib.lorank_model_explain, model, N, model.c, query, itemid)

    def __bytes__(self) -> bytes:
        memory = self._memory
        saved, size = ffi.new("char[]", memory.nbytes), ffi.new("uint64_t*")
        call(lib.lorank_profile_save, _handle(memory), saved, len(saved), size)
        return bytes(ffi.buffer(saved, size[0]))

    def __getstate__(self) -> tuple[Any, ...]:
        return self._follow_retirements(), self._capacity, bytes(self)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._open(*state)

    def _open(
        self, model: Model, capacity: int, saved: bytes | None, carry_over: bool = False
    ) -> None:
        self._model, self._capacity = model, capacity
        self._memory = memory = np.empty(lib.LORANK_PROFILE_SIZE(model.rank, capacity) // 8, "u8")
        self._workspace = Workspace(1)
        flags = lib.LORANK_OLDEST_OUT | (lib.LORANK_CARRY_OVER if carry_over else 0)
        state = (ffi.NULL, 0) if saved is None else (ffi.from_buffer(saved), len(saved))
        arguments = _handle(memory), memory.nbytes, model.c, capacity, flags, *state
        self._workspace.call(lib.lorank_profile_open, *arguments)

    def _follow_retirements(self) -> Model:
        if self._source is not None and (latest := self._source._fitted) is not self._followed:
            rows = []
            for row in np.flatnonzero(retired(latest)).tolist():
                with suppress(KeyError):
                    rows.append(self._model.find(ITEMS, latest.id_of(ITEMS, row)))
            self._model, self._followed = without(self._model, rows), latest
        return self._model

    def _update(self, items: ArrayLike, feedback: int) -> None:
        """Works on a copy, so that no reader and no forked child meets half an update."""
        rows = row_numbers(items, self._model.c.items.count)
        with exclusive(self):
            memory = self._memory.copy()
            arguments = _handle(memory), self._model.c, indices(rows), len(rows), feedback
            self._workspace.call(lib.lorank_profile_update, *arguments)
            self._memory = memory
