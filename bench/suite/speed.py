"""lorank beside its peers, on one thread."""

import time
import warnings
from bisect import bisect_left
from collections import defaultdict
from functools import partial
from statistics import median
from typing import Any

import numpy as np

import lorank

from . import peers
from .fits import DENSE, REAL_SETS, ndcg, parts_of
from .report import Report
from .setting import Setting, Sparse
from .timing import alternate, seconds

RANKS = 16, 32, 64, 128
NO_PRIORS: dict[str, Any] = {"doc_topic_prior": 0, "topic_word_prior": 0}
# Recall@20 and NDCG@20 on gowalla, as their authors give them.
PUBLISHED = {
    "LightGCN": ("0.1824", "0.1547"),
    "BSPM": ("0.1920", "0.1597"),
    "NESCL": ("0.1917", "0.1617"),
}
RECORD_SEEDS = 8


def bpr(setting: Setting, report: Report) -> None:
    """Textbook BPR beside LIBMF and implicit."""
    report.method = (
        "CPU nanoseconds per applied update in the median epoch, sampling included, and for LIBMF "
        "its line of progress. In brackets is NDCG@20 after those few epochs, with each "
        "side's default step size. LIBMF (`-f 10 -l2 0.01`) does not check its negatives."
    )
    speed_ups = defaultdict(list)
    for name in setting.sets("ml-latest-small", "citeulike", "gowalla"):
        train, test = setting.parts(name)
        epochs = 5 if name == "gowalla" else 10
        for rank in RANKS:
            sides: dict[str, peers.Pairwise] = {"lorank": peers.LorankBPR(train, rank, setting)}
            if setting.libmf:
                sides["LIBMF"] = peers.LibmfBPR(train, rank, setting.libmf, setting.scratch)
            sides["implicit"] = peers.ImplicitBPR(train, rank)
            timers = {key: partial(side.fit, epochs) for key, side in sides.items()}
            times = alternate(timers, setting.rounds)
            row: dict[str, object] = {"set": name, "rank": rank, "epochs": epochs}
            for key, side in sides.items():
                times[key] *= 1e9 / side.updates_per_epoch
                row[key] = f"{times[key]:.0f} ({ndcg(side.model(), train, test):.3f})"
            for peer in list(sides)[1:]:
                speed_ups[peer].append(times[peer] / times["lorank"])
                row[f"x {peer}"] = speed_ups[peer][-1]
            report.rows.append(row)
            if (name, rank) == ("gowalla", 64):
                report.at_least("x implicit, gowalla at rank 64", speed_ups["implicit"][-1], 6)
    for peer, bound in ("LIBMF", 8), ("implicit", 15):
        report.mean_at_least(f"x {peer}", speed_ups[peer], 12, bound)
        report.chart(f"BPR update / {peer}", speed_ups[peer])
    if speed_ups["LIBMF"]:
        report.at_least("x LIBMF, worst case", min(speed_ups["LIBMF"]), 3)


def fit_topics(counts: Sparse, rank: int, passes: int, **settings: Any) -> lorank.PLSA:
    return lorank.PLSA(rank, max_iter=passes, tol=0, n_jobs=1, **settings).fit(counts)


