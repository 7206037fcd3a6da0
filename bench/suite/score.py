"""The default score beside the simple rules, and beside an earlier release given as --release."""

from collections import defaultdict
from functools import partial
from statistics import mean
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

import lorank

from . import release
from .report import Report
from .setting import Setting
from .tasks import (
    ALL_SETS,
    LAST_ITEM_SETS,
    MATRIX_SETS,
    REPEAT_SETS,
    RULES,
    UNTIMED_RETAIL,
    Task,
    events_of,
    read_table,
    task_for,
)
from .thin import CLICKS, shown_and_wanted
from .timing import alternate, seconds

LEAST = {
    "amazon-sports": 0.038,
    "amazon-toys": 0.075,
    "lastfm-tagging": 0.058,
    "diginetica": 0.54,
    "tafeng": 0.152,
    "retail": 0.31,
}
LEAST_GAINS = {"citeulike": 1.04, "amazon-cds": 1.04, UNTIMED_RETAIL: 1.08}

# What `every_set` measured of release 0.2.0 with three seeds, for runs that have no --release.
RECORDED = {
    "lastfm": 0.2838,
    "groceries": 0.2543,
    "instacart": 0.0571,
    "yoochoose": 0.325,
    "lastfm-tagging": 0.05831,
}


class Outcome(NamedTuple):
    task: Task
    results: list[lorank.Evaluation]  # One for each seed.
    exports: list[lorank.Evaluation]  # The same of int8, items-only images, where they are asked.

    def ours(self, metric: str | None = None) -> float:
        return float(mean(getattr(each, metric or self.task.metric) for each in self.results))

    def rules(self, metric: str | None = None) -> dict[str, float]:
        figures = {rule.replace("_", " "): getattr(self.results[0], rule) for rule in RULES}
        return {rule: getattr(each, metric or self.task.metric) for rule, each in figures.items()}


_outcomes: dict[str, Outcome] = {}


def exported(model: lorank.BPR, setting: Setting) -> Any:
    model.save(setting.scratch / "device.lorank", int8=True, items_only=True)
    return lorank.load(setting.scratch / "device.lorank")


def outcome_on(setting: Setting, name: str) -> Outcome:
    if name not in _outcomes:
        outcome = _outcomes[name] = Outcome(task_for(setting, name), [], [])
        # That set has so few users that three seeds cannot tell a difference of 5%.
        for seed in range(setting.rounds * (4 if name == "lastfm-tagging" else 1)):
            model = lorank.BPR(random_state=seed).fit(outcome.task.train, show_progress=False)
            outcome.results.append(outcome.task.ask(model))
            if name in LAST_ITEM_SETS:
                outcome.exports.append(outcome.task.ask(exported(model, setting)))
    return _outcomes[name]


def last_item(setting: Setting, report: Report) -> None:
    """Each user's last item."""
    report.method = (
        "Mean NDCG@10 over seeds, ranking every item that the user does not have. The export is an "
        "int8, items-only image, which is given the user's history."
    )
    for name in setting.sets(*LAST_ITEM_SETS):
        outcome = outcome_on(setting, name)
        ours, export = outcome.ours(), mean(result.ndcg for result in outcome.exports)
        report.rows.append({"set": name, **outcome.rules(), "lorank": ours, "export": export})
        report.at_least(f"NDCG@10, {name}", ours, LEAST[name])
        report.at_least(f"export / full model, {name}", export / ours, 0.95)


def repeats(setting: Setting, report: Report) -> None:
    """What comes next, where repeats count."""
    report.method = (
        "Means over seeds, ranking every item. Asked for are the last click of each of "
        "diginetica's later visits, where recall is the hit rate; each user's last basket of "
        "tafeng; and each basket of retail's last tenth, from all before it."
    )
    for name in setting.sets(*REPEAT_SETS):
        outcome = outcome_on(setting, name)
        figures = [(outcome.task.heading, outcome.task.metric, LEAST[name])]
        if name == "diginetica":  # With one item to find, MAP is the MRR at the cutoff.
            figures.append(("MRR@20", "map", 0.19))
        for heading, metric, least in figures:
            ours = outcome.ours(metric)
            report.rows.append({"set": name, "": heading, **outcome.rules(metric), "lorank": ours})
            report.at_least(f"{heading}, {name}", ours, least)


