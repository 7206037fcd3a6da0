"""What a ranker trains on and starts from, and the names that its model then takes."""

from typing import Any

import numpy as np
from scipy import sparse

from ._abi import ffi, lib
from ._calls import CData
from ._catalogue import Catalogue
from ._cells import with_tidy_ids
from ._evaluation import check_start
from ._events import Events
from ._graph import item_graph
from ._log import Dataset, id_list
from ._matrix import Matrix, to_scipy
from ._model import ITEMS, USERS, Model, Strings


def _input(matrix: CData, graph: Matrix | None, histories: CData = ffi.NULL) -> CData:
    return ffi.new("lorank_ranker_input*", (matrix, graph.c if graph else ffi.NULL, histories))


class FromEvents:
    """Everything goes by id."""

    def __init__(
        self,
        events: Events,
        alike: Catalogue | Matrix | None,
        start: Model | None,
        add: bool,
        threads: int,
    ) -> None:
        start = start and with_tidy_ids(start)
        options: dict[str, Any] = {"add": True} if add else {}
        graph = alike if isinstance(alike, Matrix) else None
        order = _order_of(graph, events, start) if graph and start else None
        if isinstance(alike, Catalogue):
            options |= _listing(alike, events, start if add else None)
        elif start and order and order != events.item_ids:  # The graph keeps its cold items.
            options["columns"] = id_list(start, ITEMS, lib.LORANK_ALSO)
        if start is None and not options:
            dataset = events._dataset
        else:
            dataset = (events._alone() if add else events)._view(start, **options)
        if dataset.c.matrix.entry_count == 0:
            raise ValueError(f"there is nothing to train on in {events}")
        if start and not add:  # With add, the new model holds the start's events, and so tells.
            check_start(start, events)
        if isinstance(alike, Catalogue):
            features = alike.features(dataset.ids(ITEMS))
            graph = Matrix(item_graph(features, sharp=True, num_threads=threads))
        elif graph and order:
            graph = _moved(graph, order, dataset)
        self._dataset, self._graph, self.start = dataset, graph, dataset.c.start
        self.repeated_count: int = dataset.c.repeated_count
        matrix, histories = map(ffi.addressof, (dataset.c.matrix, dataset.c.histories))
        self.input = _input(matrix, graph, histories)

    def name(self, draft: Model) -> None:
        self._dataset.apply(draft)


def _listing(catalogue: Catalogue, events: Events, added: Model | None) -> dict[str, Any]:
    """The options of a view that has the catalogue's items and labels too."""
    known = (*events.item_ids, *((added and added.names(ITEMS, "ids")) or ()))
    if catalogue.cells.keys().isdisjoint(known):
        raise ValueError(f"the catalogue has none of the events' items, such as {known[:3]}")
    ids, labels = Strings([*catalogue.cells, *events.item_ids]), catalogue.labels
    return {
        "columns": (ids.c, ids.count, lib.LORANK_ALSO),
        "label_count": len(labels),
        "labels": Strings(labels.values()).c,
        "label_ids": Strings(labels).c,
    }


def _order_of(graph: Matrix, events: Events, start: Model) -> tuple[str, ...]:
    """The ids of a graph's rows, which are the events' items or the start's."""
    known = events.item_ids, start.names(ITEMS, "ids") or ()
    orders = {ids for ids in known if graph.shape == (len(ids), len(ids))}
    if len(orders) != 1:
        raise ValueError(
            f"item_graph is {graph.shape[0]} x {graph.shape[1]}, and the events have "
            f"{len(known[0])} items and start {len(known[1])}, so its rows cannot be matched to "
            "ids: pass a catalogue as items="
        )
    return orders.pop()


def _moved(graph: Matrix, ids: tuple[str, ...], dataset: Dataset) -> Matrix:
    column_of = {name: column for column, name in enumerate(dataset.ids(ITEMS))}
    columns = np.array([column_of.get(name, -1) for name in ids])
    edges = graph.with_values(graph.values).tocoo()
    ends = columns[edges.row], columns[edges.col]
    kept = (ends[0] >= 0) & (ends[1] >= 0)
    entries = edges.data[kept], (ends[0][kept], ends[1][kept])
    return Matrix(sparse.csr_matrix(entries, (len(column_of), len(column_of))))


class FromMatrix:
    """Everything goes by position."""

    repeated_count = 0  # With no times, a repeat cannot be told from a new event.

    def __init__(
        self, matrix: Matrix, graph: Matrix | None, start: Model | None, add: bool
    ) -> None:
        if start is not None:
            _check_ids_cover(start, matrix)
            matrix = _joined(start, matrix) if add else matrix
        self._matrix, self._graph, self._first = matrix, graph, start
        self.input, self.start = _input(matrix.c, graph), ffi.NULL if start is None else start.c

    def name(self, draft: Model) -> None:
        draft.set_seen(self._matrix)
        if self._first is not None:
            draft.inherit_names(USERS, self._first)
            draft.inherit_names(ITEMS, self._first)


def _check_ids_cover(start: Model, matrix: Matrix) -> None:
    for side, name, count in (USERS, "user", matrix.shape[0]), (ITEMS, "item", matrix.shape[1]):
        table = start.table(side)
        if table.ids.offsets and count > table.count:
            raise ValueError(
                f"start has ids for {table.count} {name}s, and the matrix has {count}: fit "
                f"lorank.Events, which are matched by id, or set start.{name}_ids = None"
            )


def _joined(start: Model, matrix: Matrix) -> Matrix:
    if not start.c.seen.offsets:
        raise ValueError("add needs a start that holds what its users have")
    if start.c.histories.offsets:
        raise ValueError("start holds events, which a matrix cannot join: add lorank.Events")
    return Matrix(to_scipy(start.c.seen, matrix.shape) + matrix.with_values(matrix.values))
