"""Serving and updating a BPR or CLiMF model, under the names that `implicit` uses."""

import warnings
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from ._abi import lib
from ._calls import Floats
from ._estimator import Estimator, StoredNames, exclusive
from ._events import spell
from ._matrix import Matrix, MatrixLike, histories, one_history
from ._model import ITEMS, USERS, Model
from ._top import Ranking, Search, items_by_score, quick_list
from ._update import updated

_INTEGERS = int, np.integer
_CSR = sparse.csr_matrix, sparse.csr_array
_LONGEST_QUICK_LIST = 1000


class Recommender(Estimator):
    """What BPR and CLiMF share. Users and items go by their row numbers, but in the `_ids` calls.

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

    def recommend_ids(
        self,
        user_id: object = None,
        N: int = 10,
        *,
        history: Iterable[object] | None = None,
        only: Iterable[object] | None = None,
        exclude: Iterable[object] | None = None,
        keep_seen: bool = False,
    ) -> list[str]:
        """The ids of the best items for a user of the model, or for a new one with this history.

        An unknown user raises KeyError. An unknown item is skipped, with a warning.
        """
        if (user_id is None) == (history is None):
            raise TypeError("pass either a user's id or history=")
        model = self._fitted
        search = items_by_score(model, _rows_of(model, only), _rows_of(model, exclude))
        search.query.keep_seen = keep_seen
        if (liked := _rows_of(model, history)) is not None:
            arrays = np.ones(len(liked)), np.array(liked, np.int32), [0, len(liked)]
            links = sparse.csr_matrix(arrays, (1, model.c.items.count))
            vector = self._fold(model, USERS, Matrix(links))
            rows, _ = search.of_vectors(0, vector, None if keep_seen else links, N, 1)
        elif keep_seen or model.c.seen.offsets or model.c.users.count == 0:
            rows, _ = search.of_rows(USERS, model.find(USERS, spell(user_id)), None, N, 1)
        else:
            raise ValueError("this model does not hold what its users have: pass history=")
        return [model.id_of(ITEMS, row) for row in rows]

    def similar_ids(self, item_id: object, N: int = 10, *, cosine: bool = False) -> list[str]:
        """As `similar_items`, from an id to ids. The item itself comes first."""
        model = self._fitted
        search = Search(model, ITEMS, _metric(cosine), None, None)
        rows, _ = search.of_rows(ITEMS, model.find(ITEMS, spell(item_id)), None, N, 1)
        return [model.id_of(ITEMS, row) for row in rows]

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


def _metric(cosine: bool) -> int:
    return int(lib.LORANK_COSINE if cosine else lib.LORANK_SIMILAR)


def _rows_of(model: Model, ids: Iterable[object] | None) -> list[int] | None:
    if ids is None:
        return None
    rows, unknown = [], []
    for name in [ids] if isinstance(ids, str) else ids:
        try:
            rows.append(model.find(ITEMS, spell(name)))
        except KeyError:
            unknown.append(name)
    if unknown:
        message = f"skipped {len(unknown)} ids that the model lacks, such as {unknown[0]!r}"
        warnings.warn(message, stacklevel=3)
    return rows


def _given(links: "MatrixLike | None", name: str) -> Matrix:
    if links is None:
        raise ValueError(f"pass {name} to fold in")
    return histories(links)
