"""Every feature through C, the command and Python, on one thread."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

import lorank

from .report import Report, figure
from .setting import Setting, Sparse, like_gowalla, long_tailed, tags_for
from .timing import alternate, seconds

CLUSTERS = 10  # These three are the same in jobs.cpp.
CURVE_RANKS = 2, 8
MOST_QUERIES = 1000


class Feature(NamedTuple):
    python: Callable[[], object]
    command: tuple[object, ...] | None
    calls: int = 1  # That `python` makes.


class Case:
    """One input, in the forms that the three interfaces take, and each feature's job on it."""

    def __init__(self, setting: Setting, matrix: Sparse, rank: int, passes: int) -> None:
        self._setting, self._rank, self._passes = setting, rank, passes
        tags = tags_for(matrix)
        self._for_c = setting.for_c("input", matrix), setting.for_c("tags", tags)
        self.features = self._describe(matrix, tags)

    def _describe(self, matrix: Sparse, tags: Sparse) -> dict[str, Feature]:
        """Serving uses the models that "topics" and "bpr" leave, so those come first."""
        setting, rank, passes = self._setting, self._rank, self._passes
        users = np.arange(min(MOST_QUERIES, matrix.shape[0]))
        first = matrix[users]
        rows = [first[user] for user in users[:100]]
        test: Any = first.copy()
        test.indices = (test.indices + 1) % matrix.shape[1]
        test.resize(matrix.shape)
        named = {"input": matrix, "tags": tags, "first": first, "test": test}
        file = {name: setting.for_command(name, part) for name, part in named.items()}
        topics_file, model, spare = (
            setting.scratch / name for name in ("topics", "model", "spare")
        )

        fitting: dict[str, Any] = {"max_iter": passes, "tol": 0, "n_jobs": 1}
        plsa = lorank.PLSA(rank, **fitting)
        bpr, other = (lorank.BPR(rank, iterations=passes, num_threads=1) for _ in range(2))
        climf = lorank.CLiMF(rank, iterations=passes, num_threads=1)
        fit = partial(other.fit, matrix, show_progress=False)
        topics = file["input"], "--passes", passes, "--tolerance", 0
        train = "train", file["input"], "--rank", rank, "--epochs", passes, "-o"
        history = ",".join(str(item + 1) for item in max(rows[:9], key=lambda row: row.nnz).indices)
        return {
            "topics": Feature(
                lambda: plsa.fit(matrix), ("topics", *topics, "-k", rank, "-o", topics_file)
            ),
            "bpr": Feature(lambda: bpr.fit(matrix, show_progress=False), (*train, model)),
            "climf": Feature(
                lambda: climf.fit(matrix, show_progress=False), (*train, spare, "--loss", "climf")
            ),
            "bpr-features": Feature(
                lambda: fit(lorank.item_graph(tags, num_threads=1)),
                (*train, spare, "--features", file["tags"]),
            ),
            "bpr-coclusters": Feature(
                lambda: fit(lorank.cocluster_graph(matrix, CLUSTERS, num_threads=1)),
                (*train, spare, "--coclusters", CLUSTERS),
            ),
            "cocluster": Feature(
                lambda: lorank.cocluster(matrix, CLUSTERS, num_threads=1),
                ("cocluster", file["input"], "--clusters", CLUSTERS),
            ),
            "information": Feature(
                lambda: lorank.information_curve(matrix, CURVE_RANKS, **fitting),
                ("information", *topics, "--ranks", ",".join(map(str, CURVE_RANKS))),
            ),
            "stream": Feature(lambda: lorank.PLSA(rank, n_jobs=1).partial_fit(first), None),
            "infer": Feature(lambda: plsa.transform(first), ("infer", topics_file, file["first"])),
            "evaluate": Feature(
                lambda: lorank.evaluate(bpr, matrix, test),
                ("evaluate", model, file["input"], file["test"]),
            ),
            "recommend-batch": Feature(lambda: bpr.recommend(users, first), None),
            "recommend": Feature(
                lambda: [bpr.recommend(user, row) for user, row in enumerate(rows)],
                ("recommend", model, "--user", 1),
                len(rows),
            ),
            "fold-in": Feature(
                lambda: [bpr.recommend(0, row, recalculate_user=True) for row in rows],
                ("recommend", model, "--items", history),
                len(rows),
            ),
            "similar": Feature(
                lambda: [bpr.similar_items(item) for item in range(len(rows))],
                ("similar", model, matrix.indices[0] + 1),
                len(rows),
            ),
            "click": Feature(
                lambda: list(map(lorank.Profile(bpr).like, range(len(rows)))), None, len(rows)
            ),
            "export": Feature(
                lambda: bpr.save(spare, int8=True), ("export", model, "-o", spare, "--int8")
            ),
        }

    def through_c(self, *names: str) -> list[float]:
        timings = self._setting.through_c(*self._for_c, self._rank, self._passes, *names)
        return [timing.seconds for timing in timings]

    def through_command(self, name: str) -> float | None:
        arguments = self.features[name].command
        return None if arguments is None else self._setting.through_command(*arguments)[0]

    def through_python(self, name: str) -> float:
        feature = self.features[name]
        return seconds(feature.python) / feature.calls


