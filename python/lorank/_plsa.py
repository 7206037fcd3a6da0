"""PLSA as a scikit-learn transformer. scikit-learn itself is not needed."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._abi import ffi, lib
from ._calls import CData, Floats, Job, Seed, Workspace, call, floats, indices, options, seed_of
from ._estimator import Estimator, StoredNames, exclusive
from ._evaluation import split
from ._matrix import Matrix, MatrixLike, Rows
from ._model import ITEMS, USERS, Model
from ._terms import check_terms, terms_of

_OF_A_WHOLE_FIT = "n_iter_", "log_likelihood_", "excess_information_", "explained_information_"


def _counts(X: MatrixLike, model: Model | None) -> Matrix:
    if model is not None:
        check_terms(terms_of(X), model)
    return Matrix(X)


def _named(job: Job, X: MatrixLike, start: Model | None) -> Model:
    """A job's model, with the names that `start`, or else X, has for the terms."""
    draft = Model.view(job)
    if start is not None:
        draft.inherit_names(ITEMS, start)
    if not draft.c.items.ids.offsets:
        draft.set_names(ITEMS, "ids", terms_of(X))
    return draft


@dataclass(eq=False)
class PLSA(Estimator):
    """Topics by probabilistic latent semantic analysis of documents x terms counts.

    n_components      topics
    max_iter          the most passes
    tol               stop when a pass gains less, in nats a token; 0 runs exactly max_iter passes
    doc_topic_prior   pseudo-count on each topic of a document
    topic_word_prior  pseudo-count on each term of a topic
    accelerate        guarded momentum; textbook EM is False, with both priors 0
    n_jobs            None is every core; the model is the same for any number
    block_count       the most threads that a fit can keep busy

    `fit` sets `n_iter_`, `log_likelihood_` (per token), `excess_information_` (in nats) and
    `explained_information_` (a share).
    """

    n_components: int = options("plsa").topic_count
    max_iter: int | None = None
    tol: float | None = None
    doc_topic_prior: float | None = None
    topic_word_prior: float | None = None
    accelerate: bool | None = None
    random_state: Seed = None
    n_jobs: int | None = None
    _: KW_ONLY
    block_count: int | None = None

    term_ids = StoredNames(ITEMS, "ids")
    term_labels = StoredNames(ITEMS, "labels")
    document_ids = StoredNames(USERS, "ids")

    @property
    def components_(self) -> Floats:
        """P(term | topic), as topics x terms, read-only."""
        return self._fitted.factors(ITEMS).T

    @property
    def n_features_in_(self) -> int:
        return int(self._fitted.c.items.count)

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        """`term_ids`, as scikit-learn knows them."""
        if (ids := self.term_ids) is None:
            raise AttributeError("this PLSA has no term_ids, and so no feature_names_in_")
        return np.array(ids, dtype=object)

    def fit(self, X: MatrixLike, y: object = None, *, start: "PLSA | None" = None) -> "PLSA":
        """Fits the topics afresh, or from those of `start`, whose terms keep their names."""
        self._fit(X, start)
        return self

    def fit_transform(
        self, X: MatrixLike, y: object = None, *, start: "PLSA | None" = None
    ) -> Floats:
        """Fits, and returns P(topic | document) as documents x topics."""
        return self._fit(X, start).factors(USERS).copy()

    def partial_fit(self, X: MatrixLike, y: object = None) -> "PLSA":
        """Learns from one more batch of a stream, and keeps nothing of its documents."""
        with exclusive(self):
            model = self._model
            batch = _counts(X, model)
            # The job is out of reach while it changes, so a forked child never has half an update.
            job: Job | None = self.__dict__.pop("_stream", None)
            try:
                active = job or self._begin(batch, model)
                call(lib.lorank_plsa_stream, active.c, batch.c, active.workspace.c, active.progress)
                draft = _named(active, X, model)
                draft.c.users.count = 0
                self._model, job = draft.freeze(), active
            finally:
                self._stream: Job | None = job
            for name in _OF_A_WHOLE_FIT:
                self.__dict__.pop(name, None)
        return self

    def transform(self, X: MatrixLike) -> Floats:
        """P(topic | document) for new documents. Terms that training never saw are ignored."""
        model = self._fitted
        return self._infer(model, _counts(X, model))

    def perplexity(self, X: MatrixLike, observed: "MatrixLike | None" = None) -> float:
        """Of X, with mixtures inferred from `observed`, a part of the same documents, or from X."""
        model = self._fitted
        counts = _counts(X, model)
        mixtures = self._infer(model, counts if observed is None else _counts(observed, model))
        if len(mixtures) != counts.shape[0]:
            raise ValueError(f"X has {counts.shape[0]} documents, and {len(mixtures)} are observed")
        return float(self._score(model, counts, floats(mixtures)).perplexity)

    def score(self, X: MatrixLike, y: object = None) -> float:
        """The log-likelihood per token of half of each document, given its other half.

        Scoring the tokens that chose the mixture would make a grid search favour more topics.
        """
        check_terms(terms_of(X), self._fitted)
        observed, held = split(X, 0.5, tokens=True)
        return -float(np.log(self.perplexity(held, observed)))

    def top_terms(self, count: int = 10) -> tuple[Rows, Floats]:
        """Each topic's likeliest terms and their probabilities, as topics x count."""
        model = self._fitted
        terms = np.empty((model.rank, min(count, model.c.items.count)), np.int32)
        weights = np.empty(terms.shape, np.float32)
        counts = ffi.new("uint32_t[]", model.rank)
        lists = ffi.new("lorank_list*", (terms.shape[1], indices(terms), floats(weights), counts))
        call(lib.lorank_model_terms, model.c, lists)
        return terms, weights

    def _options(self) -> CData:
        return options(
            "plsa",
            topic_count=self.n_components,
            pass_limit=self.max_iter,
            tolerance=self.tol,
            document_prior=self.doc_topic_prior,
            term_prior=self.topic_word_prior,
            accelerate=self.accelerate,
            seed=seed_of(self.random_state),
            block_count=self.block_count,
        )

    def _fit(self, X: MatrixLike, start: "PLSA | None") -> Model:
        with exclusive(self):
            first = None if start is None else start._fitted
            counts = _counts(X, first)
            if 0 in counts.shape:
                raise ValueError(f"X has shape {counts.shape}, so there is nothing to fit")
            job = self._begin(counts, first)
            job.finish()
            model = _named(job, X, first).freeze()
            fit = self._score(model, counts, ffi.NULL)
            self._stream = None
            self._model = model
            self.n_iter_: int = job.progress.pass_count
            self.log_likelihood_: float = fit.log_likelihood
            self.excess_information_: float = fit.excess_information
            self.explained_information_: float = fit.explained
        return model

    def _infer(self, model: Model, counts: Matrix) -> Floats:
        return model.vectors(lib.lorank_model_infer, counts, self.n_jobs)

    def _begin(self, counts: Matrix, start: Model | None) -> Job:
        first = ffi.NULL
        if start is not None:
            topics = start.draft()
            topics.c.users.count = 0  # Its mixtures may be those of other documents.
            first = topics.c
        return Job("plsa", self._options(), counts.c, self.n_jobs, first)

    def _score(self, model: Model, counts: Matrix, mixtures: CData) -> CData:
        fit = ffi.new("lorank_fit*")
        Workspace(self.n_jobs).call(lib.lorank_model_score, model.c, counts.c, mixtures, fit)
        return fit

    def __getstate__(self) -> dict[str, Any]:
        # A stream's state is for this process. A copy streams on from the topics.
        return {**super().__getstate__(), "_stream": None}

    # The rest is scikit-learn's protocol.

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        return np.array([f"plsa{topic}" for topic in range(self._fitted.rank)], dtype=object)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        return Tags(
            estimator_type=None,
            target_tags=TargetTags(required=False),
            transformer_tags=TransformerTags(preserves_dtype=["float32"]),
            input_tags=InputTags(sparse=True, positive_only=True),
        )
