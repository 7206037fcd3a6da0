"""What a PLSA is fitted to and starts from, and the names that its model then takes."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from ._abi import ffi, lib
from ._calls import CData, copy_out
from ._log import Dataset, Log, id_list
from ._matrix import Matrix, to_scipy
from ._model import ITEMS, USERS, Model, decode, encode
from ._terms import Segmented, by_words, check_terms, counts_in, strings_of, terms_of

if TYPE_CHECKING:
    from ._plsa import PLSA

_TOKENS = {"words": lib.LORANK_PROSE, "spaces": lib.LORANK_SPACES}
_SAMPLE = 256  # Documents that are enough to show which words most have.
_FAMILIAR_WORDS = {
    "is negative": "Negative values in data",
    "not complex": "Complex data not supported",
    "has 2 dimensions": "Reshape your data",
}


@contextmanager
def in_scikit_learns_words() -> Iterator[None]:
    """Leads a refusal with the words that scikit-learn's users know it by."""
    try:
        yield
    except ValueError as error:
        for ours, theirs in _FAMILIAR_WORDS.items():
            if ours in str(error) and theirs not in str(error):
                error.args = (f"{theirs}: {error}",)
        raise


@in_scikit_learns_words()
def counts_for(X: Any, model: Model) -> Matrix:
    """Documents in the terms of a model."""
    if (strings := strings_of(X)) is not None:
        return Matrix(counts_in(strings, model))
    check_terms(terms_of(X), model)
    counts, term_count = Matrix(X), model.c.items.count
    if counts.shape[1] != term_count:  # These are scikit-learn's words, which its checks expect.
        raise ValueError(
            f"X has {counts.shape[1]} features, but PLSA is expecting {term_count} features as "
            "input: X is {} x {}, and the model {} x {}".format(
                *counts.shape, model.rank, term_count
            )
        )
    return counts


class FromCounts:
    def __init__(self, X: Any, start: Model | None) -> None:
        self.counts = Matrix(X) if start is None else counts_for(X, start)
        self._terms, self._first = terms_of(X), start and start.draft()
        self.start: CData = ffi.NULL
        if self._first is not None:
            self._first.c.users.count = 0  # Its mixtures may be those of other documents.
            self.start = self._first.c

    def name(self, draft: Model) -> None:
        if self._first is not None:
            draft.inherit_names(ITEMS, self._first)
            for name in "tokens", "stop_words", "keep_english":
                setattr(draft.c, name, getattr(self._first.c, name))
        if not draft.c.items.ids.offsets:
            draft.set_names(ITEMS, "ids", self._terms)


class _Text:
    """Strings in a log, split as the start's were."""

    def __init__(self, strings: list[str], start: Model | None, settings: "PLSA") -> None:
        if settings.tokens not in _TOKENS:
            raise ValueError(f"tokens is 'words' or 'spaces', not {settings.tokens!r}")
        lists = settings.stop_words, settings.more_stop_words
        if any(isinstance(words, str) for words in lists):
            raise TypeError("stop words are a list of words, not one string")
        limits = {
            name: getattr(settings, name) for name in ("min_documents", "max_share", "max_terms")
        }
        if any(limit is not None and not limit > 0 for limit in limits.values()):
            raise ValueError("min_documents, max_share and max_terms must be above 0, or None")
        self._options = {name: limit or 0 for name, limit in limits.items()}
        self._options |= {"by_content": True, "keep_english": settings.stop_words is not None}
        # An empty list is still a line, and so takes the place of a start's.
        given = (words for words in lists if words is not None)
        self._stop_words = "".join("\n".join(words) + "\n" for words in given)
        tokens = _TOKENS["spaces" if isinstance(strings, Segmented) else settings.tokens]
        self._log = Log(tokens=tokens if start is None else start.c.tokens)
        self._log.add_texts(strings)

    def view(self, start: Model | None = None, stop_words: str = "", **options: Any) -> Dataset:
        words = ffi.from_buffer(encode(stop_words or self._stop_words))
        options = self._options | options | {"stop_words": (words, len(words))}
        return self._log.view(start, **options)


