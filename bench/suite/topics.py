"""How well the default topics predict and read, beside term frequencies and tomotopy's LDA."""

from functools import partial
from itertools import product
from statistics import mean, median
from typing import Any

import numpy as np

import lorank

from .report import Report
from .setting import Setting, Sparse
from .timing import seconds

TOPIC_COUNTS = {"sentences": 20, "ap": 32, "kos": 32, "sotu": 32, "classic3": 3, "20ng": 20}
MOST_PERPLEXITY = {"sentences": 0.76}  # Any other need only beat the term frequencies.
LEAST_NPMI = {"sentences": 0.12, "ap": 0.225}
TOP_TERMS = 10


class Corpus:
    """Every tenth document is held out, and cut into a half to fold in and a half to score."""

    def __init__(self, counts: Sparse) -> None:
        self.is_held = np.arange(counts.shape[0]) % 10 == 0
        known = np.unique(counts[~self.is_held].indices)
        self.train: Sparse = counts[~self.is_held][:, known]
        self.observed, self.scored = lorank.split(counts[self.is_held][:, known], 0.5, tokens=True)

    def perplexity(self, topics: Any, prior: float = 0.1) -> float:
        """As a share of the term frequencies'. Every model is folded in alike, by plain EM."""
        rows, terms = self.observed.nonzero()
        mixtures = np.full((self.observed.shape[0], len(topics)), 1 / len(topics))
        ratios = self.observed.astype(np.float64)
        ratios.eliminate_zeros()
        counts, weights = ratios.data.copy(), topics.T[terms]
        for _ in range(50):
            ratios.data = counts / np.einsum("ik,ik->i", mixtures[rows], weights)
            mixtures = mixtures * (ratios @ topics.T) + prior
            mixtures /= mixtures.sum(axis=1, keepdims=True)
        scored = self.scored.tocoo()
        frequencies = np.asarray(self.train.sum(axis=0)).ravel() / self.train.sum()
        probabilities = np.einsum("ik,ik->i", mixtures[scored.row], topics.T[scored.col])
        losses = np.log(frequencies[scored.col] / probabilities)
        return float(np.exp(np.average(losses, weights=scored.data)))

    def npmi(self, term_lists: Any) -> float:
        """Over the pairs in each list, by the training documents that have both."""
        has = self.train.sign().tocsc()
        means = []
        for terms in term_lists:
            shares = (has[:, terms].T @ has[:, terms]).toarray() / has.shape[0]
            pairs = np.triu_indices(len(terms), 1)
            both, chance = shares[pairs], np.outer(shares.diagonal(), shares.diagonal())[pairs]
            with np.errstate(divide="ignore"):
                means.append((np.log(chance) / np.log(both) - 1).mean())
        return float(np.mean(means))


def likeliest(topics: Any) -> Any:
    return np.argsort(-topics, axis=1)[:, :TOP_TERMS]


def topics(setting: Setting, report: Report) -> None:
    """Default topics on held-out documents."""
    from sklearn.metrics import normalized_mutual_info_score as nmi

    report.method = (
        "Every tenth document is held out, folded in on half of its tokens by plain EM, and scored "
        "on the rest. Perplexity is a share of that of the term frequencies alone. NPMI is of the "
        "ten likeliest terms, and of the ten that a summary shows. Means over seeds."
    )
    for name in setting.sets(*TOPIC_COUNTS):
        corpus, results = Corpus(setting.matrix(name, "counts")), []
        has_labels = name in ("classic3", "20ng")
        labels = np.array(setting.labels(name))[~corpus.is_held] if has_labels else None
        for seed in range(setting.rounds):
            model = lorank.PLSA(TOPIC_COUNTS[name], random_state=seed)
            strongest = model.fit_transform(corpus.train).argmax(axis=1)
            shown = [[int(word) for word in topic.words] for topic in model.topics(TOP_TERMS)]
            fitted = model.components_
            npmis = corpus.npmi(likeliest(fitted)), corpus.npmi(shown)
            agreement = 0 if labels is None else nmi(labels, strongest)
            results.append([corpus.perplexity(fitted), *npmis, agreement])
        perplexity, npmi, shown_npmi, agreement = map(float, np.mean(results, axis=0))
        row = {"set": name, "topics": TOPIC_COUNTS[name], "perplexity": perplexity}
        row |= {"NPMI, likeliest": npmi, "NPMI, shown": shown_npmi}
        report.rows.append(row | {"NMI with classes": agreement if has_labels else None})
        report.at_most(f"perplexity, {name}", perplexity, MOST_PERPLEXITY.get(name, 1))
        if name in LEAST_NPMI:
            report.at_least(f"NPMI, {name}", shown_npmi, LEAST_NPMI[name])


