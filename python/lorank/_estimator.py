"""What every kind of model shares: its settings, saving it, and sharing it between threads.

An estimator holds one `Model`, which never changes. A call that reads takes that model once and
needs no lock. A call that writes makes the next model under `exclusive`, and then swaps it in.
"""

import os
import sys
import threading
from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import Field, fields
from typing import Any, ClassVar, TypeVar
from weakref import WeakKeyDictionary

from ._files import PathLike, replace_file
from ._model import Model

Self = TypeVar("Self", bound="Estimator")

# Locks are kept apart from their owners, so that pickles and copies have none. A forked child
# drops them all, as the threads that may hold them do not exist there.
_locks: WeakKeyDictionary[object, AbstractContextManager[Any]] = WeakKeyDictionary()
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_locks.clear)


def exclusive(owner: object) -> AbstractContextManager[Any]:
    """The lock under which one thread at a time changes `owner`."""
    return _locks.setdefault(owner, threading.RLock())


class NotFittedError(ValueError, AttributeError):
    """The model has not been fitted or loaded. This stands in for scikit-learn's error."""


def _not_fitted(message: str) -> Exception:
    try:  # Here and not at the top, as importing scikit-learn takes a second.
        from sklearn import exceptions
    except ImportError:
        return NotFittedError(message)
    error: Exception = exceptions.NotFittedError(message)
    return error


class Estimator:
    """Each kind of model is a dataclass, whose fields are its settings."""

    __dataclass_fields__: ClassVar[dict[str, Field[Any]]]
    _model: Model | None = None
    _sorts_items = False  # Not where the caller has chosen the rows, and may go by them.

    @property
    def _fitted(self) -> Model:
        if (model := self._model) is None:
            raise _not_fitted(f"this {type(self).__name__} has not been fitted yet")
        return model

    def save(
        self, path: PathLike, int8: bool = False, items_only: bool = False, keep_rare: bool = False
    ) -> None:
        """Writes the model for C, the command or `load`. A failed save leaves an old file whole.

        `int8` takes a quarter of the space. `items_only` leaves out the users or documents, and
        whatever comes from one of them alone, unless `keep_rare` is set. It puts a recommender's
        items in the order of their ids, unless it has just been made from a matrix or from factors.
        """
        form = {"int8": int8, "items_only": items_only, "keep_rare": keep_rare}
        replace_file(path, self._fitted.image(**form, sort_items=self._sorts_items).data)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The settings by name, as in scikit-learn."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self: Self, **params: Any) -> Self:
        if unknown := params.keys() - self.get_params().keys():
            raise ValueError(f"{type(self).__name__} has no parameter {', '.join(sorted(unknown))}")
        self.__dict__.update(params)
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return self._model is not None

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__.copy()  # In one step, as another thread may be adding to it.


class StoredNames:
    """An attribute for the ids or labels that a model stores: a string for each row, or None."""

    def __init__(self, side: int, kind: str) -> None:
        self._place = side, kind

    def __get__(self, estimator: Estimator | None, owner: type) -> tuple[str, ...] | None:
        return None if estimator is None else estimator._fitted.names(*self._place)

    def __set__(self, estimator: Estimator, names: Iterable[object] | None) -> None:
        with exclusive(estimator):
            draft = estimator._fitted.draft()
            draft.set_names(*self._place, names)
            estimator._model = draft.freeze()