class FromText:
    """The documents are fitted in the order of their content, so that no other order matters."""

    def __init__(self, strings: list[str], start: Model | None, settings: "PLSA") -> None:
        self._first = start and by_words(start)
        dataset = self._dataset = _Text(strings, start, settings).view(self._first)
        self.counts, self.start = Matrix(to_scipy(dataset.c.matrix)), dataset.c.start

    def name(self, draft: Model) -> None:
        """Also puts the documents back in the caller's order."""
        self._dataset.apply(draft)
        table = draft.c.users
        places = np.array(self._dataset.ids(USERS), np.int32) - 1
        rows = copy_out(table.rows, table.count * table.stride, np.float32).reshape(table.count, -1)
        table.rows = draft.hold("float", rows[np.argsort(places)])
        draft.set_names(USERS, "ids", range(1, table.count + 1))


def _document_counts(dataset: Dataset, known: int) -> dict[str, int]:
    """For each of the words that follow the known ones."""
    having = to_scipy(dataset.c.matrix).getnnz(axis=0)[known:].tolist()
    return dict(zip(dataset.ids(ITEMS, known), having, strict=True))


@dataclass(frozen=True)
class Waiting:
    """The words that a stream's limits have kept out so far, each with its count of documents."""

    words: Counter[str] = field(default_factory=Counter)
    document_count: int = 0

    @staticmethod
    def after_fit(strings: list[str], model: Model, settings: "PLSA") -> "Waiting":
        """The common words that a fit has pruned, which a sample of its documents shows."""
        sample = strings[:: len(strings) // _SAMPLE + 1]
        dataset = _Text(sample, model, settings).view(min_documents=1, max_share=1, max_terms=0)
        having = _document_counts(dataset, 0)
        common = {word: count for word, count in having.items() if 4 * count > len(sample)}
        pruned = common.keys() - set(model.names(ITEMS, "ids") or ())
        return Waiting(Counter({word: common[word] for word in pruned}), len(sample))

    def with_batch(
        self, having: dict[str, int], document_count: int, term_count: int, settings: "PLSA"
    ) -> "Waiting":
        total, words = self.document_count + document_count, self.words.copy()
        # A view's default for common words, held against all of the batches so far.
        is_large = total >= lib.LORANK_PRUNING_DOCUMENTS and term_count >= lib.LORANK_PRUNING_TERMS
        usual_share = lib.LORANK_PRUNING_PERCENT / 100
        words.update(having)
        for word in having:
            share = settings.max_share or (usual_share if is_large or word in self.words else 1)
            if (settings.min_documents or 1) <= words[word] <= share * total:
                del words[word]
        return Waiting(words, total)


class StreamOfText:
    """A batch, whose new words follow the model's terms. One batch is too little to prune by."""

    def __init__(
        self, strings: list[str], start: Model | None, settings: "PLSA", waiting: Waiting
    ) -> None:
        text, first = _Text(strings, start, settings), start and by_words(start)
        options: dict[str, Any] = {"min_documents": 1, "max_share": 1}
        if first is not None:
            options |= {"add": True, "columns": id_list(first, ITEMS, lib.LORANK_FIRST)}
        dataset = text.view(first, **options)
        having = _document_counts(dataset, first.c.items.count if first else 0)
        term_count = dataset.c.matrix.column_count
        self.waiting = waiting.with_batch(having, len(strings), term_count, settings)
        if kept_out := having.keys() & self.waiting.words.keys():
            own_size = dataset.c.stop_words.size
            words = "\n".join([decode(dataset.c.stop_words), *kept_out])
            dataset = text.view(first, words, keep_english=dataset.c.keep_english, **options)
            dataset.c.stop_words.size = own_size  # The model's list has none that only wait.
        self._dataset, self.counts = dataset, Matrix(to_scipy(dataset.c.matrix))
        self.start: CData = dataset.c.start

    def name(self, draft: Model) -> None:
        self._dataset.c.matrix.row_count = 0  # A stream keeps no documents.
        self._dataset.apply(draft)


Source: TypeAlias = FromCounts | FromText | StreamOfText
