"""Recommenders where data is thin: first clicks, new items and rare items."""

from collections import defaultdict
from statistics import mean
from typing import Any

import numpy as np
from scipy import sparse

import lorank

from .fits import ALS_SETTINGS
from .report import Report
from .setting import Setting, Sparse

SETS = "ml-latest-small", "lastfm", "citeulike", "movietweetings", "gowalla", "amazon-cds"
CLICKS = 1, 3, 10, "all"
CUTOFF = 20
MOST_USERS = 2500  # Of those whose lists are read one by one.


def fit(train: Sparse, seed: int) -> lorank.BPR:
    return lorank.BPR(64, random_state=seed).fit(train, show_progress=False)


def shipped(model: lorank.BPR, setting: Setting, keep_rare: bool = False) -> Any:
    model.save(setting.scratch / "device.lorank", int8=True, items_only=True, keep_rare=keep_rare)
    return lorank.load(setting.scratch / "device.lorank")


def shown_and_wanted(train: Sparse, test: Sparse, clicks: Any, seed: int) -> tuple[Sparse, Sparse]:
    """Some random items of each user who has that many, and all their others."""
    if clicks == "all":
        return train, test
    random = np.random.default_rng(seed)
    shown = train.copy()
    for begin, end in zip(shown.indptr, shown.indptr[1:], strict=False):
        shown.data[begin + random.permutation(end - begin)[clicks:]] = 0
    shown.eliminate_zeros()
    enough = np.diff(shown.indptr) == clicks
    return shown[enough], (train + test - shown)[enough]


def first_clicks(setting: Setting, report: Report) -> None:
    """New users by their number of clicks, beside popularity and tuned ALS."""
    from implicit.cpu.als import AlternatingLeastSquares

    report.method = (
        "Rank 64, on an int8, items-only image. Every fifth user, up to 700, is left out of "
        "training and shown that many random items of theirs. The target is their other items, or "
        "for 'all' their test items. Each cell is the mean NDCG@20 over seeds of popularity / ALS "
        "/ lorank. The last column is what leaving out rare items costs, at worst."
    )
    ratios = defaultdict(list)
    for name in setting.sets(*SETS):
        train, test = setting.parts(name)
        new = np.zeros(train.shape[0], bool)
        new[: 5 * 700 : 5] = True
        rest, scores = train[~new], defaultdict(list)
        alpha, penalty = ALS_SETTINGS[name]
        for seed in range(setting.rounds):
            model = fit(rest, seed)
            safe, whole = shipped(model, setting), shipped(model, setting, keep_rare=True)
            als = AlternatingLeastSquares(64, penalty, alpha, iterations=10, random_state=seed)
            als.fit(rest, show_progress=False)
            for clicks in CLICKS:
                shown, wanted = shown_and_wanted(train[new], test[new], clicks, seed)
                users = als.recalculate_user(np.arange(shown.shape[0]), shown)
                popularity = np.ones((len(users), 1)), np.asarray(rest.sum(axis=0)).T
                peers = popularity, (users, als.item_factors)
                sides = *(lorank.BPR.from_factors(*factors) for factors in peers), safe, whole
                scores[clicks].append([lorank.evaluate(side, shown, wanted).ndcg for side in sides])
        row: dict[str, object] = {"set": name}
        costs = []
        for clicks in CLICKS:
            popular, peer, ours, with_rare = np.mean(scores[clicks], axis=0)
            row[str(clicks)] = f"{popular:.3f} / {peer:.3f} / {ours:.3f}"
            ratios[clicks].append(ours / max(popular, peer))
            costs.append(1 - ours / with_rare)
            report.at_least(f"x the better peer, {name}, {clicks}", ratios[clicks][-1], 0.97)
        report.rows.append(row | {"cost": f"{max(costs):.1%}"})
        report.at_most(f"cost of the safe export, {name}", max(costs), 0.015)
    for clicks in 1, 3:
        report.mean_at_least(f"x the better peer, {clicks}", ratios[clicks], len(SETS), 1.15)


def ndcg_and_share(model: lorank.BPR, train: Sparse, test: Sparse, first_new: int) -> list[float]:
    users = np.arange(0, train.shape[0], train.shape[0] // MOST_USERS + 1)
    lists = model.recommend(users, train[users], N=CUTOFF)[0]
    return [lorank.evaluate(model, train, test).ndcg, float((lists >= first_new).mean())]


def items_from_users(setting: Setting, report: Report) -> None:
    """New items folded in from their users."""
    report.method = (
        "Rank 64. Every tenth item is left out of training, and then stays out, is folded in, or "
        "is trained with the rest. Mean NDCG@20 of all lists over seeds, and in brackets those "
        "items' share of the lists."
    )
    for name in setting.sets(*SETS):
        is_new = np.arange(setting.parts(name)[0].shape[1]) % 10 == 0
        order, first = np.argsort(is_new, kind="stable"), int((~is_new).sum())
        train, test = (sparse.csr_matrix(part[:, order]) for part in setting.parts(name))
        results = []
        for seed in range(setting.rounds):
            model = fit(train[:, :first], seed)
            left_out = lorank.evaluate(model, train[:, :first], test).ndcg
            model.partial_fit_items(np.arange(first, len(order)), train[:, first:].T)
            folded = ndcg_and_share(model, train, test, first)
            retrained = ndcg_and_share(fit(train, seed), train, test, first)
            results.append([left_out, *folded, *retrained])
        left_out, ndcg, share, best_ndcg, fair_share = np.mean(results, axis=0)
        report.rows.append(
            {
                "set": name,
                "left out": f"{left_out:.3f}",
                "folded in": f"{ndcg:.3f} ({share:.1%})",
                "retrained": f"{best_ndcg:.3f} ({fair_share:.1%})",
            }
        )
        report.at_least(f"folded in / retrained, {name}", ndcg / best_ndcg, 0.96)
        report.at_least(f"folded in / left out, {name}", ndcg / left_out, 1)
        unfairness = max(share / fair_share, fair_share / share)
        report.at_most(f"factor between the shares, {name}", unfairness, 1.5)


def similar(setting: Setting, report: Report) -> None:
    """Rare items among similar items."""
    report.method = (
        "Rank 64. Of the ten neighbours of items with five or more users, the share that have two "
        "or fewer, in the mean over seeds."
    )
    for name in setting.sets(*SETS):
        train = setting.matrix(name, "train")
        users = np.asarray(train.sum(axis=0)).ravel()
        known = np.flatnonzero(users >= 5)
        known = known[:: len(known) // MOST_USERS + 1]
        shares = defaultdict(list)
        for seed in range(setting.rounds):
            model = fit(train, seed)
            for key, cosine in ("by cosine", True), ("by default", False):
                neighbours = model.similar_items(known, 11, cosine=cosine)[0][:, 1:]
                shares[key].append(float((users[neighbours] <= 2).mean()))
        report.rows.append({"set": name} | {key: f"{mean(shares[key]):.1%}" for key in shares})
        report.at_most(f"rare neighbours, {name}", mean(shares["by default"]), 0.03)


SECTIONS = [items_from_users, similar]
PEER_SECTIONS = [first_clicks]
