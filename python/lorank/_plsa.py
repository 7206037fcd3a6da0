"""PLSA as a scikit-learn transformer. scikit-learn itself is not needed."""

from dataclasses import KW_ONLY, dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._abi import ffi, lib
from ._calls import CData, Floats, Job, Seed, Workspace, call, floats, indices, options, seed_of
from ._evaluation import split
from ._matrix import Matrix, MatrixLike, Rows
from ._model import ITEMS, USERS, Estimator, Model, StoredNames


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

    def fit(self, X: MatrixLike, y: object = None, *, start: "PLSA | None" = None) -> "PLSA":
        """Fits the topics afresh, or from those of `start`."""
        counts = Matrix(X)
        if 0 in counts.shape:
            raise ValueError(f"X has shape {counts.shape}, so there is nothing to fit")
        job = self._begin(counts, None if start is None else start._fitted)
        job.finish()
        model = Model.view(job).freeze()
        fit = self._score(model, counts, ffi.NULL)
        self._model = model
        self.__dict__.pop("_stream", None)
        self.n_iter_: int = job.progress.pass_count
        self.log_likelihood_: float = fit.log_likelihood
        self.excess_information_: float = fit.excess_information
        self.explained_information_: float = fit.explained
        return self

    def partial_fit(self, X: MatrixLike, y: object = None) -> "PLSA":
        """Learns from one more batch of a stream, and keeps nothing of its documents."""
        batch = Matrix(X)
        job: Job = self.__dict__.get("_stream") or self._begin(batch, self._model)
        call(lib.lorank_plsa_stream, job.c, batch.c, job.workspace.c, job.progress)
        draft = Model.view(job)
        if self._model is not None:
            for kind in "ids", "labels":
                draft.set_names(ITEMS, kind, self._model.names(ITEMS, kind))
        self._model = Model.open(draft.image(items_only=True), verify=False)
        self._stream = job
        for name in "n_iter_", "log_likelihood_", "excess_information_", "explained_information_":
            self.__dict__.pop(name, None)  # They described the last whole fit.
        return self

    def fit_transform(
        self, X: MatrixLike, y: object = None, *, start: "PLSA | None" = None
    ) -> Floats:
        """Fits, and returns P(topic | document) as documents x topics."""
        return self.fit(X, start=start)._fitted.factors(USERS).copy()

    def transform(self, X: MatrixLike) -> Floats:
        """P(topic | document) for new documents. Terms that training never saw are ignored."""
        return self._fitted.vectors(lib.lorank_model_infer, Matrix(X), self.n_jobs)

    def perplexity(self, X: MatrixLike, observed: "MatrixLike | None" = None) -> float:
        """Of X, with mixtures inferred from `observed`, a part of the same documents, or from X."""
        counts = Matrix(X)
        mixtures = self.transform(X if observed is None else observed)
        if len(mixtures) != counts.shape[0]:
            raise ValueError(f"X has {counts.shape[0]} documents, and {len(mixtures)} are observed")
        return float(self._score(self._fitted, counts, floats(mixtures)).perplexity)

    def score(self, X: MatrixLike, y: object = None) -> float:
        """The log-likelihood per token of half of each document, given its other half.

        Scoring the tokens that chose the mixture would make a grid search favour more topics.
        """
        observed, held = split(X, 0.5, tokens=True)
        return -float(np.log(self.perplexity(held, observed)))

    def top_terms(self, count: int = 10) -> tuple[Rows, Floats]:
        """Each topic's likeliest terms and their probabilities, as topics x count."""
        model = self._fitted
        terms = np.empty((model.rank, min(count, self.n_features_in_)), np.int32)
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
        return {name: value for name, value in self.__dict__.items() if name != "_stream"}

    # The rest is scikit-learn's protocol.

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **params: Any) -> "PLSA":
        if unknown := params.keys() - self.get_params().keys():
            raise ValueError(f"PLSA has no parameter {', '.join(sorted(unknown))}")
        self.__dict__.update(params)
        return self

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        return np.array([f"plsa{topic}" for topic in range(self._fitted.rank)], dtype=object)

    def __sklearn_is_fitted__(self) -> bool:
        return self._model is not None

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        return Tags(
            estimator_type=None,
            target_tags=TargetTags(required=False),
            transformer_tags=TransformerTags(preserves_dtype=["float32"]),
            input_tags=InputTags(sparse=True, positive_only=True),
        )