def plsa(setting: Setting, report: Report) -> None:
    """A PLSA pass beside buffalo and enstop."""
    report.method = (
        "CPU nanoseconds per entry and pass, E-step and M-step, without set-up or compiling. The "
        "ratios are those of textbook EM, which is the work that the peers do. The default also "
        "leaves each token out, and has pseudo-counts."
    )
    speed_ups = defaultdict(list)
    for name in setting.sets("ap", "kos", "20ng"):
        counts = setting.matrix(name, "counts")
        path = setting.for_c(name, counts)
        for rank in RANKS:
            timers: dict[str, Any] = {
                "lorank": partial(setting.pass_seconds, path, rank, 11, "topics-textbook"),
                "lorank, default": partial(setting.pass_seconds, path, rank, 11, "topics"),
            }
            if setting.buffalo:
                timers["buffalo"] = peers.buffalo_pass(
                    counts, rank, setting.buffalo, setting.scratch
                )
            timers["enstop"] = peers.enstop_pass(counts, rank)
            times = alternate(timers, setting.rounds)
            row: dict[str, object] = {"set": name, "topics": rank}
            row |= {key: value * 1e9 / counts.nnz for key, value in times.items()}
            for peer in list(timers)[2:]:
                speed_ups[peer].append(times[peer] / times["lorank"])
                row[f"x {peer}"] = speed_ups[peer][-1]
            report.rows.append(row)
            if (name, rank) == ("ap", 64):
                report.at_least("x enstop, ap at 64 topics", speed_ups["enstop"][-1], 15)
    for peer, bound in ("buffalo", 12), ("enstop", 25):
        report.mean_at_least(f"x {peer}", speed_ups[peer], 12, bound)
        report.chart(f"PLSA pass / {peer}", speed_ups[peer])
    if speed_ups["buffalo"]:
        report.at_least("x buffalo, worst case", min(speed_ups["buffalo"]), 7)


def log_likelihood(counts: Sparse, rows: Any, topics: Any) -> float:
    """Per token, with each row of `rows @ topics` scaled to sum to 1."""
    chances = rows.astype(np.float64) @ topics
    chances /= chances.sum(axis=1, keepdims=True)
    entries = counts.tocoo()
    return float(np.average(np.log(chances[entries.row, entries.col]), weights=entries.data))


def time_to_reach(counts: Sparse, target: float, seed: int) -> tuple[int, float]:
    """The passes and seconds of the shortest fit at 32 topics that has this likelihood."""
    fit: Any = partial(fit_topics, counts, 32, random_state=seed, **NO_PRIORS)
    for limit in 32, 128, 512:
        if fit(limit).log_likelihood_ >= target:
            passes = bisect_left(
                range(limit), True, 1, key=lambda n: fit(n).log_likelihood_ >= target
            )
            return passes, median(seconds(partial(fit, passes)) for _ in range(3))
    return limit, float("inf")


def nmf(setting: Setting, report: Report) -> None:
    """Time to the likelihood of scikit-learn's KL NMF."""
    from sklearn.decomposition import NMF

    report.method = (
        "CPU seconds of a whole `fit` at 32 topics, in float32. NMF has its default settings and, "
        "being slow, runs once. PLSA has no pseudo-counts and the fewest passes that reach NMF's "
        "training log-likelihood per token; its figures are medians over seeds."
    )
    speed_ups = []
    for name in setting.sets("ap", "kos"):
        counts = setting.matrix(name, "counts")
        peer = NMF(32, solver="mu", beta_loss="kullback-leibler", random_state=0)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # That it stopped at its limit of passes.
            start = time.process_time()
            rows = peer.fit_transform(counts)
            theirs = time.process_time() - start
        target = log_likelihood(counts, rows, peer.components_)
        runs = [time_to_reach(counts, target, seed) for seed in range(setting.rounds)]
        passes, ours = map(median, zip(*runs, strict=True))
        row = {"set": name, "likelihood": f"{target:.4f}", "NMF": theirs, "lorank": ours}
        report.rows.append(row | {"passes": passes})
        report.at_least(f"x NMF, {name}", theirs / ours, 100)
        speed_ups += [theirs / ours] if ours < float("inf") else []
    report.chart("PLSA, same fit / scikit-learn NMF", speed_ups)


def joined_fits(train: Sparse, count: int) -> lorank.BPR:
    """A default fit, or the factors of several seeds side by side, so that their scores add up."""
    if count == 1:
        return lorank.BPR(num_threads=1).fit(train, show_progress=False)
    fits = [
        lorank.BPR(random_state=seed, num_threads=1, mix=False).fit(train, show_progress=False)
        for seed in range(count)
    ]
    users = np.hstack([fit.user_factors for fit in fits])
    return lorank.BPR.from_factors(users, np.hstack([fit.item_factors for fit in fits]))


