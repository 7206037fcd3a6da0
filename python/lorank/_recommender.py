"""Serving and updating a BPR or CLiMF model, under the names that `implicit` uses."""

from collections.abc import Iterable, Sequence
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from ._abi import ffi, lib
from ._calls import Floats, copy_out, sized
from ._catalogue import Catalogue, with_items
from ._cells import spell
from ._estimator import Estimator, StoredNames, exclusive
from ._histories import Histories
from ._ids import Ids, baskets_of, each, ids_of, rows_of
from ._matrix import Matrix, MatrixLike, Rows, histories, one_history, row_numbers
from ._model import ITEMS, USERS, Model
from ._top import Ranking, Search, items_by_score, one_list, quick_list
from ._update import updated, without

_INTEGERS = int, np.integer
_CSR = sparse.csr_matrix, sparse.csr_array
_LONGEST_QUICK_LIST = 1000


class Recommender(Estimator):
    """What BPR and CLiMF share. Users and items go by their row numbers, but in the `_ids` calls.

    A list is `(ids, scores)`, best first. For one id it may be shorter than N. For an array of ids
    there is a row of N for each, and short rows end in id -1.
    """

    num_threads: int
    _catalogue: Catalogue | None = None

    user_ids = StoredNames(USERS, "ids")
    user_labels = StoredNames(USERS, "labels")
    item_ids = StoredNames(ITEMS, "ids")
    item_labels = StoredNames(ITEMS, "labels")

    @property
    def user_factors(self) -> Floats:
        """Users x factors, read-only."""
        return self._fitted.factors(USERS)

    @property
    def item_factors(self) -> Floats:
        """Items x factors, read-only."""
        return self._fitted.factors(ITEMS)

    def find_user(self, user_id: str) -> int:
        """The row of one of `user_ids`. Raises KeyError if there is none."""
        return self._fitted.find(USERS, user_id)

    def find_item(self, item_id: str) -> int:
        """The row of one of `item_ids`. Raises KeyError if there is none."""
        return self._fitted.find(ITEMS, item_id)

    def recommend(
        self,
        userid: ArrayLike,
        user_items: "MatrixLike | None" = None,
        N: int = 10,
        filter_already_liked_items: bool = True,
        filter_items: ArrayLike | None = None,
        items: ArrayLike | None = None,
        recalculate_user: bool = False,
    ) -> Ranking:
        """The best N of `items`, or of all items, that are not in `filter_items`.

        `user_items` has a row for each user asked about; None stands for what they had in training.
        With `recalculate_user`, users are folded in from those rows and need not be in the model.
        """
        model = self._fitted
        unfiltered = items is None and filter_items is None and filter_already_liked_items
        if unfiltered and not recalculate_user and isinstance(userid, _INTEGERS):
            is_csr = type(user_items) in _CSR and 0 < N <= _LONGEST_QUICK_LIST
            if is_csr and (ranking := quick_list(model, userid, user_items, N)):
                return ranking
        search = items_by_score(model, items, filter_items)
        seen = user_items
        if not filter_already_liked_items:
            seen, search.query.keep_seen = None, True
        if recalculate_user:
            links = _given(user_items, "user_items")
            if not filter_already_liked_items:
                return search.of_visitors(userid, _checked(model, links), N, self.num_threads)
            vectors = self._fold(model, USERS, links)
            return search.of_vectors(userid, vectors, seen, N, self.num_threads)
        if user_items is None and filter_already_liked_items and not model.c.seen.offsets:
            raise ValueError("this model does not hold what its users have: pass user_items")
        return search.of_rows(USERS, userid, seen, N, self.num_threads)

    @overload
    def recommend_ids(
        self,
        user_id: object = None,
        N: int = 10,
        *,
        history: Ids | None = None,
        only: Ids | None = None,
        exclude: Ids | None = None,
        keep_seen: bool = False,
    ) -> list[str]: ...
    @overload
    def recommend_ids(
        self,
        *,
        users: Iterable[object],
        N: int = 10,
        only: Ids | None = None,
        exclude: Ids | None = None,
        keep_seen: bool = False,
    ) -> list[list[str]]: ...
    def recommend_ids(
        self,
        user_id: object = None,
        N: int = 10,
        *,
        users: Iterable[object] | None = None,
        history: Ids | None = None,
        only: Ids | None = None,
        exclude: Ids | None = None,
        keep_seen: bool = False,
    ) -> Any:
        """The ids of the best new items or, with `keep_seen`, of the likeliest next ones.

        A `history` is oldest first, and a list within it is a basket. It is what the user has done
        since training or, with no user, all that is known of a visitor. `users` gives a list for
        each. An unknown user raises KeyError. An unknown item is skipped, with a warning.
        """
        if (user_id is None and history is None) == (users is None):
            raise TypeError("pass a user's id, history= or both, or else users=")
        model = self._fitted
        search = items_by_score(model, rows_of(model, only), rows_of(model, exclude))
        search.query.keep_seen = bool(keep_seen)
        if history is not None:
            fresh = Histories.of_baskets(baskets_of(model, history))
            if user_id is None:
                return ids_of(model, search.of_history(fresh, N)[0])
            search.query.histories = fresh.c
        if not (keep_seen or model.c.seen.offsets or model.c.users.count == 0):
            raise ValueError("this model does not hold what its users have: pass history= alone")
        if users is None:
            user = model.find(USERS, spell(user_id))
            return ids_of(model, search.of_rows(USERS, user, None, N, 1)[0])
        rows = [model.find(USERS, spell(name)) for name in each(users)]
        lists, _ = search.of_rows(USERS, rows, None, min(N, model.c.items.count), self.num_threads)
        return [ids_of(model, items) for items in lists]

    def similar_ids(
        self,
        item_id: object,
        N: int = 10,
        *,
        only: Ids | None = None,
        exclude: Ids | None = None,
        cosine: bool = False,
    ) -> list[str]:
        """As `similar_items`, from an id to ids. The item itself comes first, if it is allowed."""
        model = self._fitted
        filters = rows_of(model, only), rows_of(model, exclude)
        search = Search(model, ITEMS, _metric(cosine), *filters)
        item = model.find(ITEMS, spell(item_id))
        return ids_of(model, search.of_rows(ITEMS, item, None, N, 1)[0])

    def explain_ids(
        self,
        user_id: object,
        item_id: object,
        N: int = 10,
        *,
        history: Ids | None = None,
        keep_seen: bool = False,
    ) -> list[str]:
        """The liked items that add most to an item's score in the same call of `recommend_ids`."""
        if user_id is None and history is None:
            raise TypeError("pass a user's id, history= or both")
        model = self._fitted
        user = None if user_id is None else model.find(USERS, spell(user_id))
        fresh = None if history is None else Histories.of_baskets(baskets_of(model, history))
        item = model.find(ITEMS, spell(item_id))
        return ids_of(model, _explain(model, user, fresh, item, N, keep_seen)[0])

    def similar_items(
        self,
        itemid: ArrayLike,
        N: int = 10,
        recalculate_item: bool = False,
        item_users: "MatrixLike | None" = None,
        filter_items: ArrayLike | None = None,
        items: ArrayLike | None = None,
        *,
        cosine: bool = False,
    ) -> Ranking:
        """The item itself, and then the nearest.

        An item that few users have counts for less. With `cosine`, scores are the exact cosines.
        """
        model = self._fitted
        search = Search(model, ITEMS, _metric(cosine), items, filter_items)
        if recalculate_item:
            vectors = self._fold(model, ITEMS, _given(item_users, "item_users"))
            return search.of_vectors(itemid, vectors, None, N, self.num_threads)
        return search.of_rows(ITEMS, itemid, None, N, self.num_threads)

    def similar_users(
        self,
        userid: ArrayLike,
        N: int = 10,
        filter_users: ArrayLike | None = None,
        users: ArrayLike | None = None,
    ) -> Ranking:
        """The nearest users by cosine, the user among them."""
        search = Search(self._fitted, USERS, lib.LORANK_COSINE, users, filter_users)
        return search.of_rows(USERS, userid, None, N, self.num_threads)

    def explain(self, userid: int, user_items: MatrixLike, itemid: int, N: int = 10) -> Ranking:
        """The user's own items that add most to the score of `itemid`, with what each adds.

        `user_items` is the user's row, or the matrix of all users. Unless it is what the model
        holds for that user, they are known by it alone, as with `recalculate_user`.
        """
        model = self._fitted
        liked = _checked(model, one_history(user_items, userid))
        (item,) = row_numbers(itemid, model.c.items.count)
        own = _liked_by(model, userid)
        if own is not None and np.array_equal(own, liked.columns):
            return _explain(model, userid, None, item, N)
        return _explain(model, None, Histories.of_matrix(liked), item, N)

    def add_items(self, items: Any) -> None:
        """Adds the items of a catalogue that have no vector, each placed by the most alike.

        Items of the model that `items` does not describe are known by the catalogue of the last
        `fit` or `add_items`, which a file does not hold, or else by their labels.
        """
        catalogue = Catalogue(items)
        with exclusive(self):
            if self._catalogue:
                catalogue = self._catalogue.with_rows_of(catalogue)
            self._model = with_items(self._fitted, catalogue, self.num_threads)
            self._catalogue = catalogue

    def retire(self, ids: Ids) -> None:
        """Keeps items out of every list, here and in warm starts and exports of this model.

        An unknown id raises KeyError.
        """
        with exclusive(self):
            model = self._fitted
            self._model = without(model, [model.find(ITEMS, spell(name)) for name in each(ids)])

    def partial_fit_users(
        self, userids: ArrayLike, user_items: MatrixLike, *, ids: Sequence[str] = ()
    ) -> None:
        """Folds users in, each from a row with their whole history, and keeps them.

        Rows past the last are added. A model with `user_ids` needs `ids` for those, in the order
        in which `userids` has them.
        """
        links = _given(user_items, "user_items")
        with exclusive(self):
            model = self._fitted
            self._model = updated(
                model, USERS, userids, self._fold(model, USERS, links), links, ids
            )

    def partial_fit_items(
        self,
        itemids: ArrayLike,
        item_users: "MatrixLike | None" = None,
        *,
        neighbours: "MatrixLike | None" = None,
        ids: Sequence[str] = (),
    ) -> None:
        """As `partial_fit_users`, from the users who have each item.

        For items that no one has yet, pass `neighbours=item_graph(features, newcomers=...)`.
        """
        if neighbours is not None and item_users is not None:
            raise ValueError("pass item_users or neighbours, not both")
        with exclusive(self):
            model = self._fitted
            if neighbours is None:
                links = _given(item_users, "item_users")
                vectors = self._fold(model, ITEMS, links)
            else:
                links, weights = None, histories(neighbours)
                vectors = model.vectors(lib.lorank_model_blend, weights, self.num_threads, ITEMS)
            self._model = updated(model, ITEMS, itemids, vectors, links, ids)

    def _fold(self, model: Model, side: int, links: Matrix) -> Floats:
        return model.vectors(lib.lorank_model_fold, links, self.num_threads, side)


