"""A table that describes items by id: their labels, and what makes them alike."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from ._abi import lib
from ._calls import Floats
from ._cells import spell, text_of, tidy, with_tidy_ids
from ._graph import item_graph
from ._log import Log
from ._matrix import Matrix, MatrixLike, to_scipy
from ._model import ITEMS, Model, Strings
from ._table import Column, Table
from ._update import retired, updated

_LABELS = lib.LORANK_LABEL_COLUMN, lib.LORANK_ITEM_COLUMN, lib.LORANK_TEXT_COLUMN
_NOT_OF_ITEMS = lib.LORANK_UNNAMED_COLUMN, lib.LORANK_USER_COLUMN, lib.LORANK_TIME_COLUMN


class Catalogue:
    """Each item has either `cells`, which the library reads, or a row of `numbers`."""

    def __init__(self, frame: Any) -> None:
        table = Table(frame)
        ids = tidy(list(_ids_of(table).cells))
        if "" in ids:
            raise ValueError(f"row {ids.index('')} of the catalogue has no id")
        names = [name for role in _LABELS for name in table.named(role)]
        label = next((name for name in names if not table.free[name].names_id), None)
        self.labels: dict[str, str] = {}
        if label is not None:  # Of several for one item, the same one wins in any order.
            pairs = zip(ids, map(text_of, table.column(label).cells), strict=True)
            self.labels = {name: text for name, text in sorted(pairs) if text}
        left_out = table.named(*_NOT_OF_ITEMS)
        if label is not None and table.free[label].role != lib.LORANK_TEXT_COLUMN:
            left_out.append(label)
        columns = [table.column(name) for name in table.free if name not in left_out]
        if not columns and label is None:
            raise ValueError(f"the catalogue has no labels, tags, text or numbers in {table.names}")
        if any(len(column.cells) != len(ids) for column in columns):
            raise ValueError("the columns differ in length")
        self.cells: dict[str, list[str]] = {name: [] for name in ids}
        self.numbers: dict[str, Floats] = {}
        if (numbers := _numbers(columns)) is not None:
            self.numbers = dict(zip(ids, numbers, strict=True))
            if len(self.numbers) < len(ids):
                raise ValueError("the catalogue has two rows of numbers for one item")
            return
        for column in columns or [table.column(label)]:
            for name, cell in zip(ids, column.cells.tolist(), strict=True):
                self.cells[name].append(f"{column.name}\t{_text(cell)}")

    def with_rows_of(self, later: "Catalogue | None") -> "Catalogue":
        """Those take the place of this one's for the same ids, or of all if their form differs."""
        if later is None or later._width != self._width:
            return later or self
        both = copy.copy(later)
        both.cells, both.numbers = self.cells | later.cells, self.numbers | later.numbers
        return both

    @property
    def _width(self) -> int:
        return len(next(iter(self.numbers.values()), ()))

    def features(self, ids: Sequence[str], labels: Sequence[str] = ()) -> MatrixLike:
        """A row for each id. One that the catalogue lacks is known by its label, if it has one."""
        if self.numbers:
            nothing = np.zeros(self._width, np.float32)
            return np.array([self.numbers.get(name, nothing) for name in ids])
        log = Log(tokens=lib.LORANK_PROSE, flags=lib.LORANK_CATALOGUE)
        known = dict(zip(ids, labels, strict=False))
        for name in ids:
            for text in self.cells.get(name) or [f"label\t{known.get(name, '')}"]:
                log.add_text(name, text)
        rows = Strings(ids)
        return to_scipy(log.view(rows=(rows.c, len(ids), lib.LORANK_ONLY)).c.matrix)


def _ids_of(table: Table) -> Column:
    """By the name of their column, or else pandas' index, or else the one column of ids."""
    if found := table.find("item", "items") or table.index():
        return found
    keys = table.named(lib.LORANK_ID_COLUMN, lib.LORANK_DOCUMENT_COLUMN)
    if len(keys) == 1 and (found := table.take(keys[0], "items")):
        return found
    raise ValueError(f'the catalogue has no clear ids in {table.names[:20]}: name them "item"')


def _numbers(columns: list[Column]) -> Floats | None:
    """Where each item has several numbers and nothing else, as in an embedding, but not flags."""
    if not columns or any(column.role == lib.LORANK_FEATURE_COLUMN for column in columns):
        return None
    if len(columns) == 1 and len(cells := columns[0].cells) and np.ndim(cells[0]) == 1:
        is_vector = np.asarray(cells[0]).dtype.kind == "f" and len(cells[0]) > 1
        return np.array(list(cells), np.float32) if is_vector else None
    if len(columns) < 2 or not all(map(_may_be_a_dimension, columns)):
        return None
    numbers = np.array([column.cells for column in columns], np.float32).T
    numbers[np.isnan(numbers)] = 0
    return None if np.isin(numbers, (0, 1)).all() else numbers


def _may_be_a_dimension(column: Column) -> bool:
    """A cosine would take a dear, heavy item for a cheap, light one, so a price is none."""
    return column.cells.dtype.kind in "biuf" and column.role == lib.LORANK_UNKNOWN_COLUMN


def _text(cell: Any) -> str:
    if isinstance(cell, list | tuple | set | frozenset | np.ndarray):
        return "|".join(map(_text, cell))
    is_whole = isinstance(cell, float) and abs(cell) < 2**53  # A gap makes floats of codes.
    return spell(cell) if is_whole else text_of(cell)


def with_items(model: Model, catalogue: Catalogue, threads: int) -> Model:
    """`model` with the catalogue's labels, and with a vector for each of its items."""
    model = with_tidy_ids(model)
    if (old := model.names(ITEMS, "ids")) is None:
        raise ValueError("the model has no ids to match: set item_ids")
    unknown = Strings(catalogue.cells.keys() - set(old))
    new = Log().view(columns=(unknown.c, unknown.count, lib.LORANK_ALSO)).ids(ITEMS)  # In order.
    ids, labels = [*old, *new], model.names(ITEMS, "labels") or ("",) * len(old)
    has_vector = model.factors(ITEMS).any(axis=1)
    is_cold = np.pad(~has_vector & ~retired(model), (0, len(new)), constant_values=True)
    cold = np.flatnonzero(is_cold & [name in catalogue.cells for name in ids])
    if len(cold):
        warm = np.flatnonzero(has_vector)
        features: Any = catalogue.features(ids, labels)
        found = item_graph(
            features[warm], newcomers=features[cold], sharp=True, num_threads=threads
        )
        if new and found.nnz == 0:
            raise ValueError(
                "the new items have nothing in common with what is known of the model's: pass a "
                "catalogue that describes those too"
            )
        arrays = found.data, warm[found.indices], found.indptr
        neighbours = Matrix(sparse.csr_matrix(arrays, (len(cold), len(old))))
        vectors = model.vectors(lib.lorank_model_blend, neighbours, threads, ITEMS)
        model = updated(model, ITEMS, cold, vectors, None, new)
    if not catalogue.labels:
        return model
    known = dict(zip(old, labels, strict=True)) | catalogue.labels
    draft = model.draft()
    draft.set_names(ITEMS, "labels", [known.get(name, "") for name in ids])
    return draft.freeze()
