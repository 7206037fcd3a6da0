"""Serving and updating a BPR or CLiMF model, under the names that `implicit` uses."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from ._abi import lib
from ._calls import Floats
from ._estimator import Estimator, StoredNames, exclusive
from ._matrix import Matrix, MatrixLike, histories, one_history
from ._model import ITEMS, USERS, Model
from ._top import Ranking, Search, items_by_score, quick_list
from ._update import updated

_INTEGERS = int, np.integer
_CSR = sparse.csr_matrix, sparse.csr_array
_LONGEST_QUICK_LIST = 1000


class Recommender(Estimator):
    """What BPR and CLiMF share. Users and items go by their row numbers.

    A list is `(ids, scores)`, best first. For one id it may be shorter than N. For an array of ids
    there is a row of N for each, and short rows end in id -1.
    """

    num_threads: int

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
            vectors = self._fold(model, USERS, _given(user_items, "user_items"))
            return search.of_vectors(userid, vectors, seen, N, self.num_threads)
        if user_items is None and filter_already_liked_items and not model.c.seen.offsets:
            raise ValueError("this model does not hold what its users have: pass user_items")
        return search.of_rows(USERS, userid, seen, N, self.num_threads)

    def similar_items(
        self,
        itemid: ArrayLike,
        N: int = 10,
        recalculate_item: bool = False,
        item_users: "MatrixLike | None" = None,
        filter_items: ArrayLike | None = None,
        items: ArrayLike | None = None,
    ) -> Ranking:
        """The nearest items by cosine, the item itself among them."""
        model = self._fitted
        search = Search(model, ITEMS, lib.LORANK_COSINE, items, filter_items)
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
        """The user's own items that are most like `itemid`, as in "because you liked X".

        `user_items` is the user's row, or the matrix of all users.
        """
        model, liked = self._fitted, one_history(user_items, userid)
        if liked.shape[1] != (count := model.c.items.count):
            raise ValueError(f"user_items has {liked.shape[1]} items, but the model {count}")
        search = Search(model, ITEMS, lib.LORANK_COSINE, liked.columns, None)
        return search.of_rows(ITEMS, itemid, None, N, self.num_threads)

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


def _given(links: "MatrixLike | None", name: str) -> Matrix:
    if links is None:
        raise ValueError(f"pass {name} to fold in")
    return histories(links)
