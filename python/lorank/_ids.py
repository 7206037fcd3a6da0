"""From the caller's ids of items to a model's rows, and back."""

import warnings
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np

from ._cells import spell
from ._matrix import Rows
from ._model import ITEMS, Model

Ids: TypeAlias = Iterable[object] | str | int

_BASKETS = list, tuple, set, frozenset, np.ndarray


def each(ids: Any) -> Iterable[Any]:
    """One id stands for a list of it alone."""
    return [ids] if np.isscalar(ids) else ids


def baskets_of(model: Model, history: Ids, stacklevel: int = 3) -> list[list[int]]:
    """The rows of each basket. An id that the model lacks is skipped, with a warning."""
    baskets: list[list[int]] = []
    unknown = []
    for basket in [history] if isinstance(history, set | frozenset) else each(history):
        baskets.append([])
        for name in basket if isinstance(basket, _BASKETS) else [basket]:
            try:
                baskets[-1].append(model.find(ITEMS, spell(name)))
            except KeyError:
                unknown.append(name)
    if unknown:
        message = f"skipped {len(unknown)} ids that the model lacks, such as {unknown[0]!r}"
        warnings.warn(message, stacklevel=stacklevel)
    return baskets


def rows_of(model: Model, ids: Ids | None) -> list[int] | None:
    """The same as one list."""
    return None if ids is None else [row for rows in baskets_of(model, ids, 4) for row in rows]


def ids_of(model: Model, rows: Rows) -> list[str]:
    """Less the padding of a short list."""
    return [model.id_of(ITEMS, row) for row in rows.tolist() if row >= 0]