def of_release(setting: Setting, task: Task) -> float:
    train, path, scores = task.train, setting.scratch / "release.lorank", []
    is_events = isinstance(train, lorank.Events)
    data = (train.matrix, (train.user_ids, train.item_ids)) if is_events else (train, (None, None))
    for seed in range(setting.rounds):
        release.run(setting.release, release.fit_and_save, *data, seed, path)
        scores.append(getattr(task.ask(lorank.load(path)), task.metric))
    return float(mean(scores))


def every_set(setting: Setting, report: Report) -> None:
    """Every set, with order or without."""
    report.method = (
        "Means over seeds, ranking every item. Sets with order are asked as in `last_item` and "
        "`repeats`, and ratings by time for each event of their last tenth. The others have a "
        "random fifth held out. The release fits its default model, whose image this library "
        "then asks the same questions."
    )
    for name in setting.sets(*ALL_SETS):
        outcome = outcome_on(setting, name)
        ours, rules = outcome.ours(), outcome.rules()
        earlier = of_release(setting, outcome.task) if setting.release else RECORDED.get(name)
        figures = {**rules, "release": earlier, "lorank": ours}
        report.rows.append({"set": name, "": outcome.task.heading, **figures})
        report.at_least(f"x the best rule, {name}", ours / max(rules.values()), 0.98)
        if earlier is not None:
            report.at_least(f"x the release, {name}", ours / earlier, LEAST_GAINS.get(name, 0.99))


def visitors(setting: Setting, report: Report) -> None:
    """New users by their number of clicks, beside the simple rules and the release."""
    report.method = (
        "On an int8, items-only image. Every fifth user, up to 2,000, is left out of training and "
        "shown that many random items of theirs. The target is their other items, or for 'all' "
        "their test items. Each cell is the mean NDCG@20 over seeds of the best simple rule / the "
        "release, which folds users in by its own rule / lorank."
    )
    ratios, path = [], setting.scratch / "device.lorank"
    for name in setting.sets(*MATRIX_SETS):
        train, test = setting.parts(name)
        new = np.zeros(train.shape[0], bool)
        new[: 5 * 2000 : 5] = True
        rest, scores = train[~new], defaultdict(list)
        for seed in range(setting.rounds):
            cases = {n: shown_and_wanted(train[new], test[new], n, seed) for n in CLICKS}
            cases = {clicks: case for clicks, case in cases.items() if case[1].nnz}
            arguments = release.visitors_ndcg, rest, list(cases.values()), seed, path
            if setting.release:
                scores["release"].append(release.run(setting.release, *arguments))
            scores["lorank"].append(release.run(None, *arguments))
            scores["rule"].append([best_rule(rest, *case) for case in cases.values()])
        means = {side: np.mean(values, axis=0) for side, values in scores.items()}
        row: dict[str, object] = {"set": name}
        for place, clicks in enumerate(cases):
            sides = (means.get(side) for side in ("rule", "release", "lorank"))
            row[str(clicks)] = " / ".join("-" if s is None else f"{s[place]:.3f}" for s in sides)
            if setting.release:
                ratios.append(means["lorank"][place] / means["release"][place])
                report.at_least(f"x the release, {name}, {clicks}", ratios[-1], 0.97)
        report.rows.append(row)
    if ratios and setting.only_sets is None:
        report.mean_at_least("x the release", ratios, len(ratios), 1)


def best_rule(others: Any, shown: Any, wanted: Any) -> float:
    """The rules count the other users' items, and what the visitors have shown."""
    no_model = lorank.BPR.from_factors(None, np.ones((others.shape[1], 1)))
    parts = sparse.vstack([shown, others]), sparse.vstack([wanted, 0 * others])
    result = lorank.evaluate(no_model, *parts)
    return float(max(getattr(result, rule).ndcg for rule in RULES))


