"""lorank beside itself: by threads, rank, size, model and interface."""

import time
from functools import partial
from typing import Any

import numpy as np

import lorank

from .report import Report
from .setting import Setting, Sparse, like_gowalla, long_tailed, tags_for
from .timing import alternate, seconds


def threads(setting: Setting, report: Report) -> None:
    """Two threads beside one."""
    report.method = "Wall-clock seconds of a whole default `fit` from Python at rank 64."

    def fit(name: str, count: int, models: dict[int, Any]) -> None:
        if name == "gowalla":
            ranker = lorank.BPR(64, num_threads=count)
            models[count] = ranker.fit(setting.matrix(name, "train"), show_progress=False)
        else:
            models[count] = lorank.PLSA(64, n_jobs=count).fit(setting.matrix(name, "counts"))

    for name in setting.sets("gowalla", "20ng"):
        models: dict[int, Any] = {}
        fit(name, 5, models)
        timers = {
            n: partial(seconds, partial(fit, name, n, models), time.perf_counter) for n in (1, 2)
        }
        times = alternate(timers, setting.rounds)
        report.rows.append({"set": name, "1 thread": times[1], "2 threads": times[2]})
        report.at_least(f"speed-up, {name}", times[1] / times[2], 1.7)
        for count, model in models.items():
            model.save(setting.scratch / f"{count}.lorank")
        images = {(setting.scratch / f"{count}.lorank").read_bytes() for count in models}
        report.at_most(f"different models from 1, 2 and 5 threads, {name}", len(images), 1)


def simulated_workers(setting: Setting, report: Report) -> None:
    """Default fits on simulated workers."""
    report.method = (
        "Seconds of a whole fit through C at rank 64, from init on. The tasks run one by one, and "
        "each is charged to the worker that would be free first, with the time to wake a thread. "
        "Shared caches are not simulated. The last column has a block for each worker. The large "
        "set is generated, with ten million entries, and is timed once."
    )
    for name, feature, workers, least in (
        ("gowalla", "bpr", 8, 5),
        ("20ng", "topics", 8, 5),
        ("ten-million", "bpr", 32, 16),
        ("ten-million", "topics", 32, 16),
    ):
        if not setting.sets(name):
            continue
        is_large = name == "ten-million"
        part = "train" if feature == "bpr" else "counts"
        matrix = long_tailed(100_000, 50_000, 10**7) if is_large else setting.matrix(name, part)
        path = setting.for_c(name, matrix)

        def run(path: Any = path, feature: str = feature, **options: Any) -> float:
            return setting.through_c(path, path, 64, 0, feature, **options)[0].seconds

        timers: dict[str, Any] = {
            "one block": partial(run, blocks=1),
            "one worker": run,
            "all": partial(run, workers=workers),
            "all, more blocks": partial(run, workers=workers, blocks=workers),
        }
        times = alternate(timers, 1 if is_large else setting.rounds)
        report.rows.append({"set": name, "job": feature, "workers": workers, **times})
        report.at_least(f"speed-up, {feature}, {name}", times["one worker"] / times["all"], least)
        cost = times["one worker"] / times["one block"]
        report.at_most(f"one worker / one block, {feature}, {name}", cost, 1.05)


def odd_ranks(setting: Setting, report: Report) -> None:
    """Odd ranks beside the next multiple of 16."""
    report.method = (
        "Nanoseconds per entry and pass, through C. An odd rank may run the very same code as the "
        "next multiple, so the target of 1 is given 5% for timing noise."
    )
    for name in setting.sets("ap", "citeulike"):
        feature, part = ("topics", "counts") if name == "ap" else ("bpr-textbook", "train")
        matrix = setting.matrix(name, part)
        path = setting.for_c(name, matrix)
        for odd, even in (10, 16), (50, 64), (100, 112):
            timers = {k: partial(setting.pass_seconds, path, k, 10, feature) for k in (odd, even)}
            times = alternate(timers, 2 * setting.rounds + 1)
            costs = {"odd": times[odd] * 1e9 / matrix.nnz, "next": times[even] * 1e9 / matrix.nnz}
            report.rows.append({"set": name, "job": feature, "ranks": f"{odd}, {even}", **costs})
            report.at_most(f"{feature}, rank {odd} / {even}", times[odd] / times[even], 1.05)


