"""Holding data out, and ranking it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from typing import Any, Literal, overload

import numpy as np

from ._abi import ffi, lib
from ._calls import CData, Seed, Workspace, call, copy_out, floats, indices, options, seed_of, sized
from ._cells import with_tidy_ids
from ._events import Events
from ._log import id_list
from ._matrix import Matrix, MatrixLike, Sparse, interactions, to_scipy
from ._model import ITEMS, USERS, Model
from ._recommender import Recommender


@dataclass(frozen=True)
class Metrics:
    """Means over questions. The first four are at the cutoff; the others are of all items."""

    precision: float
    recall: float
    map: float
    ndcg: float
    mrr: float
    auc: float


@dataclass(frozen=True)
class Evaluation(Metrics):
    """A model's metrics, and those of five simple rules on the same questions.

    There is a question for each user who has a test item, or for each test basket. `repeat_count`
    is of the test items that their user already had, which count only with `keep_seen`.
    """

    popularity: Metrics
    cutoff: int
    user_count: int
    # These are None only in a pickle of an earlier release.
    recent_popularity: Metrics | None = None
    most_recent: Metrics | None = None
    most_used: Metrics | None = None
    follow_counts: Metrics | None = None
    question_count: int | None = None
    repeat_count: int | None = None


@overload
def split(
    X: Events,
    test_size: float = 0.2,
    random_state: Seed = None,
    *,
    last: float | Literal["each"] | None = None,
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
    last: float | str | None = None,
) -> tuple[Any, Any]:
    """`(train, test)`, each of X's shape, with a random share of the entries in `test`.

    With `tokens`, each unit of a count picks its own side, as suits documents. A random split has
    no future, so its parts have no order. Events that have times can be split by them instead:
    `last=0.1` holds out the latest tenth, and `last="each"` the last basket of each user.
    """
    if last is not None:
        if not isinstance(X, Events) or not (last == "each" if isinstance(last, str) else last > 0):
            raise ValueError('last takes a share above 0 or "each", and lorank.Events with times')
        if not X._is_cut and not X._dataset.c.histories.times:
            raise ValueError("a split by time needs events with times: pass time= to Events")
        return X._cut(hold_out_each=True) if isinstance(last, str) else X._cut(hold_out_last=last)
    if isinstance(X, Events):
        return _split_events(X, test_size, random_state)
    matrix = Matrix(X) if tokens else interactions(X)
    kept, held = np.empty_like(matrix.values), np.empty_like(matrix.values)
    unit = lib.LORANK_SPLIT_TOKENS if tokens else lib.LORANK_SPLIT_ENTRIES
    seed = options("ranker", seed=seed_of(random_state)).seed
    call(lib.lorank_matrix_split, matrix.c, unit, test_size, seed, floats(kept), floats(held))
    return matrix.with_values(kept), matrix.with_values(held)


def _split_events(events: Events, test_size: float, random_state: Seed) -> tuple[Events, Events]:
    if "half_life" in events._options and events._part == "matrix":
        raise ValueError("a half-life would learn from a random test part: split with last=")
    train, test = split(events.matrix, test_size, random_state)
    kept, held = (to_scipy(events._dataset.c.seen).sign() - test.sign()).tocoo(), test.tocoo()
    values = np.asarray(train[kept.row, kept.col], np.float32).ravel() if kept.nnz else kept.data
    return events._with(kept.row, kept.col, values), events._with(held.row, held.col, held.data)


def evaluate(
    model: Recommender,
    train: "MatrixLike | Events",
    test: "MatrixLike | Events",
    K: int | None = None,
    *,
    keep_seen: bool = False,
    each_basket: bool = False,
) -> Evaluation:
    """Ranks all the items that a user does not have in `train`. Ties count against the ranking.

    K is the cutoff, 20 by default. `keep_seen` asks "what next": the user's own items are ranked
    too, and repeats count. `each_basket` asks for each basket of `test` from all that came before.

    Users whom the model does not hold are known by `train` alone. Events are matched to the model
    by id, and a test item that it lacks is a miss. A model that was fitted on `test` is refused.
    """
    if K is not None and K < 1:
        raise ValueError("K must be at least 1")
    settings = sized("lorank_evaluation_options", cutoff=K or 0)
    settings.keep_seen, settings.each_basket = bool(keep_seen), bool(each_basket)
    result = ffi.new("lorank_evaluation*")
    with _input(model._fitted, train, test) as data:
        Workspace(model.num_threads).finish(lib.lorank_evaluation_step, settings, data, result)
    if result.question_count == 0:
        hint = "; keep_seen=True counts repeats" if result.repeat_count else ""
        raise ValueError(f"test has no entry that is not in train{hint}")
    figures = {name: getattr(result, name) for name in dir(result)}
    return Evaluation(
        **_figures(figures.pop("model")),
        **{
            name: figure if isinstance(figure, int) else Metrics(**_figures(figure))
            for name, figure in figures.items()
        },  # type: ignore[arg-type]  # Each name has its own type.
    )


def check_start(start: Model, events: Events) -> None:
    """Refuses a start that has learnt from the other part of a split, as evaluation would."""
    if start.c.seen.offsets and (whole := events._before_split()):
        settings = sized("lorank_evaluation_options")
        progress, result = ffi.new("lorank_progress*"), ffi.new("lorank_evaluation*")
        with _input(start, events, whole) as data:
            try:
                Workspace(1).call(lib.lorank_evaluation_step, settings, data, 1, progress, result)
            except ValueError as error:
                raise ValueError(f"this start would flatter the result, as {error}") from None


@contextmanager
def _input(
    model: Model, train: "MatrixLike | Events", test: "MatrixLike | Events"
) -> Iterator[CData]:
    """A lorank_evaluation_input, whose memory lasts as long as the context."""
    data = ffi.new("lorank_evaluation_input*")
    if isinstance(train, Events) and isinstance(test, Events):
        model, first = with_tidy_ids(model), lib.LORANK_FIRST
        wanted = test._view(rows=id_list(model, USERS, first), columns=id_list(model, ITEMS, first))
        had = train._view(rows=wanted.id_list(USERS, first), columns=wanted.id_list(ITEMS, first))
        parts = wanted.c.matrix, wanted.c.histories
        _offsets = [_lengthen(part, had.c.matrix.row_count) for part in parts if part.offsets]
        data.train, data.train_histories = map(ffi.addressof, (had.c.matrix, had.c.histories))
        data.test, data.test_histories = map(ffi.addressof, parts)
    elif isinstance(train, Events) or isinstance(test, Events):
        raise TypeError("train and test must both be Events, or both be matrices")
    else:
        known, held = interactions(train), interactions(test)
        if known.shape[1] > model.c.items.count:  # Only ids can say that these are other items.
            shapes = *known.shape, model.c.users.count, model.c.items.count
            raise ValueError("train is {} x {} and the model {} x {}".format(*shapes))
        data.train, data.test = known.c, held.c
    data.model = model.c
    yield data


def _lengthen(part: CData, row_count: int) -> CData:
    """Adds empty rows to a matrix or to histories, and returns the memory of the new offsets."""
    offsets = copy_out(part.offsets, part.row_count + 1, np.int32)
    part.offsets = memory = indices(np.pad(offsets, (0, row_count - part.row_count), "edge"))
    part.row_count = row_count
    return memory


def _figures(metrics: CData) -> dict[str, Any]:
    return {field.name: getattr(metrics, field.name) for field in fields(Metrics)}
