"""A topic model's terms: finding them in text, and telling that a matrix's columns are they."""

from typing import Any

from ._log import count_words
from ._matrix import Sparse, is_frame, is_sparse, to_scipy
from ._model import ITEMS, Model

_MOST_NAMES_SHOWN = 5


def strings_of(X: Any) -> list[str] | None:
    """X as a list, if it is documents of text and not a matrix."""
    if isinstance(X, str | bytes):
        raise TypeError("pass a list of documents, not one string")
    if is_sparse(X) or is_frame(X) or not hasattr(X, "__iter__") or getattr(X, "ndim", 1) != 1:
        return None
    documents = list(X)
    if not any(isinstance(document, str) for document in documents):
        return None
    for place, document in enumerate(documents):
        if not isinstance(document, str):
            raise TypeError(f"document {place} is {document!r}, not a string")
    return documents


def counts_in(strings: list[str], model: Model) -> Sparse:
    """A model that was fitted to counts may know its terms by number, and its words as labels."""
    if (labels := model.names(ITEMS, "labels")) is not None:
        draft = model.draft()
        draft.c.users.count = 0
        draft.set_names(ITEMS, "ids", labels)
        model = draft.freeze()
    counts, _memory = count_words(model, strings)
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
