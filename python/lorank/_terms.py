"""A topic model's terms: finding them in text, and telling that a matrix's columns are they."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ._abi import lib
from ._log import count_words
from ._matrix import Sparse, is_frame, is_sparse, to_scipy
from ._model import ITEMS, Model

_MOST_NAMES_SHOWN = 5


class Segmented(list[str]):
    """Documents that came as lists of tokens, with a space after each token."""


def strings_of(X: Any) -> list[str] | None:
    """X as a list, if it is documents of text and not a matrix."""
    if isinstance(X, str | bytes):
        raise TypeError("pass a list of documents, not one string")
    if isinstance(X, Segmented):
        return X
    if is_frame(X) and len(X.columns) == 1:
        X = X[next(iter(X.columns))]
    elif isinstance(X, np.ndarray) and X.dtype.kind in "OU" and X.shape[1:] == (1,):
        X = X[:, 0]
    if is_frame(X):
        _check_no_text(X)
    if is_sparse(X) or is_frame(X) or not hasattr(X, "__iter__") or getattr(X, "ndim", 1) != 1:
        return None
    documents = list(X)
    if not documents or any(isinstance(document, str) for document in documents):
        for place, document in enumerate(documents):
            if not isinstance(document, str):
                raise TypeError(f"document {place} is {document!r}, not a string")
        return documents
    return _joined(documents) if any(map(_has_words, documents)) else None


def _has_words(cells: Any) -> bool:
    """Rows of digits alone are a matrix that has not been parsed."""
    if not isinstance(cells, Iterable) or not isinstance(next(iter(cells), None), str):
        return False
    return any(character.isalpha() for cell in cells for character in str(cell))


def _check_no_text(frame: Any) -> None:
    first = frame.head(1).to_numpy() if hasattr(frame, "head") else ()
    for row in first:
        for name, cell in zip(frame.columns, row, strict=True):
            if isinstance(cell, str):
                raise TypeError(f"column {name!r} has text: pass the one column of the documents")


def _joined(documents: list[Any]) -> Segmented:
    """A token such as "new york" stays one, as new_york."""
    texts = Segmented()
    for place, tokens in enumerate(documents):
        if not isinstance(tokens, Iterable) or not all(isinstance(one, str) for one in tokens):
            raise TypeError(f"document {place} is {tokens!r}, not a list of strings")
        texts.append(" ".join("_".join(token.split()) for token in tokens))
    return texts


def by_words(model: Model) -> Model:
    """The model with its words as its ids, which are what text is matched to.

    Labels are only shown, but for a model of counts whose terms are numbered, and so have no other
    name that a text could have.
    """
    labels = model.names(ITEMS, "labels")
    if labels is None or model.c.tokens == lib.LORANK_SPACES:
        return model
    if not all(name.isdecimal() for name in model.names(ITEMS, "ids") or () if name):
        return model
    draft = model.draft()
    draft.c.users.count = 0
    draft.set_names(ITEMS, "ids", labels)
    draft.set_names(ITEMS, "labels", None)
    return draft.freeze()


def counts_in(strings: list[str], model: Model) -> Sparse:
    counts, _memory = count_words(by_words(model), strings)
    return to_scipy(counts)


def terms_of(X: Any) -> tuple[str, ...] | None:
    """The names of a DataFrame's columns, unless those are just 0, 1, 2 and so on."""
    if not is_frame(X) or list(X.columns) == list(range(len(X.columns))):
        return None
    return tuple(map(str, X.columns))


def check_terms(terms: tuple[str, ...] | None, model: Model) -> None:
    """Refuses names that are not the model's, in scikit-learn's words, which its checks expect."""
    if terms is None:
        return
    known = model.names(ITEMS, "ids")
    if known is None:  # Its terms go by number, so only those numbers can be told to be misplaced.
        known = tuple(map(str, range(model.c.items.count)))
        if set(terms) != set(known):
            return
    # An items-only image has no id for a term of one document.
    if len(terms) == len(known) and all(
        old in (new, "") for old, new in zip(known, terms, strict=True)
    ):
        return
    unseen = _listed("unseen at fit time", set(terms) - set(known))
    missing = _listed("seen at fit time, yet now missing", set(known) - set(terms))
    raise ValueError(
        "The feature names should match those that were passed during fit.\n"
        + (unseen + missing or "Feature names must be in the same order as they were in fit.\n")
    )


def _listed(kind: str, names: set[str]) -> str:
    shown = sorted(names)[:_MOST_NAMES_SHOWN] + ["..."] * (len(names) > _MOST_NAMES_SHOWN)
    return f"Feature names {kind}:\n" + "".join(f"- {name}\n" for name in shown) if names else ""
