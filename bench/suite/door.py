"""The C front door on small logs, with and without learning and an image."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from math import log2
from statistics import mean
from typing import Any, NamedTuple

import numpy as np

import lorank
from lorank._abi import ffi, lib

from .report import Report
from .setting import Setting
from .tasks import RATINGS_BY_TIME, events_of

CUTOFF = 10
ID_SIZE = 16
UNTIL_FINISHED = 2**64 - 1
MOST_LISTS = 1000
IMAGE_EVENTS = 100_000
EARLY_EVENTS = 1000  # Of one person, for the image.


class Case(NamedTuple):
    name: str
    users: int
    groups: int
    repeats: bool = False
    learnings: int = 1  # Within the last fifth.
    by_time: bool = True  # Otherwise the last fifth is each user's own.


CASES = [
    Case("one-apps", 1, 1, repeats=True, learnings=6),
    Case("one-music", 1, 1, repeats=True, learnings=6),
    Case("retail", 20, 8, repeats=True, learnings=2),
    Case("ml-latest-small", 20, 12, by_time=False),
    Case("movietweetings", 20, 20, learnings=2),
    Case("lastfm", 300, 1, by_time=False),
    Case("movietweetings", 300, 1),
]


class Event(NamedTuple):
    user: int
    item: int
    time: float


class Door:
    def __init__(self, events: Sequence[Event], rank: int, image: bytes) -> None:
        users, items = {event.user for event in events}, {event.item for event in events}
        room = len(events), len(users), len(items), ID_SIZE, rank
        size = lib.lorank_recommender_size(*room)
        self.rank = rank
        self._memory = ffi.new("uint64_t[]", size // 8)
        self._image = ffi.from_buffer(np.frombuffer(image, np.uint8).copy()) if image else ffi.NULL
        self._handle = ffi.cast("lorank_recommender*", self._memory)
        self.call(lib.lorank_recommender_open, size, *room, self._image, len(image), ffi.NULL, 0)

    def call(self, function: Any, *arguments: object) -> None:
        if function(self._handle, *arguments):
            raise SystemExit(ffi.string(lib.lorank_recommender_reason(self._handle)).decode())

    def add(self, event: Event) -> None:
        self.call(lib.lorank_recommender_add, b"%d" % event.user, b"%d" % event.item, event.time, 1)

    def learn(self) -> None:
        if self.rank:
            self.call(lib.lorank_recommender_learn, UNTIL_FINISHED, ffi.NULL)

    def top(self, user: int, repeats: bool) -> list[int]:
        ids = ffi.new(f"char[{CUTOFF}][{ID_SIZE}]")
        self.call(lib.lorank_recommender_top, b"%d" % user, repeats, CUTOFF, ids, ID_SIZE, ffi.NULL)
        return [int(name) for name in map(ffi.string, ids) if name]


class Rules:
    """The simple rules of `lorank.evaluate`, and frecency, but up to date after every event."""

    def __init__(self, item_count: int, half_life: float) -> None:
        self.pasts: dict[int, list[Event]] = defaultdict(list)
        self.seen: dict[int, set[int]] = defaultdict(set)
        self._users, self._recent = np.zeros((2, item_count))
        self._follows: dict[int, dict[int, float]] = defaultdict(lambda: defaultdict(float))
        self._weight, self._growth = 1.0, 2 ** (1 / half_life)

    def add(self, event: Event) -> None:
        self._users[event.item] += event.item not in self.seen[event.user]
        self._weight *= self._growth
        self._recent[event.item] += self._weight
        for distance, earlier in enumerate(self.pasts[event.user][:-6:-1], 1):
            self._follows[earlier.item][event.item] += 1 / distance
        self.pasts[event.user].append(event)
        self.seen[event.user].add(event.item)

    def tops(self, user: int, repeats: bool) -> Iterator[tuple[str, list[int]]]:
        past = self.pasts[user][::-1]
        items = np.array([event.item for event in past], int)
        ages = np.cumsum(np.diff([e.time for e in past[:1] + past]) < 0)  # In baskets.
        follows, uses, recency, frecency = np.tile(1e-6 * self._users, (4, 1))
        for item, age in zip(items[:50].tolist(), ages.tolist(), strict=False):
            links = self._follows[item]
            follows[list(links)] += 0.7**age * np.fromiter(links.values(), float)
        np.add.at(uses, items, 1)
        np.maximum.at(recency, items, 1e5 - ages + 1e-6 * self._users[items])
        np.add.at(frecency, items, 0.9**ages)
        rules = {"popularity": self._users, "recent popularity": self._recent}
        rules |= {"follow counts": follows}
        if repeats:
            rules |= {"most used": uses, "most recent": recency, "frecency": frecency}
        allowed = np.flatnonzero(self._users)
        allowed = allowed if repeats else np.setdiff1d(allowed, items)
        for name, scores in rules.items():
            order = np.lexsort((-self._recent[allowed], -scores[allowed]))
            yield name, allowed[order[:CUTOFF]].tolist()


def ndcg(listed: list[int], wanted: set[int]) -> float:
    gains = [1 / log2(place + 2) for place in range(CUTOFF)]
    found = sum(gain for gain, item in zip(gains, listed, strict=False) if item in wanted)
    return found / sum(gains[: len(wanted)])


def read_log(setting: Setting, name: str) -> Any:
    """In the order of time, and otherwise at random. Users are numbered at random too."""
    import pandas as pd

    if name == "lastfm":
        train, test = setting.parts(name)
        users, items = (train + test).nonzero()
        frame = pd.DataFrame({"user": users, "item": items, "time": np.nan})
    elif ratings := RATINGS_BY_TIME.get(f"{name}, by time"):
        path, separator, header = ratings
        names = ["user", "item", "rating", "time"]
        frame = pd.read_csv(
            setting.data / path, sep=separator, header=header, names=names, engine="python"
        )
    else:
        frame = events_of(setting, name)
    frame = frame[frame.groupby("user").item.transform("size") >= 10]
    frame = frame.sample(frac=1, random_state=0).sort_values("time", kind="stable")
    users = pd.factorize(frame.user)[0]
    users = np.random.default_rng(0).permutation(users.max() + 1)[users]
    return pd.DataFrame({"user": users, "item": pd.factorize(frame.item)[0], "time": frame.time})


def image_of(setting: Setting, frame: Any) -> bytes:
    path = setting.scratch / "door.lorank"
    events = lorank.Events(frame.dropna(axis="columns"))
    model = lorank.BPR(32, random_state=0, num_threads=1).fit(events, show_progress=False)
    model.save(path, int8=True, items_only=frame.user.nunique() > 1)
    return path.read_bytes()


def is_held_out(frame: Any, by_time: bool) -> Any:
    """The last fifth, without cutting a basket."""
    times = frame.time.fillna(frame.groupby("user").cumcount())
    return (times if by_time else times.groupby(frame.user)).rank(method="max", pct=True) > 0.8


def replay(frame: Any, case: Case, image: bytes, scores: dict[str, list[float]]) -> None:
    held = is_held_out(frame, case.by_time)
    first, later = (list(map(Event._make, frame[part].itertuples(False))) for part in (~held, held))
    rank = 16 if case.users > 100 else 8
    sides = {"no learning": (0, b""), "learning": (rank, b""), "image": (0, image)}
    sides |= {"both": (rank, image)}
    doors = {side: Door(first + later, *form) for side, form in sides.items()}
    rules = Rules(frame.item.max() + 1, len(first) / 8)

    def add(events: Sequence[Event]) -> None:
        for event in events:
            rules.add(event)
            for door in doors.values():
                door.add(event)

    def ask(events: Sequence[Event]) -> None:
        user = events[0].user
        if wanted := {event.item for event in events} - (
            set() if case.repeats else rules.seen[user]
        ):
            lists = {side: door.top(user, case.repeats) for side, door in doors.items()}
            for side, listed in (lists | dict(rules.tops(user, case.repeats))).items():
                scores[side].append(ndcg(listed, wanted))

    add(first)
    if case.by_time:
        later.sort(key=lambda event: (event.time, event.user))
        questions = [list(basket) for _, basket in groupby(later, lambda e: (e.time, e.user))]
    else:
        questions = [list(own) for _, own in groupby(sorted(later), lambda e: e.user)]
    learn_every = len(questions) // case.learnings + 1
    ask_every = len(questions) * case.groups // MOST_LISTS + 1
    for number, events in enumerate(questions):
        if number % learn_every == 0:
            for door in doors.values():
                door.learn()
        if number % ask_every == 0:
            ask(events)
        if case.by_time:
            add(events)


def door(setting: Setting, report: Report) -> None:
    """The front door on small logs."""
    report.method = (
        f"Mean NDCG@{CUTOFF} over groups of random users who have ten events or more, at rank 8, "
        "or 16 for 300 users. By time, baskets of a group's last fifth are asked for in turn, "
        "and a model is learnt 6, 2 or 1 times in that fifth, for 1, 20 or 300 users. Otherwise "
        "each user's last fifth is asked for at once. The rules count the same events as the "
        "recommender. The image is in int8: the items of a fit to others, or a fit to a person's "
        f"first {EARLY_EVENTS:,} events."
    )
    for case in CASES:
        if not setting.sets(case.name):
            continue
        frame = read_log(setting, case.name)
        if case.users == 1:
            others, frame = frame[:EARLY_EVENTS], frame[EARLY_EVENTS:]
        else:
            others = frame[frame.user >= case.users * case.groups]
            others = others.sort_values("user", kind="stable")[:IMAGE_EVENTS]
        image = image_of(setting, others)
        scores: dict[str, list[float]] = defaultdict(list)
        for group in range(case.groups):
            replay(frame[frame.user // case.users == group], case, image, scores)
        means = {side: mean(values) for side, values in scores.items()}
        ours = {side: means.pop(side) for side in ("no learning", "learning", "image", "both")}
        rule = max(means, key=means.__getitem__)
        row = {"set": case.name + (", by time" if case.by_time else ""), "users": case.users}
        row |= {"list": "repeats" if case.repeats else "new", "lists": len(scores[rule])}
        report.rows.append({**row, "best rule": rule, "its figure": means[rule], **ours})


SECTIONS = [door]
