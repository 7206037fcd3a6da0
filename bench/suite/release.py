"""Work that an earlier release's package does too, in a process of that release's own Python.

So this file imports nothing else of the suite's, and uses only what every release has.
"""

import pickle
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import lorank


def fit_and_save(train: Any, ids: Sequence[Any], seed: int, path: Path, **form: bool) -> None:
    """A default fit. `ids` are those of the users and of the items, or both None."""
    model = lorank.BPR(random_state=seed).fit(train, show_progress=False)
    model.user_ids, model.item_ids = ids
    model.save(path, **form)


def fit_seconds(train: Any) -> float:
    start = time.process_time()
    lorank.BPR(num_threads=1).fit(train, show_progress=False)
    return time.process_time() - start


def fit_topics(counts: Any, topic_count: int, seed: int) -> tuple[float, Any]:
    """The CPU seconds of a default fit, and its topics."""
    start = time.process_time()
    model = lorank.PLSA(topic_count, random_state=seed, n_jobs=1).fit(counts)
    return time.process_time() - start, model.components_


def visitors_ndcg(train: Any, cases: Sequence[Any], seed: int, path: Path) -> list[float]:
    """For each case of what visitors have shown and want, on an int8, items-only image."""
    fit_and_save(train, (None, None), seed, path, int8=True, items_only=True)
    device: Any = lorank.load(path)
    return [lorank.evaluate(device, shown, wanted).ndcg for shown, wanted in cases]


def top_seconds(path: Path, queries: Sequence[Any]) -> float:
    """CPU seconds for the top ten of each query, of users and their rows: the least of five."""
    model: Any = lorank.load(path)
    model.num_threads = 1
    times = []
    for _ in range(5):
        start = time.process_time()
        for users, rows in queries:
            model.recommend(users, rows, N=10)
        times.append(time.process_time() - start)
    return min(times)


def run(python: Path | None, work: Callable[..., Any], *arguments: Any) -> Any:
    """One of those, under that Python or else here."""
    if python is None:
        return work(*arguments)
    request = pickle.dumps((work.__name__, arguments))
    return pickle.loads(subprocess.check_output([python, "-I", __file__], input=request))


if __name__ == "__main__":
    name, given = pickle.load(sys.stdin.buffer)
    pickle.dump(globals()[name](*given), sys.stdout.buffer)
