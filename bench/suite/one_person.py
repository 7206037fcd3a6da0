"""One person's log, as a launcher or a player would learn from it."""

import warnings
from statistics import mean
from typing import Any

import numpy as np

import lorank

from .report import Report
from .setting import Setting
from .tasks import events_of

WINDOW = 1000
REFIT_EVERY = 50
LIST_SIZE = 4
FRECENCY_RATES = 0.9, 0.95, 0.98


def rule_hits(items: Any) -> dict[str, float]:
    """The most used breaks each rule's ties."""
    count, hits = items.max() + 1, []
    ages = np.arange(WINDOW)[::-1]
    for now in range(WINDOW, len(items)):
        past = items[now - WINDOW : now]
        uses, recency = np.bincount(past, minlength=count), np.zeros(count)
        np.maximum.at(recency, past, WINDOW - ages)
        follows = np.bincount(past[1:][past[:-1] == past[-1]], minlength=count)
        frecencies = (np.bincount(past, rate**ages, count) for rate in FRECENCY_RATES)
        orders = (np.lexsort((-uses, -scores)) for scores in (recency, uses, follows, *frecencies))
        hits.append([items[now] in order[order != past[-1]][:LIST_SIZE] for order in orders])
    recent, used, following, *frecent = np.mean(hits, axis=0).tolist()
    rules = {"most recent": recent, "most used": used, "frecency": max(frecent)}
    return rules | {"follow counts": following}


def model_hits(items: Any, seed: int) -> float:
    hits = []
    for fitted in range(WINDOW, len(items), REFIT_EVERY):
        steps = np.arange(fitted - WINDOW, fitted)
        events = lorank.Events(user=["me"] * WINDOW, item=items[steps], time=steps)
        model = lorank.BPR(random_state=seed, num_threads=1).fit(events, show_progress=False)
        for now in range(fitted, min(fitted + REFIT_EVERY, len(items))):
            since, current = items[fitted:now].tolist(), [items[now - 1]]
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # That an item is newer than the model.
                listed = model.recommend_ids(
                    "me", LIST_SIZE, history=since, exclude=current, keep_seen=True
                )
            hits.append(str(items[now]) in listed)
    return mean(hits)


def one_person(setting: Setting, report: Report) -> None:
    """One person's next switch."""
    report.method = (
        f"The share of switches that are in a list of {LIST_SIZE}, which never has the current "
        f"item. The rules see the last {WINDOW:,} events at each step, and frecency forgets at the "
        f"best of the rates {FRECENCY_RATES}. The model is fitted to as many every {REFIT_EVERY}, "
        "and is given the events since. Its figure is the mean over seeds."
    )
    for name in setting.sets("one-apps", "one-music"):
        items = events_of(setting, name).sort_values("time").item.astype(int).to_numpy()
        rules = rule_hits(items)
        ours = mean(model_hits(items, seed) for seed in range(setting.rounds))
        report.rows.append({"set": name, **rules, "lorank": ours})
        report.at_least(f"x the best rule, {name}", ours / max(rules.values()), 1)


SECTIONS = [one_person]
