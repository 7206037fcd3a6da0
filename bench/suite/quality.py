"""How good the models are with default settings. No figure here depends on a clock or a peer."""

from collections import defaultdict
from statistics import mean
from typing import Any

import numpy as np
from scipy import sparse

import lorank

from .report import Report
from .setting import INTERACTION_SETS, Setting, Sparse, hold_out_documents, planted_topics

QUICK_SETS = (
    *("lastfm", "groceries", "instacart", "yoochoose", "lastfm-tagging", "one-apps", "one-music"),
    *("ap", "classic3", "planted"),
)
CLUSTERS = 10
CUTOFF = 20
STREAM_BATCH = 128

_plain: dict[str, list[lorank.Evaluation]] = {}


def over_seeds(
    setting: Setting, name: str, ranker: Any, graph: Any = lambda seed: None, **settings: Any
) -> list[lorank.Evaluation]:
    train, test = setting.parts(name)
    models = (
        ranker(random_state=seed, **settings).fit(train, graph(seed), show_progress=False)
        for seed in range(setting.rounds)
    )
    return [lorank.evaluate(model, train, test) for model in models]


def plain_bpr(setting: Setting, name: str) -> list[lorank.Evaluation]:
    if name not in _plain:
        _plain[name] = over_seeds(setting, name, lorank.BPR)
    return _plain[name]


def graphs_of(setting: Setting, name: str) -> dict[str, Any]:
    """For each kind of graph that a set has, a function from a seed to the graph."""
    train = setting.matrix(name, "train")
    clusters = [lorank.cocluster(train, CLUSTERS, seed) for seed in range(setting.rounds)]
    kinds = {
        "soft": lambda seed: lorank.cocluster_graph(train, clusters[seed], soft=True),
        "hard": lambda seed: lorank.cocluster_graph(train, clusters[seed], soft=False),
    }
    if name == "gowalla":
        return kinds
    graph = lorank.item_graph(setting.matrix(name, "features"))
    return {"features": lambda seed: graph, **kinds}


def graphs(setting: Setting, report: Report) -> None:
    """BPR with item graphs."""
    report.method = f"Mean NDCG@20 over seeds. Soft and hard graphs have {CLUSTERS} co-clusters."
    gains = defaultdict(list)
    for name in setting.sets(*INTERACTION_SETS):
        results = plain_bpr(setting, name)
        plain = mean(result.ndcg for result in results)
        row = {"set": name, "popularity": results[0].popularity.ndcg, "plain": f"{plain:.4f}"}
        for kind, graph in graphs_of(setting, name).items():
            score = mean(result.ndcg for result in over_seeds(setting, name, lorank.BPR, graph))
            row[kind] = f"{score:.4f} ({score / plain - 1:+.1%})"
            gains[kind].append(score / plain)
            least = 1.04 if (name, kind) == ("lastfm", "features") else 0.99
            report.at_least(f"{kind} / plain, {name}", score / plain, least)
        report.rows.append(row)
        if name == "lastfm":
            report.at_least("plain, lastfm", plain, 0.26)
    for kind, count, bound in ("features", 4, 1.015), ("soft", 5, 1), ("hard", 5, 1):
        report.mean_at_least(f"{kind} / plain", gains[kind], count, bound)


def climf(setting: Setting, report: Report) -> None:
    """CLiMF beside BPR."""
    report.method = "Mean MRR over seeds."
    shares = []
    for name in setting.sets(*INTERACTION_SETS):
        results = {
            "BPR": plain_bpr(setting, name),
            "CLiMF": over_seeds(setting, name, lorank.CLiMF),
            "published CLiMF": over_seeds(setting, name, lorank.CLiMF, published=True),
        }
        scores = {key: mean(result.mrr for result in each) for key, each in results.items()}
        report.rows.append({"set": name, "popularity": results["BPR"][0].popularity.mrr, **scores})
        shares.append(scores["CLiMF"] / scores["BPR"])
        report.at_least(f"CLiMF / BPR, {name}", shares[-1], 0.95)
    report.mean_at_least("CLiMF / BPR", shares, 5, 0.98)
    report.at_least("weight of CLiMF's own terms", lorank.CLiMF()._options().climf_weight, 0.1)


def coclusters(setting: Setting, report: Report) -> None:
    """Co-clusters against known classes."""
    from sklearn.metrics import normalized_mutual_info_score as nmi

    report.method = "Mean NMI over seeds of each document's class and its strongest co-cluster."
    for name in setting.sets("classic3", "20ng"):
        counts, labels = setting.matrix(name, "counts"), setting.labels(name)
        fits = (lorank.cocluster(counts, len(set(labels)), seed) for seed in range(setting.rounds))
        score = mean(nmi(labels, fit.row_memberships.argmax(axis=1)) for fit in fits)
        report.rows.append({"set": name, "NMI": score})
        report.at_least(f"NMI, {name}", score, 0.91 if name == "classic3" else 0.3)
        if name == "classic3":
            values = lorank.cocluster(counts, 4, smoothing=0).singular_values
            error = np.abs(values - [1, 0.76214, 0.73187, 0.59270]).max()
            report.at_most("error in four singular values, unsmoothed", error, 1e-4)


def rank(setting: Setting, report: Report) -> None:
    """The suggested rank of a planted corpus."""
    report.method = "1,000 documents of 100 tokens, drawn from 8 topics, with the default ranks."
    for seed in range(setting.rounds) if setting.sets("planted") else ():
        suggested = lorank.information_curve(planted_topics(8, seed)).suggested_rank
        report.rows.append({"seed": seed, "suggested rank": suggested})
        report.at_least(f"rank, seed {seed}", suggested, 6)
        report.at_most(f"rank, seed {seed}", suggested, 12)