def record(setting: Setting, report: Report) -> None:
    """Gowalla beside published figures."""
    report.method = (
        f"One default fit, and {RECORD_SEEDS} with no mix, whose factors are side by side."
    )
    for name in setting.sets("gowalla"):
        train, test = setting.parts(name)
        for label, count in ("default", 1), (f"{RECORD_SEEDS} fits joined", RECORD_SEEDS):
            start = time.process_time()
            model = joined_fits(train, count)
            taken = time.process_time() - start
            result = lorank.evaluate(model, train, test)
            figures = {"Recall@20": f"{result.recall:.4f}", "NDCG@20": f"{result.ndcg:.4f}"}
            report.rows.append({"model": f"lorank, {label}", **figures, "CPU seconds": taken})
        for label, (recall, gain) in PUBLISHED.items():
            report.rows.append({"model": label, "Recall@20": recall, "NDCG@20": gain})
        report.at_least("Recall@20", result.recall, 0.1920)
        report.at_least("NDCG@20", result.ndcg, 0.1617)
        report.at_most("seconds", taken, 60)


def ask(model: Any, queries: list[tuple[Any, Sparse]]) -> float:
    """Seconds per user."""
    taken = seconds(lambda: [model.recommend(users, rows, N=10) for users, rows in queries])
    return taken / sum(rows.shape[0] for _, rows in queries)


def served_model(setting: Setting, name: str, mix: bool = True) -> tuple[lorank.BPR, Sparse, Any]:
    """A default fit on one thread, its data, and 1,000 evenly spaced users."""
    train = parts_of(setting, name)[0]
    model = lorank.BPR(64, mix=mix).fit(train, show_progress=False)
    model.num_threads = 1
    return model, train, np.linspace(0, train.shape[0] - 1, 1000).astype(np.int32)


def top(setting: Setting, report: Report) -> None:
    """Top-10 through Python beside implicit."""
    from implicit.cpu.als import AlternatingLeastSquares

    report.method = (
        "CPU microseconds per user at rank 64, with seen items left out, for 1,000 users one at a "
        "time or in one batch. Both sides serve the same trained factors, to which lorank adds "
        "the rest of its score. SciPy's slicing of the users' rows is not counted."
    )
    speed_ups = defaultdict(list)
    for name in setting.sets(*REAL_SETS, DENSE):
        ours, train, users = served_model(setting, name)
        peer = AlternatingLeastSquares(64, num_threads=1)
        peer.user_factors, peer.item_factors = ours.user_factors.copy(), ours.item_factors.copy()
        singly = [(user, train[user]) for user in users.tolist()]
        row: dict[str, object] = {"set": name, "items": train.shape[1]}
        for form, queries in ("one user", singly), ("batch", [(users, train[users])]):
            timers = {
                "lorank": partial(ask, ours, queries),
                "implicit": partial(ask, peer, queries),
            }
            times = alternate(timers, 2 * setting.rounds - 1)
            speed_ups[form].append(times["implicit"] / times["lorank"])
            row |= {f"{key}, {form}": 1e6 * value for key, value in times.items()}
            row[f"x, {form}"] = speed_ups[form][-1]
        report.rows.append(row)
        report.at_least(f"x implicit in a batch, {name}", speed_ups["batch"][-1], 6)
    for form, values in speed_ups.items():
        report.chart(f"Top-10, {form} / implicit", values)


