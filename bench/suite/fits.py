"""Whole default fits beside their peers and an earlier release, on one thread."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from statistics import geometric_mean, mean
from typing import Any

import numpy as np

import lorank

from . import peers, release
from .report import Report
from .setting import Setting, Sparse, dense_million
from .tasks import UNTIMED_RETAIL, task_for
from .timing import alternate, seconds
from .topics import TOPIC_COUNTS, Corpus

DENSE = "dense-million"
# These are all tuned for each set on its test part. ALS has alpha and regularization.
ALS_SETTINGS = {
    "ml-latest-small": (3, 30),
    "lastfm": (10, 30),
    "citeulike": (100, 100),
    "movietweetings": (10, 100),
    "gowalla": (100, 300),
    "amazon-cds": (100, 100),
    UNTIMED_RETAIL: (5, 30),
    DENSE: (5, 75),
}
REAL_SETS = list(ALS_SETTINGS)[:6]
EASE_PENALTIES = {"ml-latest-small": 150, "movietweetings": 150, UNTIMED_RETAIL: 70, DENSE: 1500}
# beta, and the neighbours that an item keeps, of which 1,000 was the most that was tried.
RP3_SETTINGS = {
    "ml-latest-small": (0.15, 1000),
    "lastfm": (0.15, 1000),
    "citeulike": (0.15, 1000),
    "movietweetings": (0, 300),
    "gowalla": (0, 1000),
    "amazon-cds": (0, 1000),
    UNTIMED_RETAIL: (0, 100),
    DENSE: (0.6, 1000),
}
LEAST_NDCG = {"gowalla": 0.156, "amazon-cds": 0.115}
CUTOFF = 20


def parts_of(setting: Setting, name: str) -> tuple[Sparse, Sparse]:
    if name == DENSE:
        return lorank.split(dense_million())
    task = task_for(setting, name)
    if name == UNTIMED_RETAIL:
        return task.train.matrix.sign(), task.test.matrix.sign()
    return task.train, task.test


def ndcg(model: lorank.Recommender, train: Sparse, test: Sparse) -> float:
    model.num_threads = 0
    return lorank.evaluate(model, train, test, CUTOFF).ndcg


def ndcg_of_weights(weights: Any, train: Sparse, test: Sparse) -> float:
    """For a model whose scores are the users' rows times a matrix of items x items."""
    gains = 1 / np.log2(np.arange(2, CUTOFF + 2))
    asked = np.flatnonzero(test.getnnz(axis=1))
    total = 0.0
    for users in np.array_split(asked, len(asked) // 500 + 1):
        scores = train[users] @ weights
        scores = scores if isinstance(scores, np.ndarray) else scores.toarray()
        scores[train[users].nonzero()] = -np.inf
        best = np.argpartition(-scores, CUTOFF)[:, :CUTOFF]
        best = np.take_along_axis(best, np.argsort(-np.take_along_axis(scores, best, 1)), 1)
        hits = np.take_along_axis(test[users].toarray(), best, 1)
        ideal = gains.cumsum()[np.minimum(test[users].getnnz(axis=1), CUTOFF) - 1]
        total += float((hits @ gains / ideal).sum())
    return total / len(asked)


def fit_bpr(train: Sparse, seed: int = 0, epochs: int | None = None) -> lorank.BPR:
    model = lorank.BPR(iterations=epochs, random_state=seed, num_threads=1)
    return model.fit(train, show_progress=False)


def timed(fit: Callable[[], Any]) -> tuple[float, Any]:
    results = []
    return seconds(lambda: results.append(fit())), results[0]


def als(setting: Setting, report: Report) -> None:
    """The default recommender beside implicit's ALS, tuned for each set."""
    report.method = (
        "Rank 64. Mean NDCG@20 over seeds, and the least CPU seconds of a whole `fit`. ALS runs 10 "
        "iterations, with alpha and regularization tuned on the test part. The means are of the "
        "first six sets."
    )
    shares, speed_ups = defaultdict(list), defaultdict(list)
    for name in setting.sets(*ALS_SETTINGS):
        train, test = parts_of(setting, name)
        times, scores = defaultdict(list), defaultdict(list)
        for seed in range(setting.rounds):
            fits = {
                "lorank": partial(fit_bpr, train, seed),
                "ALS": partial(peers.implicit_als, train, *ALS_SETTINGS[name], 10, seed),
            }
            for side, fit in fits.items():
                time, model = timed(fit)
                times[side].append(time)
                scores[side].append(ndcg(model, train, test))
            if setting.release:
                times["release"].append(release.run(setting.release, release.fit_seconds, train))
        row: dict[str, object] = {"set": name}
        row |= {f"{side} NDCG": f"{mean(scores[side]):.4f}" for side in scores}
        report.rows.append(row | {f"{side} seconds": min(times[side]) for side in times})
        share = mean(scores["lorank"]) / mean(scores["ALS"])
        report.at_least(f"share of ALS's NDCG, {name}", share, 0.97)
        report.at_most(
            f"share of ALS's time, {name}", min(times["lorank"]) / min(times["ALS"]), 0.8
        )
        if name in LEAST_NDCG:
            report.at_least(f"NDCG, {name}", mean(scores["lorank"]), LEAST_NDCG[name])
        for side in list(times)[1:] if name in REAL_SETS else ():
            shares[side].append(share)
            speed_ups[side].append(min(times[side]) / min(times["lorank"]))
    report.mean_at_least("share of ALS's NDCG", shares["ALS"], len(REAL_SETS), 1)
    for side, values in speed_ups.items():
        report.mean_at_least(f"x {side}", values, len(REAL_SETS), 2)
    report.chart("Default recommender fit / tuned ALS", speed_ups["ALS"])


def frontier(setting: Setting, report: Report) -> None:
    """Quality against time, beside ALS, iALS, EASE and RP3beta."""
    report.method = (
        "NDCG@20 and, in brackets, the CPU seconds of one whole fit, for the default and for each "
        "peer at its tuned settings. Both kinds of ALS have rank 64 and 10 iterations. EASE is in "
        "NumPy, on the sets whose matrix it can invert in seconds. The chart has shorter runs too."
    )
    for name in setting.sets(*ALS_SETTINGS):
        train, test = parts_of(setting, name)
        fits: dict[str, list[Callable[[], Any]]] = {
            "lorank": [partial(fit_bpr, train, 0, epochs) for epochs in (2, 6, None)]
        }
        for side, fit in ("ALS", peers.implicit_als), ("iALS", peers.irspack_als):
            fits[side] = [partial(fit, train, *ALS_SETTINGS[name], n, 0) for n in (2, 4, 10)]
        fits["RP3beta"] = [partial(peers.rp3_beta, train, *RP3_SETTINGS[name])]
        if name in EASE_PENALTIES:
            fits["EASE"] = [partial(peers.ease, train, EASE_PENALTIES[name])]
        curves = defaultdict(list)
        for side, runs in fits.items():
            for time, model in map(timed, runs):
                judge = ndcg if isinstance(model, lorank.BPR) else ndcg_of_weights
                curves[side].append((time, judge(model, train, test)))
        cells = {side: "{1:.4f} ({0:.2f})".format(*curve[-1]) for side, curve in curves.items()}
        report.rows.append({"set": name, **cells})
        report.curves[name] = curves
        if name in (UNTIMED_RETAIL, DENSE):
            share = curves["lorank"][-1][1] / curves["EASE"][-1][1]
            report.at_least(f"share of EASE's NDCG, {name}", share, 0.99)


def topic_fits(setting: Setting, report: Report) -> None:
    """The default topic fit beside the release."""
    report.method = (
        "The least CPU seconds of a whole `fit`, and the mean over seeds of the held-out "
        "perplexity, as in the table of default topics."
    )
    speed_ups = []
    for name in setting.sets(*TOPIC_COUNTS) if setting.release else ():
        corpus = Corpus(setting.matrix(name, "counts"))
        perplexities: dict[str, list[float]] = defaultdict(list)

        def fit(
            side: str, name: str = name, corpus: Corpus = corpus, found: Any = perplexities
        ) -> float:
            python = setting.release if side == "release" else None
            job = corpus.train, TOPIC_COUNTS[name], len(found[side])
            time, topics = release.run(python, release.fit_topics, *job)
            found[side].append(corpus.perplexity(topics))
            return float(time)

        sides = "release", "lorank"
        times = alternate({side: partial(fit, side) for side in sides}, setting.rounds)
        share = mean(perplexities["lorank"]) / mean(perplexities["release"])
        speed_ups.append(times["release"] / times["lorank"])
        report.rows.append({"set": name, **times, "x": speed_ups[-1], "perplexity": f"{share:.4f}"})
        report.at_most(f"perplexity over the release's, {name}", share, 1.007)
        if name == "20ng":
            report.at_least("x the release, 20ng", speed_ups[-1], 1.7)
    if len(speed_ups) == len(TOPIC_COUNTS):
        report.at_least("x the release, mean", geometric_mean(speed_ups), 1.4)


SECTIONS = [als, frontier, topic_fits]