def streamed(counts: Sparse, passes: int) -> lorank.PLSA:
    model = lorank.PLSA(32)
    for first in passes * [*range(0, counts.shape[0], STREAM_BATCH)]:
        model.partial_fit(counts[first : first + STREAM_BATCH])
    return model


def stream(setting: Setting, report: Report) -> None:
    """Streamed PLSA beside batch PLSA."""
    passes = 5
    report.method = (
        f"Held-out perplexity at 32 topics. The stream is {passes} passes in batches of "
        f"{STREAM_BATCH}. A tenth of the documents is held out, and scored by halves."
    )
    for name in setting.sets("ap"):
        train, held = hold_out_documents(setting.matrix(name, "counts"))
        whole = np.exp(-lorank.PLSA(32).fit(train).score(held))
        row = {"set": name, "ordinary fit": whole}
        for number in range(1, passes + 1):
            row[f"pass {number}"] = last = np.exp(-streamed(train, number).score(held))
        report.rows.append(row)
        report.at_most("streamed / ordinary fit", last / whole, 1.05)


def stored(model: lorank.BPR, setting: Setting, items_only: bool) -> Any:
    model.save(setting.scratch / "int8.lorank", int8=True, items_only=items_only)
    return lorank.load(setting.scratch / "int8.lorank")


def ndcg_by_clicks(model: lorank.BPR, train: Sparse, test: Sparse) -> float:
    random = np.random.default_rng(0)
    worth = 1 / np.log2(np.arange(CUTOFF) + 2)
    scores = []
    for user in np.unique(test.nonzero()[0]):
        history, wanted = train[user].indices, test[user].indices
        profile = lorank.Profile(model, capacity=max(1, len(history)))
        for item in random.permutation(history):
            profile.like(item)
        hits = np.isin(profile.recommend(CUTOFF)[0], wanted)
        scores.append(hits @ worth / worth[: len(wanted)].sum())
    return float(np.mean(scores))


def new_users(setting: Setting, report: Report) -> None:
    """New users on an int8, items-only image."""
    report.method = (
        "Mean NDCG@20 of a tenth of the users, another tenth for each seed: trained in, or left "
        "out and then folded in or fed one click at a time. Leaving them out also takes a tenth of "
        "the data from the items, so 'same size' trains them in with another tenth left out. The "
        "last two columns are of all users."
    )
    for name in setting.sets("lastfm", "citeulike"):
        train, test = setting.parts(name)
        tenth = np.arange(train.shape[0]) % 10
        scores = defaultdict(list)
        for seed in range(setting.rounds):
            new = tenth == seed
            whole, rest, same_size = (
                lorank.BPR(random_state=seed).fit(train[kept], show_progress=False)
                for kept in (tenth >= 0, ~new, tenth != 9 - seed)
            )
            device, theirs = stored(rest, setting, items_only=True), (train[new], test[new])
            for key, model, kept in (
                ("trained in", whole, tenth >= 0),
                ("same size", same_size, tenth != 9 - seed),
            ):
                wanted = sparse.csr_matrix(test.multiply(new[:, None]))[kept]
                scores[key].append(lorank.evaluate(model, train[kept], wanted).ndcg)
            scores["folded in"].append(lorank.evaluate(device, *theirs).ndcg)
            scores["by clicks"].append(ndcg_by_clicks(device, *theirs))
            scores["float32"].append(lorank.evaluate(whole, train, test).ndcg)
            scores["int8"].append(lorank.evaluate(stored(whole, setting, False), train, test).ndcg)
        means = {key: mean(values) for key, values in scores.items()}
        report.rows.append({"set": name} | {key: f"{value:.4f}" for key, value in means.items()})
        for key, base, bound in (
            ("folded in", "trained in", 0.97),
            ("folded in", "same size", 0.97),
            ("by clicks", "trained in", 0.93),
            ("int8", "float32", 0.995),
        ):
            report.at_least(f"{key} / {base}, {name}", means[key] / means[base], bound)


def new_items(setting: Setting, report: Report) -> None:
    """New items from their tags."""
    report.method = (
        "Every tenth item is left out of training and added from its neighbours by tags. Recall@20 "
        "is among those items, against all their users. The shares are of ordinary top-20 lists."
    )
    for name in setting.sets("lastfm", "citeulike"):
        train, test = setting.parts(name)
        tags = setting.matrix(name, "features")
        new = np.arange(train.shape[1]) % 10 == 0
        model = lorank.BPR().fit(train[:, ~new], show_progress=False)
        added = np.arange((~new).sum(), len(new))
        neighbours = lorank.item_graph(tags[~new], newcomers=tags[new])
        model.partial_fit_items(added, neighbours=neighbours)

        among = lorank.BPR.from_factors(model.user_factors, model.item_factors[added])
        wanted = (train + test)[:, new]
        recall = lorank.evaluate(among, 0 * wanted, wanted).recall
        is_new = model.recommend(np.arange(train.shape[0]), N=CUTOFF)[0] >= added[0]
        anywhere, first = is_new.any(axis=1).mean(), is_new[:, 0].mean()
        row = {"set": name, "Recall@20": recall, "lists with one": anywhere, "led by one": first}
        report.rows.append(row)
        if name == "citeulike":
            report.at_least("Recall@20, citeulike", recall, 0.4)
        report.at_least(f"lists with a new item, {name}", anywhere, 0.01)
        report.at_most(f"lists led by a new item, {name}", first, 0.5)


SECTIONS = [graphs, climf, coclusters, rank, stream, new_users, new_items]
