"""Training BPR and CLiMF."""

import sys
import time
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ._abi import ffi, lib
from ._calls import CData, Job, Seed, budgets, options, seed_of
from ._estimator import exclusive
from ._events import Events
from ._matrix import Matrix, MatrixLike, dense, interactions, to_scipy
from ._model import ITEMS, USERS, Model
from ._recommender import Recommender

Callback: TypeAlias = Callable[[int, float, float], object]
Self = TypeVar("Self", bound="Ranker")

_NOT_OURS = {"learning_rate": "step_size", "regularization": "weight_decay"}


@dataclass(eq=False)
class Ranker(Recommender):
    factors: int = options("ranker").rank
    _: KW_ONLY  # In implicit, the learning rate comes second.
    iterations: int | None = None
    step_size: float | None = None
    weight_decay: float | None = None
    candidates: int | None = None
    graph_weight: float | None = None
    neighbour_weight: float | None = None
    random_state: Seed = None
    num_threads: int = 0
    weighted: bool | None = None
    block_count: int | None = None

    def __new__(cls: type[Self], *_: Any, **settings: Any) -> Self:
        for name in settings:
            _refuse_foreign(name)
        return super().__new__(cls)

    def __setattr__(self, name: str, value: Any) -> None:
        _refuse_foreign(name)
        super().__setattr__(name, value)

    @classmethod
    def from_factors(
        cls: type[Self],
        user_factors: ArrayLike | None,
        item_factors: ArrayLike,
        popularity: ArrayLike | None = None,
    ) -> Self:
        """A model that serves factors trained elsewhere. A score is their dot product.

        `popularity`, a number for each item, orders the list of a user with no history.
        """
        items = dense(item_factors)
        ranker = cls(items.shape[1])
        users = None if user_factors is None else dense(user_factors)
        draft = Model.imported(ranker._loss()["loss"], users, items)
        if popularity is not None:
            draft.c.popularity = draft.hold("float", dense(np.reshape(popularity, (1, len(items)))))
        ranker._model = draft.freeze()
        return ranker

    def fit(
        self: Self,
        user_items: "MatrixLike | Events",
        item_graph: "MatrixLike | None" = None,
        show_progress: bool = True,
        callback: Callback | None = None,
        *,
        start: Recommender | None = None,
    ) -> Self:
        """Trains on Events, whose ids the model keeps, or on users x items.

        `item_graph` is items x items weights, which draw neighbours' factors together.
        `callback(epoch, seconds, loss)` follows each epoch. It may use the model, and returns True
        to stop. `start` is a model whose factors start the first users and items. They keep its
        ids and labels, and what it knows them to have stays out of their lists. Events are matched
        to it by id, and a user whom they lack is left out.

        A fit that fails or is interrupted leaves the model as it was.

        Sets `update_count`, and `skipped_users`, who have every item and so no negative.
        """
        if isinstance(item_graph, bool):
            raise TypeError("the second argument is item_graph: pass show_progress by name")
        graph = None if item_graph is None else Matrix(item_graph)
        with exclusive(self):
            first = None if start is None else start._fitted
            source = (
                _FromEvents(user_items, first)
                if isinstance(user_items, Events)
                else _FromMatrix(interactions(user_items), first)
            )
            data = ffi.new("lorank_ranker_input*", (source.matrix, graph.c if graph else ffi.NULL))
            job = Job("ranker", self._options(), data, self.num_threads, source.start)

            def snapshot() -> Model:
                draft = Model.view(job)
                source.name(draft)
                return draft.freeze()

            model = self._model
            try:
                self._train(job, snapshot, show_progress and sys.stderr.isatty(), callback)
                model = snapshot()
            finally:
                self._model = model
            self.update_count: int = job.progress.update_count
            self.skipped_users: int = job.progress.skipped_rows
        return self

    def _train(
        self, job: Job, snapshot: Callable[[], Model], show: bool, callback: Callback | None
    ) -> None:
        progress = job.progress
        for budget in budgets(2**16):
            began = time.perf_counter()
            job.step(budget if callback is None else lib.LORANK_ONE_PASS)
            seconds = time.perf_counter() - began
            done = progress.finished
            if callback is not None:
                self._model = snapshot()  # A copy, as other threads may serve it during a step.
                answer = callback(progress.pass_count - 1, seconds, progress.objective)
                done = done or answer is True or answer is np.True_
            if show:
                status = f"epoch {progress.pass_count} of {progress.pass_limit}"
                print(f"\r{status}", end="\n" if done else "", file=sys.stderr, flush=True)
            if done:
                return

    def _loss(self) -> dict[str, Any]:
        raise NotImplementedError

    def _options(self) -> CData:
        if 0 in (self.iterations, self.candidates):  # Which the ABI would read as "auto".
            raise ValueError("iterations and candidates must be at least 1, or None")
        return options(
            "ranker",
            rank=self.factors,
            epoch_count=self.iterations,
            step_size=self.step_size,
            weight_decay=self.weight_decay,
            candidates=self.candidates,
            graph_weight=self.graph_weight,
            neighbour_weight=self.neighbour_weight,
            seed=seed_of(self.random_state),
            weighted=self.weighted,
            block_count=self.block_count,
            **self._loss(),
        )


