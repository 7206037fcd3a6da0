"""What people read a topic model by."""

from dataclasses import dataclass

import numpy as np

from ._abi import ffi, lib
from ._calls import CData, Floats, Workspace, floats, indices, sized
from ._matrix import Matrix, Rows
from ._model import ITEMS, Model

_COHERENT_TERMS = 10  # The library measures coherence on as many.


@dataclass(frozen=True)
class Topic:
    """One topic of a PLSA.

    number         its row in `components_`
    size           its share of the tokens in training
    coherence      the mean NPMI of pairs of its first ten words, from -1 to 1, if it is known
    words          those that are both likely in it and particular to it: labels, ids or numbers
    probabilities  P(word | topic) for each of those
    documents      the training documents that are most about it, by their places from 0; no copies
    """

    number: int
    size: float
    coherence: float | None
    words: list[str]
    probabilities: list[float]
    documents: list[int]


class Lists:
    """A lorank_list for each topic, as `c`."""

    def __init__(self, model: Model, length: int) -> None:
        self.rows: Rows = np.empty((model.rank, length), np.int32)
        self.scores: Floats = np.empty(self.rows.shape, np.float32)
        self.counts: Rows = np.empty(model.rank, np.int32)
        arrays = indices(self.rows), floats(self.scores), indices(self.counts)
        self.c = ffi.new("lorank_list*", (length, *arrays))

    def of(self, topic: int) -> tuple[Rows, Floats]:
        return self.rows[topic, : self.counts[topic]], self.scores[topic, : self.counts[topic]]


def summarise(model: Model, counts: CData, **outputs: CData) -> None:
    summary = sized("lorank_topic_summary", **outputs)
    Workspace(1).call(lib.lorank_model_summarise, model.c, counts, summary)


def coherences_of(model: Model, counts: Matrix) -> Floats:
    coherences, terms = np.empty(model.rank, np.float32), Lists(model, _COHERENT_TERMS)
    summarise(model, counts.c, terms=terms.c, coherences=floats(coherences))
    return coherences


def topics_of(
    model: Model, length: int, coherences: Floats | None, places: Rows | None
) -> list[Topic]:
    """In order of size. Only an old pickle has `places`, which put its documents back in order."""
    sizes = np.empty(model.rank, np.float32)
    terms = Lists(model, min(length, model.c.items.count))
    documents = Lists(model, min(length, model.c.users.count))
    summarise(model, ffi.NULL, sizes=floats(sizes), terms=terms.c, documents=documents.c)
    topics = []
    for topic in np.argsort(-sizes, kind="stable").tolist():
        (rows, probabilities), (own, _) = terms.of(topic), documents.of(topic)
        topics.append(
            Topic(
                topic,
                float(sizes[topic]),
                None if coherences is None else float(coherences[topic]),
                [model.name(ITEMS, "labels", row) or model.id_of(ITEMS, row) for row in rows],
                probabilities.tolist(),
                (own if places is None else places[own]).tolist(),
            )
        )
    return topics