def _metric(cosine: bool) -> int:
    return int(lib.LORANK_COSINE if cosine else lib.LORANK_SIMILAR)


def _checked(model: Model, links: Matrix) -> Matrix:
    """For rows that become histories, which have no width and in which a value may be negative."""
    if links.shape[1] != (count := model.c.items.count):
        raise ValueError(f"user_items has {links.shape[1]} items, but the model {count}")
    if not (links.values > 0).all():
        raise ValueError("user_items has a negative or NaN value")
    return links


def _liked_by(model: Model, user: int) -> Rows | None:
    """The items that a user's vector was learnt from, where the model says."""
    seen, events = model.c.seen, model.c.histories
    if not (seen.offsets and 0 <= user < seen.row_count):
        return None
    if not events.offsets:
        first, end = seen.offsets[user], seen.offsets[user + 1]
        return copy_out(seen.columns + first, end - first, np.int32)
    first, end = events.offsets[user], events.offsets[user + 1]
    items = copy_out(events.events + first, end - first, np.int32) % lib.LORANK_SAME_BASKET
    if events.values:
        items = items[copy_out(events.values + first, end - first, np.float32) > 0]
    liked: Rows = np.unique(items)
    return liked


def _explain(
    model: Model,
    user: int | None,
    fresh: Histories | None,
    item: int,
    length: int,
    keep_seen: bool = False,
) -> Ranking:
    row = ffi.NULL if user is None else ffi.new("uint32_t*", user)
    events = ffi.NULL if fresh is None else fresh.c
    query = sized("lorank_query", count=1, users=row, histories=events, keep_seen=bool(keep_seen))
    length = min(length, model.c.items.count)
    return one_list(lib.lorank_model_explain, model, length, model.c, query, item)


def _given(links: "MatrixLike | None", name: str) -> Matrix:
    if links is None:
        raise ValueError(f"pass {name} to fold in")
    return histories(links)
