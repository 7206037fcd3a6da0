"""PLSA as a scikit-learn transformer. scikit-learn itself is not needed."""

import importlib
import sys
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._abi import ffi, lib
from ._calls import CData, Floats, Job, Seed, Workspace, call, floats, options, seed_of
from ._corpus import (
    FromCounts,
    FromText,
    Source,
    StreamOfText,
    Waiting,
    counts_for,
    in_scikit_learns_words,
)
from ._estimator import Estimator, StoredNames, exclusive
from ._evaluation import split
from ._matrix import Matrix, MatrixLike, Rows, Sparse
from ._model import ITEMS, USERS, Model
from ._terms import strings_of
from ._topics import Lists, Topic, coherences_of, summarise, topics_of

Documents: TypeAlias = "MatrixLike | Iterable[str] | Iterable[Iterable[str]]"

_OF_A_WHOLE_FIT = (
    "n_iter_",
    "log_likelihood_",
    "excess_information_",
    "explained_information_",
    "_coherences",
    "_places",
)


@dataclass(eq=False)
class PLSA(Estimator):
    """Topics by probabilistic latent semantic analysis of strings, or of documents x terms counts.

    n_components      topics
    max_iter          the most passes
    tol               stop when a pass gains less, in nats a token; 0 runs exactly max_iter passes
    doc_topic_prior   pseudo-count on each topic of a document
    topic_word_prior  pseudo-count on each term of a topic
    accelerate        momentum; textbook EM is False, with both priors 0
    n_jobs            None is every core; the model is the same for any number
    block_count       the most threads that a fit can keep busy

    These are for text:

    tokens            "words", or "spaces" for text that is already segmented
    stop_words        words to leave out, in place of the common English ones
    more_stop_words   words to leave out as well
    min_documents     leave out terms of fewer documents
    max_share         leave out terms of a larger share of the documents
    max_terms         keep only those of the most documents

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
    tokens: str = "words"
    stop_words: Iterable[str] | None = None
    more_stop_words: Iterable[str] | None = None
    min_documents: int | None = None
    max_share: float | None = None
    max_terms: int | None = None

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

    def fit(self, X: Documents, y: object = None, *, start: "PLSA | None" = None) -> "PLSA":
        """Fits the topics to X alone: afresh, or from those of `start`."""
        self._fit(X, start)
        return self

    def fit_transform(self, X: Documents, y: object = None, *, start: "PLSA | None" = None) -> Any:
        """Fits, and returns what `transform` then gives for X."""
        strings = strings_of(X)
        documents = X if strings is None else strings  # An iterator is read only once.
        model = self._fit(documents, start)
        return self._output(self._infer(model, counts_for(documents, model)), X)

    def partial_fit(self, X: Documents, y: object = None) -> "PLSA":
        """Learns from one more batch of a stream, and keeps nothing of its documents.

        With text, the batch's new words join the terms.
        """
        with exclusive(self):
            strings, waiting = strings_of(X), self.__dict__.get("_waiting", Waiting())
            source: Source
            if strings is None:
                source = FromCounts(X, self._model)
            else:
                source = text = StreamOfText(strings, self._model, self, waiting)
                waiting = text.waiting
            if strings is None or source.counts.shape[1] > 0:  # The first words may be yet to come.
                job = self._begin(source)
                call(lib.lorank_plsa_stream, job.c, source.counts.c, job.workspace.c, job.progress)
                draft = Model.view(job)
                source.name(draft)
                self._model = draft.freeze()
            self.__dict__.update(_waiting=waiting, _had_text=strings is not None)
            for name in _OF_A_WHOLE_FIT:
                self.__dict__.pop(name, None)
        return self

    def transform(self, X: Documents) -> Any:
        """P(topic | document) for new documents. Terms that training never saw are ignored."""
        model = self._fitted
        return self._output(self._infer(model, counts_for(X, model)), X)

    def count(self, X: Documents) -> Sparse:
        """Documents x terms: how often each string has each of the model's terms."""
        counts = counts_for(X, self._fitted)
        return counts.with_values(counts.values)

    def perplexity(self, X: Documents, observed: "Documents | None" = None) -> float:
        """Of X, with mixtures inferred from `observed`, a part of the same documents, or from X."""
        model = self._fitted
        counts = counts_for(X, model)
        mixtures = self._infer(model, counts if observed is None else counts_for(observed, model))
        if len(mixtures) != counts.shape[0]:
            raise ValueError(f"X has {counts.shape[0]} documents, and {len(mixtures)} are observed")
        return float(self._score(model, counts, floats(mixtures)).perplexity)

    def score(self, X: Documents, y: object = None) -> float:
        """The log-likelihood per token of half of each document, given its other half.

        Scoring the tokens that chose the mixture would make a grid search favour more topics.
        """
        observed, held = split(self.count(X), 0.5, tokens=True)
        return -float(np.log(self.perplexity(held, observed)))

    def topics(self, count: int = 10, X: "Documents | None" = None) -> list[Topic]:
        """The topics in order of size, each with `count` words and documents.

        Coherence is measured in X, or else in the documents of the last `fit`.
        """
        state = self.__dict__.copy()  # In one step, as another thread may be fitting.
        model = state.get("_model") or self._fitted
        coherences = (
            state.get("_coherences") if X is None else coherences_of(model, counts_for(X, model))
        )
        return topics_of(model, count, coherences, state.get("_places"))

    def top_terms(self, count: int = 10) -> tuple[Rows, Floats]:
        """Each topic's likeliest terms and their probabilities, as topics x count."""
        model = self._fitted
        terms = Lists(model, min(count, model.c.items.count))
        summarise(model, ffi.NULL, likeliest=terms.c)
        return terms.rows, terms.scores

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

    def _fit(self, X: Documents, start: "PLSA | None") -> Model:
        with exclusive(self), in_scikit_learns_words():
            strings, first = strings_of(X), None if start is None else start._fitted
            source = FromCounts(X, first) if strings is None else FromText(strings, first, self)
            counts = source.counts
            if 0 in counts.shape:
                raise ValueError(
                    f"X has {counts.shape[0]} sample(s) and {counts.shape[1]} feature(s) "
                    f"(shape={counts.shape}) while a minimum of 1 is required. "
                    "There is nothing to fit"
                )
            # A view has checked text, but a matrix goes through none.
            if strings is None and first and counts.shape[0] < first.c.users.count // 4:
                raise ValueError(
                    f"X has too few documents, {counts.shape[0]} where the start has "
                    f"{first.c.users.count}: a warm start fits X alone; partial_fit can add them"
                )
            job = self._begin(source)
            job.finish()
            draft = Model.view(job)
            fit, coherences = self._score(draft, counts, ffi.NULL), coherences_of(draft, counts)
            source.name(draft)
            model = draft.freeze()
            self.__dict__.update(
                _model=model,
                _coherences=coherences,
                _places=None,
                _waiting=Waiting.after_fit(strings, model, self) if strings else Waiting(),
                _had_text=strings is not None,
            )
            self.n_iter_: int = job.progress.pass_count
            self.log_likelihood_: float = fit.log_likelihood
            self.excess_information_: float = fit.excess_information
            self.explained_information_: float = fit.explained
        return model

    def _infer(self, model: Model, counts: Matrix) -> Floats:
        return model.vectors(lib.lorank_model_infer, counts, self.n_jobs)

    def _begin(self, source: Source) -> Job:
        return Job("plsa", self._options(), source.counts.c, self.n_jobs, source.start)

    def _score(self, model: Model, counts: Matrix, mixtures: CData) -> CData:
        fit = ffi.new("lorank_fit*")
        Workspace(self.n_jobs).call(lib.lorank_model_score, model.c, counts.c, mixtures, fit)
        return fit

    # The rest is scikit-learn's protocol.

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        model = self._fitted
        if input_features is not None and not self.__dict__.get("_had_text"):
            if model.names(ITEMS, "ids") not in (None, tuple(map(str, input_features))):
                raise ValueError("input_features is not equal to feature_names_in_")
            if len(input_features) != (count := model.c.items.count):
                raise ValueError(f"input_features should have length equal to the {count} terms")
        return np.array([f"plsa{topic}" for topic in range(model.rank)], dtype=object)

    def set_output(self, *, transform: str | None = None) -> "PLSA":
        """Has `transform` and `fit_transform` give "pandas" or "polars" frames, or "default"."""
        if transform not in (None, "default", "pandas", "polars"):
            raise ValueError(f"transform cannot be {transform!r}")
        if transform is not None:
            self._sklearn_output_config = {"transform": transform}  # `clone` copies this name.
        return self

    def _output(self, mixtures: Floats, X: Any) -> Any:
        sklearn = sys.modules.get("sklearn")
        usual = sklearn.get_config().get("transform_output") if sklearn else None
        kind = getattr(self, "_sklearn_output_config", {}).get("transform", usual)
        if kind in (None, "default"):
            return mixtures
        frames, names = importlib.import_module(kind), self.get_feature_names_out()
        if kind == "polars":
            return frames.DataFrame(mixtures, schema=list(names), orient="row")
        index = X.index if isinstance(X, frames.DataFrame | frames.Series) else None
        return frames.DataFrame(mixtures, index, names)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        return Tags(
            estimator_type=None,
            target_tags=TargetTags(required=False),
            transformer_tags=TransformerTags(preserves_dtype=["float32"]),
            input_tags=InputTags(sparse=True, positive_only=True),
        )
