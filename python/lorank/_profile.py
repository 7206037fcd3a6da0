"""One user who keeps learning, click by click, beside a model that does not change."""

from numpy.typing import ArrayLike

from ._abi import ffi, lib
from ._calls import Workspace, allocate, call, indices
from ._matrix import row_numbers
from ._recommender import Recommender
from ._top import Ranking, items_by_score, one_list


class Profile:
    """A user's vector and their last `capacity` items, as a device keeps them.

    `saved` is what `bytes(profile)` gave. It is refused for any other model, unless `carry_over`
    is set, which matches the history by item ids. The profile serves the model as it is now.
    """

    def __init__(
        self,
        model: Recommender,
        capacity: int = 256,
        saved: bytes | None = None,
        carry_over: bool = False,
    ) -> None:
        self._model = model._fitted
        self._memory = allocate(lib.LORANK_PROFILE_SIZE(self._model.rank, capacity))
        self._c = ffi.cast("lorank_profile*", ffi.from_buffer(self._memory))
        self._workspace = Workspace(1)
        flags = lib.LORANK_OLDEST_OUT | (lib.LORANK_CARRY_OVER if carry_over else 0)
        state = (ffi.NULL, 0) if saved is None else (ffi.from_buffer(saved), len(saved))
        arguments = self._c, len(self._memory), self._model.c, capacity, flags, *state
        self._workspace.call(lib.lorank_profile_open, *arguments)

    def like(self, items: ArrayLike) -> None:
        """Learns from one item, or from a history, oldest first."""
        self._update(items, lib.LORANK_LIKE)

    def dislike(self, items: ArrayLike) -> None:
        self._update(items, lib.LORANK_DISLIKE)

    def recommend(
        self, N: int = 10, filter_items: ArrayLike | None = None, items: ArrayLike | None = None
    ) -> Ranking:
        """As `Recommender.recommend`. The history is left out."""
        search = items_by_score(self._model, items, filter_items)
        search.query.profile = self._c
        return search.one(None, N)

    def explain(self, itemid: int, N: int = 10) -> Ranking:
        """The liked items that are most like `itemid`."""
        return one_list(lib.lorank_profile_explain, self._model, N, self._c, self._model.c, itemid)

    def __bytes__(self) -> bytes:
        saved = ffi.new("char[]", len(self._memory))
        size = ffi.new("uint64_t*")
        call(lib.lorank_profile_save, self._c, saved, len(saved), size)
        return bytes(ffi.buffer(saved, size[0]))

    def _update(self, items: ArrayLike, feedback: int) -> None:
        rows = row_numbers(items, self._model.c.items.count)
        arguments = self._c, self._model.c, indices(rows), len(rows), feedback
        self._workspace.call(lib.lorank_profile_update, *arguments)