def indexes(setting: Setting, report: Report) -> None:
    """Top-10 beside faiss and ScaNN."""
    report.method = (
        "CPU microseconds per user at rank 64, for a batch of 1,000, with no item left out. In "
        "brackets is the share of the exact top ten that was found. Building an index is not "
        "counted. The two approximate ones score their best 100 again exactly. All rank by the "
        "dot product alone."
    )
    speed_ups = defaultdict(list)
    for name in setting.sets("citeulike", "gowalla"):
        model, _, users = served_model(setting, name, mix=False)
        ours = partial(model.recommend, users, filter_already_liked_items=False)
        sides: dict[str, Any] = {"lorank": lambda ours=ours: ours()[0]}
        for key, search in peers.item_searches(model.item_factors.copy()).items():
            sides[key] = partial(search, model.user_factors[users])
        times = alternate({key: partial(seconds, run) for key, run in sides.items()}, 5)
        exact = sides["faiss flat"]()
        row: dict[str, object] = {"set": name}
        for key, run in sides.items():
            found = (run()[:, :, None] == exact[:, None, :]).any(axis=2).mean()
            row[key] = f"{1e6 * times[key] / len(users):.1f} ({found:.3f})"
            speed_ups[key].append(times[key] / times["lorank"])
        report.rows.append(row)
    for key in list(speed_ups)[1:]:
        report.chart(f"Top-10, batch / {key}", speed_ups[key])


def spectral(setting: Setting, report: Report) -> None:
    """Co-clustering beside scikit-learn's SpectralCoclustering."""
    from sklearn.cluster import SpectralCoclustering
    from sklearn.metrics import normalized_mutual_info_score as nmi

    report.method = (
        "CPU seconds with default settings, without the empty rows that the peer refuses."
    )
    speed_ups = []
    for name in setting.sets("classic3", "20ng"):
        counts = setting.matrix(name, "counts")
        filled = counts.getnnz(axis=1) > 0
        counts, labels = counts[filled], np.array(setting.labels(name))[filled]
        peer = SpectralCoclustering(len(set(labels)), random_state=0)
        fit = partial(lorank.cocluster, counts, len(set(labels)), num_threads=1)
        timers = {"lorank": fit, "scikit-learn": partial(peer.fit, counts)}
        times = alternate(
            {key: partial(seconds, run) for key, run in timers.items()}, setting.rounds
        )
        ours = nmi(labels, fit().row_memberships.argmax(axis=1))
        scores = {"lorank NMI": ours, "scikit-learn NMI": nmi(labels, peer.row_labels_)}
        report.rows.append({"set": name, **times, **scores})
        speed_ups.append(times["scikit-learn"] / times["lorank"])
        report.at_least(f"x scikit-learn, {name}", speed_ups[-1], 3)
    report.chart("Co-clustering / scikit-learn", speed_ups)


def csv(setting: Setting, report: Report) -> None:
    """Reading a table of ten million rows beside pandas."""
    import pandas

    report.method = (
        "Seconds for a generated CSV of user, item and rating, in random order. pandas runs "
        "`read_csv` and `factorize` on both id columns, which it reads as integers. The command's "
        "time is all of `lorank info --data`, which keeps ids as text and sorts the rows too."
    )
    for name in setting.sets("ten-million"):
        random = np.random.default_rng(0)
        path = setting.scratch / "ratings.csv"
        with path.open("w") as file:
            file.write("userId,movieId,rating\n")
            for _ in range(10):
                users, items = ((random.random(10**6) ** 2 * n).astype(int) for n in (3e5, 1e5))
                rows = users.tolist(), items.tolist(), random.integers(1, 6, 10**6).tolist()
                file.writelines(map("{},{},{}\n".format, *rows))

        def read(path: Any = path) -> None:
            frame = pandas.read_csv(path)
            pandas.factorize(frame.userId), pandas.factorize(frame.movieId)

        timers = {
            "lorank": partial(
                lambda file: sum(setting.through_command("info", "--data", file)), path
            ),
            "pandas": partial(seconds, read, time.perf_counter),
        }
        times = alternate(timers, setting.rounds)
        report.rows.append({"set": name, **times})
        report.at_least("x pandas", times["pandas"] / times["lorank"], 1)
        report.chart("Reading a CSV / pandas", [times["pandas"] / times["lorank"]])


SECTIONS = [bpr, plsa, nmf, record, top, indexes, spectral, csv]
