"""Holding data out, and ranking it."""

from dataclasses import dataclass, fields
from typing import Any, overload

import numpy as np

from ._abi import lib
from ._calls import CData, Seed, Workspace, budgets, call, copy_out, floats, options, seed_of, sized
from ._cells import with_tidy_ids
from ._events import Events
from ._log import id_list
from ._matrix import FIRST_BATCH, Matrix, MatrixLike, Sparse, interactions, to_scipy
from ._model import ITEMS, USERS, Model
from ._recommender import Recommender


@dataclass(frozen=True)
class Metrics:
    """Means over users. The first four are at the cutoff; the others cover the whole ranking."""

    precision: float
    recall: float
    map: float
    ndcg: float
    mrr: float
    auc: float


@dataclass(frozen=True)
class Evaluation(Metrics):
    """A model's metrics, and those of ranking by popularity, over the users with a test item.

    `recent_popularity` is there for events that have a half-life or were split by time.
    """

    popularity: Metrics
    cutoff: int
    user_count: int
    recent_popularity: Metrics | None = None


@overload
def split(
    X: Events, test_size: float = 0.2, random_state: Seed = None, *, last: float | None = None
) -> tuple[Events, Events]: ...
@overload
def split(
    X: MatrixLike, test_size: float = 0.2, random_state: Seed = None, *, tokens: bool = False
) -> tuple[Sparse, Sparse]: ...
def split(
    X: Any,
    test_size: float = 0.2,
    random_state: Seed = None,
    *,
    tokens: bool = False,
    last: float | None = None,
) -> tuple[Any, Any]:
    """`(train, test)`, each of X's shape, with a random share of the entries in `test`.

    With `tokens`, each unit of a count picks its own side, as suits documents. With `last`, that
    share of the Events that are the latest goes to `test` instead.
    """
    if last is not None:
        if not isinstance(X, Events) or not last > 0:
            raise ValueError("last takes a share above 0, and lorank.Events with times")
        return X._split_by_time(last)
    if isinstance(X, Events):
        if X._dataset.c.decays:
            raise ValueError("a half-life would learn from a random test part: split with last=")
        train, test = split(to_scipy(X._dataset.c.matrix), test_size, random_state)
        low = to_scipy(X._dataset.c.seen) - (train + test).sign()
        low.data[:] = 0
        return X._with(train, low), X._with(test)
    matrix = Matrix(X) if tokens else interactions(X)
    kept, held = np.empty_like(matrix.values), np.empty_like(matrix.values)
    unit = lib.LORANK_SPLIT_TOKENS if tokens else lib.LORANK_SPLIT_ENTRIES
    seed = options("ranker", seed=seed_of(random_state)).seed
    call(lib.lorank_matrix_split, matrix.c, unit, test_size, seed, floats(kept), floats(held))
    return matrix.with_values(kept), matrix.with_values(held)


def evaluate(
    model: Recommender,
    train: "MatrixLike | Events",
    test: "MatrixLike | Events",
    K: int | None = None,
) -> Evaluation:
    """Ranks all the items outside each user's `train` row. Ties count against the ranking.

    K is the cutoff, 20 by default. Users whom the model does not hold are folded in from `train`.
    Events are matched to the model by id, and a test item that it lacks is a miss.
    """
    if K is not None and K < 1:
        raise ValueError("K must be at least 1")
    fitted, recent = model._fitted, None
    if isinstance(train, Events) and isinstance(test, Events):
        fitted = with_tidy_ids(fitted)
        users, items = (id_list(fitted, side, lib.LORANK_FIRST) for side in (USERS, ITEMS))
        wanted = test._view(rows=users, columns=items)
        had = train._view(
            rows=wanted.id_list(USERS, lib.LORANK_FIRST),
            columns=id_list(fitted, ITEMS, lib.LORANK_ONLY),
        )
        shape = had.c.matrix.row_count, wanted.c.matrix.column_count
        known, held = Matrix(to_scipy(had.c.matrix)), Matrix(to_scipy(wanted.c.matrix, shape))
        if had.c.recent:  # It is a model of rank 1, in which every user is 1.
            scores = copy_out(had.c.recent, known.shape[1], np.float32)[:, None]
            ones = np.ones((known.shape[0], 1), np.float32)
            baseline = Model.imported(lib.LORANK_BPR, ones, scores).freeze()
            recent = Metrics(**_figures(_run(baseline, known, held, K, model.num_threads).model))
    elif isinstance(train, Events) or isinstance(test, Events):
        raise TypeError("train and test must both be Events, or both be matrices")
    else:
        known, held = interactions(train), interactions(test)
    state = _run(fitted, known, held, K, model.num_threads)
    return Evaluation(
        **_figures(state.model),
        popularity=Metrics(**_figures(state.popularity)),
        cutoff=state.cutoff,
        user_count=state.user_count,
        recent_popularity=recent,
    )


def _run(model: Model, train: Matrix, test: Matrix, cutoff: int | None, threads: int) -> CData:
    state = sized("lorank_evaluation", cutoff=cutoff or 0)
    workspace = Workspace(threads)  # Later steps rely on what the first leaves in it.
    for budget in budgets(FIRST_BATCH):
        workspace.call(lib.lorank_evaluation_step, state, model.c, train.c, test.c, budget)
        if state.finished:
            break
    if state.user_count == 0:
        raise ValueError("test has no entry that is not in train")
    return state


def _figures(metrics: CData) -> dict[str, float]:
    return {field.name: getattr(metrics, field.name) for field in fields(Metrics)}
