"""What is asked of a recommender on each set: the two parts, the question and the metric."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import lorank

from .setting import Setting

RULES = "popularity", "recent_popularity", "most_recent", "most_used", "follow_counts"

UNTIMED_RETAIL = "retail, no times"
MATRIX_SETS = (
    *("ml-latest-small", "lastfm", "citeulike", "movietweetings", "gowalla", "amazon-cds"),
    *("groceries", "instacart", "yoochoose"),
)
LAST_ITEM_SETS = "amazon-sports", "amazon-toys", "lastfm-tagging"
REPEAT_SETS = "diginetica", "tafeng", "retail"
RATINGS_BY_TIME = {
    "movietweetings, by time": ("movietweetings/original/ratings.dat.gz", "::", None),
    "ml-latest-small, by time": ("ml-latest-small/original/ratings.csv.gz", ",", 0),
}
ALL_SETS = *MATRIX_SETS, UNTIMED_RETAIL, *LAST_ITEM_SETS, *REPEAT_SETS, *RATINGS_BY_TIME


@dataclass(frozen=True, eq=False)
class Task:
    train: Any
    test: Any
    cutoff: int
    metric: str = "ndcg"
    keep_seen: bool = False
    each_basket: bool = False
    known: Any = None  # Where more is known at the time of asking than was trained on.

    @property
    def heading(self) -> str:
        return f"{'NDCG' if self.metric == 'ndcg' else 'Recall'}@{self.cutoff}"

    def ask(self, model: Any) -> lorank.Evaluation:
        return lorank.evaluate(
            model,
            self.train if self.known is None else self.known,
            self.test,
            self.cutoff,
            keep_seen=self.keep_seen,
            each_basket=self.each_basket,
        )


@cache
def read_table(path: Path) -> Any:
    import pandas as pd

    return pd.read_csv(path, dtype={"item": str})


def events_of(setting: Setting, name: str) -> Any:
    return read_table(setting.data / name / "events.csv.gz")


def task_for(setting: Setting, name: str) -> Task:
    import pandas as pd

    if name in MATRIX_SETS:
        return Task(*setting.parts(name), 20)
    if name == UNTIMED_RETAIL:
        return Task(*lorank.split(lorank.Events(events_of(setting, "retail"), time=False)), 20)
    if name in RATINGS_BY_TIME:
        path, separator, header = RATINGS_BY_TIME[name]
        names = ["user", "item", "rating", "time"]
        frame = pd.read_csv(
            setting.data / path, sep=separator, header=header, names=names, engine="python"
        )
        return Task(
            *lorank.split(lorank.Events(frame, value=False), last=0.1), 10, each_basket=True
        )
    frame = events_of(setting, name)
    events = lorank.Events(frame)
    if name == "retail":
        return Task(*lorank.split(events, last=0.1), 10, keep_seen=True, each_basket=True)
    if name == "tafeng":
        return Task(*lorank.split(events, last="each"), 10, "recall", keep_seen=True)
    if name != "diginetica":
        return Task(*lorank.split(events, last="each"), 10)
    visits = read_table(setting.data / name / "test.csv.gz")
    is_last = visits.time == visits.groupby("user").time.transform("max")
    known = lorank.Events(pd.concat([frame, visits[~is_last]]))
    return Task(events, lorank.Events(visits[is_last]), 20, "recall", keep_seen=True, known=known)
