"""Training BPR and CLiMF."""

import sys
import time
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from itertools import product
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ._abi import ffi, lib
from ._calls import CData, Job, Seed, budgets, options, seed_of
from ._catalogue import Catalogue
from ._estimator import exclusive
from ._events import Events
from ._matrix import Matrix, MatrixLike, dense, interactions
from ._model import Model
from ._recommender import Recommender
from ._sources import FromEvents, FromMatrix

Callback: TypeAlias = Callable[[int, float, float], object]
Self = TypeVar("Self", bound="Ranker")

_NOT_OURS = {"learning_rate": "step_size", "regularization": "weight_decay"}
_PARTS = [name for name, _ in ffi.typeof("lorank_weights").fields]
_SUBJECTS = [name for name, _ in ffi.typeof("lorank_mix").fields]


class _Mix:
    """Set, it says whether to fit a mix. Once fitted, it reads as each part's name and weight."""

    def __get__(self, ranker: "Ranker | None", owner: type) -> Any:
        if ranker is None or (model := ranker._model) is None:
            return ranker and vars(ranker).get("mix")
        weights = {}
        for subject, keeps_seen, part in product(_SUBJECTS, (0, 1), _PARTS):
            name = f"{subject}_".removeprefix("known_") + "next_" * keeps_seen + part
            weights[name] = float(part == "taste")
            if model.c.mix:
                weights[name] = getattr(getattr(model.c.mix, subject)[keeps_seen], part)
        return weights

    def __set__(self, ranker: "Ranker", wanted: bool | None) -> None:
        vars(ranker)["mix"] = wanted


@dataclass(eq=False, repr=False)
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
    mix: _Mix = _Mix()

    def __new__(cls: type[Self], *_: Any, **settings: Any) -> Self:
        for name in settings:
            _refuse_foreign(name)
        return super().__new__(cls)

    def __setattr__(self, name: str, value: Any) -> None:
        _refuse_foreign(name)
        super().__setattr__(name, value)

    def __repr__(self) -> str:
        settings = (f"{name}={value!r}" for name, value in self.get_params().items())
        return f"{type(self).__name__}({', '.join(settings)})"

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The settings by name, as in scikit-learn."""
        return super().get_params() | {"mix": vars(self).get("mix")}

    @classmethod
    def from_factors(
        cls: type[Self],
        user_factors: ArrayLike | None,
        item_factors: ArrayLike,
        popularity: ArrayLike | None = None,
        user_counts: ArrayLike | None = None,
    ) -> Self:
        """A model that serves factors trained elsewhere. A score is their dot product.

        `popularity`, a number for each item, orders the list of a user with no history.
        `user_counts` says how many users each was learnt from, so that similar items allow for rare
        ones, and an items-only save leaves out those of one user.
        """
        items = dense(item_factors)
        ranker = cls(items.shape[1])
        users = None if user_factors is None else dense(user_factors)
        draft = Model.imported(ranker._loss()["loss"], users, items)
        for name, given in ("popularity", popularity), ("user_counts", user_counts):
            if given is not None:
                numbers = dense(np.reshape(given, (1, len(items))))
                setattr(draft.c, name, draft.hold("float", numbers))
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
        add: bool = False,
        items: Any = None,
    ) -> Self:
        """Trains on Events, whose ids the model keeps, or on users x items.

        `items` is a catalogue: a frame with ids, and labels, tags, text or numbers. Items that are
        alike are drawn together, and those that no one has yet join the model. Or else
        `item_graph` is items x items weights, which draw neighbours' factors together.
        `callback(epoch, seconds, loss)` follows each epoch. It may use the model, and returns True
        to stop.

        `start` is a model that lends its vectors: by id to Events, and to the first rows and
        columns of a matrix. The data is everything, so what it lacks is forgotten. With `add`, it
        is only what is new, and joins what the start holds.

        A fit that fails or is interrupted leaves the model as it was.

        Sets `update_count`; `skipped_users`, who have every item and so no negative; and
        `repeated_count`, the events that `add` found in the start already.
        """
        if isinstance(item_graph, bool):
            raise TypeError("the second argument is item_graph: pass show_progress by name")
        if add and start is None:
            raise ValueError("add needs start=, the model whose events these join")
        if items is not None and not (isinstance(user_items, Events) and item_graph is None):
            raise TypeError("items goes by id: it needs lorank.Events, and no item_graph")
        graph = None if item_graph is None else Matrix(item_graph)
        catalogue = None if items is None else Catalogue(items)
        if add and start and start._catalogue and not graph and isinstance(user_items, Events):
            catalogue = start._catalogue.with_rows_of(catalogue)
        with exclusive(self):
            first = None if start is None else start._fitted
            source = (
                FromEvents(user_items, catalogue or graph, first, add, self.num_threads)
                if isinstance(user_items, Events)
                else FromMatrix(interactions(user_items), graph, first, add)
            )
            job = Job("ranker", self._options(), source.input, self.num_threads, source.start)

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
            self._catalogue = catalogue
            self._sorts_items = isinstance(user_items, Events)
            self.update_count: int = job.progress.update_count
            self.skipped_users: int = job.progress.skipped_rows
            self.repeated_count: int = source.repeated_count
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
        mix = vars(self).get("mix")
        if mix not in (None, False, True):
            raise ValueError("mix is True, False or None: the weights come from the data")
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
            mix=None if mix is None else lib.LORANK_MIX if mix else lib.LORANK_NO_MIX,
            **self._loss(),
        )


@dataclass(eq=False, repr=False)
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
    mix           False makes a score the factors' dot product alone, as it is in textbook BPR

    Once fitted, `mix` has the weight of each part of the score. Plain names are for a known user's
    "what new", and next_ is before those for "what next". Before either, visitor_ is for someone
    who is known only by a history, and newcomer_ for one whose history is very short.
    """

    def _loss(self) -> dict[str, Any]:
        return {"loss": lib.LORANK_BPR}


@dataclass(eq=False, repr=False, kw_only=True)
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