def catalogue(setting: Setting, report: Report) -> None:
    """Items that no one has yet, from their descriptions."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    report.method = (
        "The events of every tenth item are left out, another tenth for each seed. Mean NDCG@10 is "
        "among those items, against all their users. A tf-idf profile is the sum of the user's "
        "items' descriptions. The items are in the catalogue of the fit, or are added to an export "
        "of a model that never had them. Exports are int8 and items-only."
    )
    for name in setting.sets("retail"):
        frame, items = events_of(setting, name), read_table(setting.data / name / "items.csv.gz")
        scores = defaultdict(list)
        for seed in range(setting.rounds):
            cold = items.item[seed::10]
            train = lorank.Events(frame[~frame.item.isin(cold)])
            test = lorank.Events(
                frame[frame.item.isin(cold) & frame.user.astype(str).isin(train.user_ids)]
            )
            texts = items.set_index("item").description.fillna("")
            words = TfidfVectorizer().fit(texts).transform
            tastes = train.matrix.sign() @ words(texts.loc[list(train.item_ids)])
            profile = lorank.BPR.from_factors(
                (tastes @ words(texts.loc[cold]).T).toarray(), np.eye(len(cold))
            )
            profile.user_ids, profile.item_ids = train.user_ids, cold
            whole = lorank.BPR(random_state=seed).fit(train, items=items, show_progress=False)
            added = lorank.BPR(random_state=seed)
            added = exported(added.fit(train, items=items.drop(cold.index)), setting)
            added.add_items(items.loc[cold.index])
            sides = {"tf-idf profile": profile, "full model": whole}
            sides |= {"its export": exported(whole, setting), "added to an export": added}
            for side, model in sides.items():
                model.retire(set(model.item_ids or ()) - set(cold))
                scores[side].append(lorank.evaluate(model, train, test, 10).ndcg)
        means = {side: mean(values) for side, values in scores.items()}
        report.rows.append({"set": name, **means})
        for side in list(means)[1:]:
            report.at_least(f"{side} / tf-idf profile", means[side] / means["tf-idf profile"], 1)


def top_beside_release(setting: Setting, report: Report) -> None:
    """Top-10 beside the release."""
    report.method = (
        "CPU microseconds per user through Python, for 1,000 users one at a time or in one batch, "
        "with seen items left out. Each side serves its own default fit of the same data."
    )
    if setting.release is None:
        return
    for name in setting.sets(*MATRIX_SETS, *LAST_ITEM_SETS):
        train = task_for(setting, name).train
        matrix = train.matrix if isinstance(train, lorank.Events) else train
        paths = {side: setting.scratch / f"{side}.lorank" for side in ("release", "lorank")}
        release.run(
            setting.release, release.fit_and_save, matrix, (None, None), 0, paths["release"]
        )
        lorank.BPR().fit(train, show_progress=False).save(paths["lorank"])
        users = np.linspace(0, matrix.shape[0] - 1, 1000).astype(np.int32)
        singly = [(user, matrix[user]) for user in users.tolist()]
        row: dict[str, object] = {"set": name}
        for form, queries in ("one user", singly), ("batch", [(users, matrix[users])]):
            timers = {
                side: partial(release.run, python, release.top_seconds, paths[side], queries)
                for side, python in (("release", setting.release), ("lorank", None))
            }
            times = alternate(timers, setting.rounds)
            row |= {f"{side}, {form}": 1e6 * time / len(users) for side, time in times.items()}
            report.at_most(
                f"x the release, {form}, {name}", times["lorank"] / times["release"], 1.25
            )
        report.rows.append(row)


def links(setting: Setting, report: Report) -> None:
    """How links grow with the data."""
    report.method = (
        "Each made-up user takes 20 steps along a ring of items, and one more user has every item, "
        "in order or in one basket. The bytes are what the mix adds to an items-only image that "
        "keeps rare links, and the CPU time is of a whole fit at rank 16. Both are per event."
    )
    random, path = np.random.default_rng(0), setting.scratch / "links.lorank"
    for form in ("in order", "in one basket") if setting.sets("ring") else ():
        costs = []
        for count in 5_000, 50_000:  # Of users, and of items.
            walks = random.integers(1, 5, (count, 20)).cumsum(axis=1) + np.arange(count)[:, None]
            events = lorank.Events(
                user=np.r_[np.repeat(np.arange(count), 20), np.full(count, count)],
                item=np.r_[walks.ravel() % count, random.permutation(count)],
                time=np.r_[np.tile(np.arange(20), count), np.arange(count) * (form == "in order")],
            )
            sizes = []
            for mix in False, True:
                model = lorank.BPR(16, iterations=5, num_threads=1, mix=mix)
                taken = seconds(partial(model.fit, events, show_progress=False))
                model.save(path, items_only=True, keep_rare=True)
                sizes.append(path.stat().st_size)
            size, time = (sizes[1] - sizes[0]) / (21 * count), 1e6 * taken / (21 * count)
            report.rows.append(
                {"that user": form, "events": 21 * count, "bytes": size, "microseconds": time}
            )
            costs.append((size, time))
        report.at_most(f"growth of the bytes, {form}", costs[1][0] / costs[0][0], 1.05)
        report.at_most(f"growth of the time, {form}", costs[1][1] / costs[0][1], 2)


SECTIONS = [last_item, repeats, every_set, visitors, catalogue]
SPEED_SECTIONS = [top_beside_release, links]
