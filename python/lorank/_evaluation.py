"""Holding data out, and ranking it."""

from dataclasses import dataclass, fields

import numpy as np

from ._abi import lib
from ._calls import CData, Seed, Workspace, budgets, call, floats, options, seed_of, sized
from ._matrix import FIRST_BATCH, Matrix, MatrixLike, Sparse, interactions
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
    """A model's metrics, and those of ranking by popularity, over the users with a test item."""

    popularity: Metrics
    cutoff: int
    user_count: int


def split(
    X: MatrixLike, test_size: float = 0.2, random_state: Seed = None, *, tokens: bool = False
) -> tuple[Sparse, Sparse]:
    """`(train, test)`, each of X's shape, with a random share of the entries in `test`.

    With `tokens`, each unit of a count picks its own side, as suits documents.
    """
    matrix = Matrix(X) if tokens else interactions(X)
    kept, held = np.empty_like(matrix.values), np.empty_like(matrix.values)
    unit = lib.LORANK_SPLIT_TOKENS if tokens else lib.LORANK_SPLIT_ENTRIES
    seed = options("ranker", seed=seed_of(random_state)).seed
    call(lib.lorank_matrix_split, matrix.c, unit, test_size, seed, floats(kept), floats(held))
    return matrix.with_values(kept), matrix.with_values(held)


def evaluate(
    model: Recommender, train: MatrixLike, test: MatrixLike, K: int | None = None
) -> Evaluation:
    """Ranks all the items outside each user's `train` row. Ties count against the ranking.

    K is the cutoff, 20 by default. Users whom the model does not hold are folded in from `train`.
    """
    if K is not None and K < 1:
        raise ValueError("K must be at least 1")
    fitted, known, held = model._fitted, interactions(train), interactions(test)
    state = sized("lorank_evaluation", cutoff=K or 0)
    workspace = Workspace(model.num_threads)  # Later steps rely on what the first leaves in it.
    for budget in budgets(FIRST_BATCH):
        workspace.call(lib.lorank_evaluation_step, state, fitted.c, known.c, held.c, budget)
        if state.finished:
            break
    if state.user_count == 0:
        raise ValueError("test has no entry that is not in train")
    return Evaluation(
        **_figures(state.model),
        popularity=Metrics(**_figures(state.popularity)),
        cutoff=state.cutoff,
        user_count=state.user_count,
    )


def _figures(metrics: CData) -> dict[str, float]:
    return {field.name: getattr(metrics, field.name) for field in fields(Metrics)}