def sorted_stream(setting: Setting, report: Report) -> None:
    """A stream whose batches come subject by subject."""
    report.method = (
        "Perplexity as in the table of default topics, after one pass at 16 topics in batches of "
        "128. Means over seeds."
    )
    for name in setting.sets("classic3", "20ng"):
        corpus = Corpus(setting.matrix(name, "counts"))
        by_subject = np.argsort(np.array(setting.labels(name))[~corpus.is_held], kind="stable")
        orders = {"mixed": np.random.default_rng(0).permutation(by_subject), "sorted": by_subject}
        means = {}
        for how, order in orders.items():
            models = [lorank.PLSA(16, random_state=seed) for seed in range(setting.rounds)]
            for model, first in product(models, range(0, len(order), 128)):
                model.partial_fit(corpus.train[order[first : first + 128]])
            means[how] = mean(corpus.perplexity(model.components_) for model in models)
        report.rows.append({"set": name, **means})
        report.at_most(f"sorted / mixed, {name}", means["sorted"] / means["mixed"], 1.25)


class Gibbs:
    """tomotopy's LDA with its default settings, on one thread."""

    def __init__(self, counts: Sparse, topic_count: int, seed: int) -> None:
        import tomotopy

        self._model = tomotopy.LDAModel(k=topic_count, seed=seed)
        for row in counts:
            if row.nnz:
                self._model.add_doc(np.repeat(row.indices, row.data.astype(int)).astype(str))
        self._model.train(0, workers=1)
        self._order = np.argsort([int(word) for word in self._model.used_vocabs])

    def train(self, sweeps: int) -> float:
        return seconds(partial(self._model.train, sweeps, workers=1))

    def topics(self) -> Any:
        rows = [self._model.get_topic_word_dist(topic) for topic in range(self._model.k)]
        return np.array(rows)[:, self._order]


def gibbs(setting: Setting, report: Report) -> None:
    """The default topic fit beside tomotopy's Gibbs sampler."""
    most_sweeps, sweeps_at_once = 1000, 50
    report.method = (
        "CPU seconds on one thread. tomotopy runs until its held-out perplexity is lorank's, or "
        f"for {most_sweeps} sweeps, in which case the ratio is a lower bound. Perplexity and NPMI "
        "are as in the table of default topics, for one seed."
    )
    for name in setting.sets("sentences", "ap", "kos"):
        corpus = Corpus(setting.matrix(name, "counts"))
        ours = lorank.PLSA(TOPIC_COUNTS[name], n_jobs=1)
        time = median(seconds(partial(ours.fit, corpus.train)) for _ in range(setting.rounds))
        target = corpus.perplexity(ours.components_)
        peer, peer_time, sweeps = Gibbs(corpus.train, TOPIC_COUNTS[name], 1), 0.0, 0
        while sweeps == 0 or (sweeps < most_sweeps and corpus.perplexity(peer.topics()) > target):
            peer_time += peer.train(sweeps_at_once)
            sweeps += sweeps_at_once
        row = {"set": name, "seconds": time, "perplexity": target}
        row |= {"NPMI": corpus.npmi(likeliest(ours.components_)), "tomotopy's sweeps": sweeps}
        row |= {"its seconds": peer_time, "its perplexity": corpus.perplexity(peer.topics())}
        report.rows.append(row | {"its NPMI": corpus.npmi(likeliest(peer.topics()))})
        report.at_least(f"x tomotopy, {name}", peer_time / time, 40)


SECTIONS = [topics, sorted_stream]
PEER_SECTIONS = [gibbs]
