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
from ._estimator import Estimator, StoredNames, exclusive
from ._evaluation import split
from ._log import Log
from ._matrix import Matrix, MatrixLike, Rows, Sparse, to_scipy
from ._model import ITEMS, USERS, Model, encode
from ._terms import check_terms, counts_in, strings_of, terms_of
from ._topics import Lists, Topic, coherences_of, topics_of

Documents: TypeAlias = "MatrixLike | Iterable[str]"

_TOKENS = {"words": lib.LORANK_WORDS, "spaces": lib.LORANK_SPACES}
_OF_A_WHOLE_FIT = (
    "n_iter_",
    "log_likelihood_",
    "excess_information_",
    "explained_information_",
    "_coherences",
    "_places",
)


def _counts(X: Any, model: Model) -> Matrix:
    """Documents in the terms of a model."""
    if (strings := strings_of(X)) is not None:
        return Matrix(counts_in(strings, model))
    check_terms(terms_of(X), model)
    return Matrix(X)


class _FromCounts:
    """What a PLSA is fitted to and starts from, and the names that its model then takes."""

    places = None

    def __init__(self, X: Any, start: Model | None) -> None:
        self.counts = Matrix(X) if start is None else _counts(X, start)
        self._terms, self._first, self.start = terms_of(X), start, ffi.NULL
        if start is not None:
            self._topics = start.draft()
            self._topics.c.users.count = 0  # Its mixtures may be those of other documents.
            self.start = self._topics.c

    def name(self, draft: Model) -> None:
        if self._first is not None:
            draft.inherit_names(ITEMS, self._first)
            draft.c.tokens = self._first.c.tokens
        if not draft.c.items.ids.offsets:
            draft.set_names(ITEMS, "ids", self._terms)


class _FromText:
    """The same for text, whose new words join the start's. Documents are put in a fixed order."""

    def __init__(self, strings: list[str], start: Model | None, settings: "PLSA") -> None:
        if settings.tokens not in _TOKENS:
            raise ValueError(f"tokens is 'words' or 'spaces', not {settings.tokens!r}")
        log = Log(tokens=_TOKENS[settings.tokens] if start is None else start.c.tokens)
        log.add_texts(strings)
        lists = settings.stop_words, settings.more_stop_words
        if any(isinstance(words, str) for words in lists):
            raise TypeError("stop words are a list of words, not one string")
        stop_words = ffi.from_buffer(
            encode(" ".join(word for words in lists for word in words or ()))
        )
        limits = {
            name: getattr(settings, name) for name in ("min_documents", "max_share", "max_terms")
        }
        if any(limit is not None and not limit > 0 for limit in limits.values()):
            raise ValueError("min_documents, max_share and max_terms must be above 0, or None")
        dataset = self._dataset = log.view(
            start,
            by_content=True,
            stop_words=(stop_words, len(stop_words)),
            keep_english=settings.stop_words is not None,
            **{name: limit or 0 for name, limit in limits.items()},
        )
        if start is not None and dataset.c.shared_columns == 0 and start.c.items.labels.offsets:
            raise ValueError("the start knows its terms by number: set its term_ids to its words")
        self.counts, self.start = Matrix(to_scipy(dataset.c.matrix)), dataset.c.start
        self.places: Rows = np.array(dataset.ids(USERS), np.int32) - 1

    def name(self, draft: Model) -> None:
        if draft.c.users.count == 0:  # A stream keeps no documents.
            self._dataset.c.matrix.row_count = 0
        self._dataset.apply(draft)