def size(setting: Setting, report: Report) -> None:
    """Ten times gowalla's size."""
    report.method = (
        "Nanoseconds per entry and pass, and bytes of state and scratch per entry, through C at "
        "rank 64. The generated set is long-tailed, with ten times the users, items and entries."
    )
    if not setting.sets("gowalla"):
        return
    matrices = {"gowalla": setting.matrix("gowalla", "train"), "ten times": like_gowalla(10)}
    paths = {name: setting.for_c(name, matrix) for name, matrix in matrices.items()}
    for feature, passes in ("topics", 3), ("bpr-textbook", 1), ("bpr", 1):
        memory = {}

        def run(name: str, feature: str = feature, passes: int = passes) -> float:
            timing = setting.through_c(paths[name], paths[name], 64, passes, feature)[0]
            memory[name] = timing.bytes / matrices[name].nnz  # noqa: B023
            return timing.pass_seconds * 1e9 / matrices[name].nnz

        times = alternate({name: partial(run, name) for name in paths}, setting.rounds)
        for name in paths:
            report.rows.append(
                {"job": feature, "set": name, "ns": times[name], "bytes": memory[name]}
            )
        report.at_most(f"{feature}, time per entry", times["ten times"] / times["gowalla"], 2.5)
        report.at_most(f"{feature}, bytes per entry", memory["ten times"] / memory["gowalla"], 1.05)


def fit_default(train: Sparse) -> None:
    lorank.BPR(num_threads=1).fit(train, show_progress=False)


def costs(setting: Setting, report: Report) -> None:
    """What a graph and published CLiMF cost beside BPR."""
    report.method = (
        "CPU seconds on gowalla at rank 64. It has no features, so the graphs compare its items by "
        "their users. The graph's memory is the builder's state and scratch."
    )
    for name in setting.sets("gowalla"):
        train = setting.matrix(name, "train")
        users_of_items = train.T.tocsr()
        epoch = partial(setting.pass_seconds, setting.for_c(name, train), 64, 5)
        clusters = lorank.cocluster(train, 10)
        timers: dict[str, Any] = {
            "textbook BPR epoch": partial(epoch, "bpr-textbook"),
            "published CLiMF epoch": partial(epoch, "climf-published"),
            "graph": partial(seconds, partial(lorank.item_graph, users_of_items, num_threads=1)),
            "co-cluster graph": partial(
                seconds, partial(lorank.cocluster_graph, train, clusters, num_threads=1)
            ),
        }
        times = alternate(timers, setting.rounds)
        times["default BPR fit"] = seconds(partial(fit_default, train))
        report.rows += [{"job": job, "seconds": value} for job, value in times.items()]
        epochs = times["published CLiMF epoch"] / times["textbook BPR epoch"]
        report.at_most("CLiMF epoch / BPR epoch", epochs, 2)
        for graph in "graph", "co-cluster graph":
            report.at_most(f"{graph} / fit", times[graph] / times["default BPR fit"], 1)

        per_item = []
        for items in users_of_items[::4], users_of_items:
            path = setting.for_c("items", items)
            per_item.append(setting.through_c(path, path, 64, 1, "graph")[0].bytes / items.shape[0])
            report.rows.append(
                {"job": f"graph, {items.shape[0]} items", "bytes an item": per_item[-1]}
            )
        report.at_most("bytes an item, all items / a quarter", per_item[1] / per_item[0], 1.05)


def tags(setting: Setting, report: Report) -> None:
    """A graph from tags for a large catalogue."""
    report.method = (
        "CPU seconds on the generated set of ten times gowalla's size. Each item has about five of "
        "a thousand tags, so every tag is cut short by the search limit."
    )
    for _ in setting.sets("gowalla"):
        matrix = like_gowalla(10)
        graph = seconds(partial(lorank.item_graph, tags_for(matrix), num_threads=1))
        fit = seconds(partial(fit_default, matrix))
        report.rows.append({"items": matrix.shape[1], "graph": graph, "default BPR fit": fit})
        report.at_most("graph / fit", graph / fit, 1)


def instruction_sets(setting: Setting, report: Report) -> None:
    """The default instruction set beside the next best."""
    report.method = (
        "Whole jobs of ten passes through C, on citeulike, and for topics on ap. Each figure is "
        "the default's least time over that of the next instruction set."
    )
    isas = lorank.library().instruction_sets[:2]
    for name, part, features in (
        ("ap", "counts", ["topics", "topics-textbook", "infer"]),
        ("citeulike", "train", ["bpr", "bpr-textbook", "climf", "recommend", "recommend-batch"]),
    ):
        if not setting.sets(name):
            continue
        path = setting.for_c(name, setting.matrix(name, part))
        rows: list[dict[str, object]] = [{"job": feature} for feature in features]
        for rank in 5, 8, 20, 40, 64, 128:
            run = partial(setting.through_c, path, path, rank, 10, *features)
            turns = [[run(isa=isa) for isa in isas] for _ in range(setting.rounds)]
            least = np.array(turns)[..., 0].min(axis=0)
            for row, ratio in zip(rows, least[0] / least[-1], strict=True):
                row[f"rank {rank}"] = float(ratio)
                report.at_most(f"{row['job']}, rank {rank}", ratio, 1.05)
        report.rows += rows


SECTIONS = [threads, simulated_workers, odd_ranks, instruction_sets, size, costs, tags]