def time_every_feature(case: Case, report: Report, heading: str) -> None:
    report.method = (
        "Milliseconds through C / the command / Python, from one run each. The command's are the "
        "wall-clock time of its "
        "whole process, saving included, less the reading of data files. Training runs for the "
        f"passes shown. stream, infer, evaluate and recommend-batch take up to {MOST_QUERIES:,} "
        "rows; recommend, fold-in, similar and click are one call."
    )
    report.rows = report.rows or [{"feature": name} for name in case.features]
    for row, name, c in zip(
        report.rows, case.features, case.through_c(*case.features), strict=True
    ):
        times = c, case.through_command(name), case.through_python(name)
        row[heading] = " / ".join(figure(value and 1e3 * value) for value in times)


def features(setting: Setting, report: Report) -> None:
    """Every feature on tiny and real inputs, and at odd ranks."""
    inputs = [("tiny", 8), ("lastfm", 10), ("lastfm", 50), ("lastfm", 100), ("gowalla", 64)]
    for name, rank in inputs:
        if setting.sets(name):
            matrix = long_tailed(20, 30, 150) if name == "tiny" else setting.matrix(name, "train")
            heading = f"{name}, rank {rank}, 2 passes"
            time_every_feature(Case(setting, matrix, rank, 2), report, heading)


def features_large(setting: Setting, report: Report) -> None:
    """Every feature on a generated set of ten times gowalla's size."""
    if setting.sets("gowalla"):
        time_every_feature(Case(setting, like_gowalla(10), 16, 1), report, "rank 16, 1 pass")


def overhead(setting: Setting, report: Report) -> None:
    """What the command and Python add to a fit."""
    report.method = (
        "Seconds at rank 64. C is measure, init and steps alone. The command is its whole process, "
        "with saving the model, less reading the file. Python is the whole of `fit`."
    )
    for name, part, feature, passes in (
        ("20ng", "counts", "topics", 50),
        ("gowalla", "train", "bpr", 15),
    ):
        if not setting.sets(name):
            continue
        case = Case(setting, setting.matrix(name, part), 64, passes)
        timers: dict[str, Any] = {
            "C": partial(lambda run, job: run(job)[0], case.through_c, feature),
            "command": partial(case.through_command, feature),
            "Python": partial(case.through_python, feature),
        }
        times = alternate(timers, setting.rounds)
        report.rows.append({"set": name, "job": f"{feature}, {passes} passes", **times})
        for interface in "command", "Python":
            report.at_most(f"{interface} / C, {name}", times[interface] / times["C"], 1.1)


SECTIONS = [overhead, features, features_large]