@dataclass(eq=False)
class PLSA(Estimator):
    """Topics by probabilistic latent semantic analysis of strings, or of documents x terms counts.

    n_components      topics
    max_iter          the most passes
    tol               stop when a pass gains less, in nats a token; 0 runs exactly max_iter passes
    doc_topic_prior   pseudo-count on each topic of a document
    topic_word_prior  pseudo-count on each term of a topic
    accelerate        guarded momentum; textbook EM is False, with both priors 0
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
        """Fits the topics afresh, or from those of `start`, whose terms text may add to."""
        self._fit(X, start)
        return self

    def fit_transform(self, X: Documents, y: object = None, *, start: "PLSA | None" = None) -> Any:
        """Fits, and returns P(topic | document) as documents x topics."""
        model, places = self._fit(X, start)
        mixtures = model.factors(USERS)
        return self._output(mixtures.copy() if places is None else mixtures[np.argsort(places)], X)

    def partial_fit(self, X: Documents, y: object = None) -> "PLSA":
        """Learns from one more batch of a stream, and keeps nothing of its documents.

        With text, the batch's new words join the terms.
        """
        with exclusive(self):
            model = self._model
            source = self._source(X, model)
            batch = source.counts
            # The job is out of reach while it changes, so a forked child never has half an update.
            job: Job | None = self.__dict__.pop("_stream", None)
            has_grown = model is not None and batch.shape[1] != model.c.items.count
            try:
                active = (None if has_grown else job) or self._begin(source)
                call(lib.lorank_plsa_stream, active.c, batch.c, active.workspace.c, active.progress)
                draft = Model.view(active)
                draft.c.users.count = 0
                source.name(draft)
                self._model, job = draft.freeze(), active
            finally:
                self._stream: Job | None = job
            for name in _OF_A_WHOLE_FIT:
                self.__dict__.pop(name, None)
        return self

    def transform(self, X: Documents) -> Any:
        """P(topic | document) for new documents. Terms that training never saw are ignored."""
        model = self._fitted
        return self._output(self._infer(model, _counts(X, model)), X)

    def count(self, X: Documents) -> Sparse:
        """Documents x terms: how often each string has each of the model's terms."""
        counts = _counts(X, self._fitted)
        return counts.with_values(counts.values)

    def perplexity(self, X: Documents, observed: "Documents | None" = None) -> float:
        """Of X, with mixtures inferred from `observed`, a part of the same documents, or from X."""
        model = self._fitted
        counts = _counts(X, model)
        mixtures = self._infer(model, counts if observed is None else _counts(observed, model))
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
            state.get("_coherences") if X is None else coherences_of(model, _counts(X, model))
        )
        return topics_of(model, count, coherences, state.get("_places"))

    def top_terms(self, count: int = 10) -> tuple[Rows, Floats]:
        """Each topic's likeliest terms and their probabilities, as topics x count."""
        model = self._fitted
        terms = Lists(model, min(count, model.c.items.count))
        call(lib.lorank_model_terms, model.c, terms.c)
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

    def _source(self, X: Any, start: Model | None) -> _FromCounts | _FromText:
        strings = strings_of(X)
        return _FromCounts(X, start) if strings is None else _FromText(strings, start, self)

    def _fit(self, X: Documents, start: "PLSA | None") -> tuple[Model, Rows | None]:
        with exclusive(self):
            source = self._source(X, None if start is None else start._fitted)
            counts = source.counts
            if 0 in counts.shape:
                raise ValueError(f"X has shape {counts.shape}, so there is nothing to fit")
            job = self._begin(source)
            job.finish()
            draft = Model.view(job)
            source.name(draft)
            model = draft.freeze()
            fit = self._score(model, counts, ffi.NULL)
            coherences = coherences_of(model, counts)
            self.__dict__.update(
                _stream=None, _model=model, _coherences=coherences, _places=source.places
            )
            self.n_iter_: int = job.progress.pass_count
            self.log_likelihood_: float = fit.log_likelihood
            self.excess_information_: float = fit.excess_information
            self.explained_information_: float = fit.explained
        return model, source.places

    def _infer(self, model: Model, counts: Matrix) -> Floats:
        return model.vectors(lib.lorank_model_infer, counts, self.n_jobs)

    def _begin(self, source: _FromCounts | _FromText) -> Job:
        return Job("plsa", self._options(), source.counts.c, self.n_jobs, source.start)

    def _score(self, model: Model, counts: Matrix, mixtures: CData) -> CData:
        fit = ffi.new("lorank_fit*")
        Workspace(self.n_jobs).call(lib.lorank_model_score, model.c, counts.c, mixtures, fit)
        return fit

    def __getstate__(self) -> dict[str, Any]:
        # A stream's state is for this process. A copy streams on from the topics.
        return {**super().__getstate__(), "_stream": None}

    # The rest is scikit-learn's protocol.

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        model = self._fitted
        if input_features is not None:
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