@dataclass(eq=False)
class BPR(Ranker):
    """Bayesian personalised ranking, with hard negatives and an optional item graph.

    factors       the rank
    iterations    epochs
    step_size     of AdaGrad; not on the scale of implicit's learning_rate
    weight_decay  per sampled triple; not on the scale of implicit's regularization
    candidates    each negative is the hardest of this many; 1 is textbook BPR
    graph_weight  of the item graph that `fit` is given
    neighbour_weight  of the graph that training finds from the interactions; 0 turns it off
    num_threads   0 is every core; the model is the same for any number
    weighted      weigh each interaction by its value, instead of all alike
    block_count   the most threads that training can keep busy
    """

    def _loss(self) -> dict[str, Any]:
        return {"loss": lib.LORANK_BPR}


@dataclass(eq=False, kw_only=True)
class CLiMF(Ranker):
    """Collaborative less-is-more filtering, which aims at reciprocal rank. Takes BPR's settings.

    climf_weight  of CLiMF's own terms beside the sampled unseen items
    published     the objective as published, which samples no unseen item
    """

    climf_weight: float | None = None
    published: bool = False

    def _loss(self) -> dict[str, Any]:
        loss = lib.LORANK_CLIMF_PUBLISHED if self.published else lib.LORANK_CLIMF
        return {"loss": loss, "climf_weight": self.climf_weight}


def _refuse_foreign(name: str) -> None:
    if name in _NOT_OURS:
        raise TypeError(
            f"{name} is implicit's, and its values do not carry over: "
            f"leave it out, or tune {_NOT_OURS[name]}, which is on another scale"
        )


class _FromEvents:
    """What a ranker trains on and starts from, and the names that its model then takes."""

    def __init__(self, events: Events, start: Model | None) -> None:
        dataset = self._dataset = events._dataset if start is None else events._view(start)
        if dataset.c.matrix.entry_count == 0:
            raise ValueError(f"there is nothing to train on in {events}")
        if start is not None and dataset.c.shared_columns == 0:
            raise ValueError("the events have no item of start")
        self.matrix, self.start = ffi.addressof(dataset.c.matrix), dataset.c.start

    def name(self, draft: Model) -> None:
        self._dataset.apply(draft)


class _FromMatrix:
    """The same where rows go by position."""

    def __init__(self, matrix: Matrix, start: Model | None) -> None:
        if start is not None:
            _check_ids_cover(start, matrix)
        self._given, self._first = matrix, start
        self.matrix, self.start = matrix.c, ffi.NULL if start is None else start.c

    def name(self, draft: Model) -> None:
        draft.set_seen(_all_seen(self._given, self._first))
        if self._first is not None:
            draft.inherit_names(USERS, self._first)
            draft.inherit_names(ITEMS, self._first)


def _check_ids_cover(start: Model, matrix: Matrix) -> None:
    for side, name, count in (USERS, "user", matrix.shape[0]), (ITEMS, "item", matrix.shape[1]):
        table = start.table(side)
        if table.ids.offsets and count > table.count:
            raise ValueError(
                f"start has ids for {table.count} {name}s, and the matrix has {count}: fit "
                f"lorank.Events, which are matched by id, or set start.{name}_ids = None"
            )


def _all_seen(matrix: Matrix, start: Model | None) -> Matrix:
    """What the users have in the data, or had when `start` was trained."""
    if start is None or not start.c.seen.offsets:
        return matrix
    earlier = to_scipy(start.c.seen, matrix.shape)
    return Matrix(earlier.maximum(matrix.with_values(matrix.values)))
