"""Clocks, and turns for the sides of a comparison."""

import resource
import time
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from statistics import median
from typing import TypeVar

Key = TypeVar("Key")


def cpu_time() -> float:
    """Of this process and of its children that have ended."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def seconds(work: Callable[[], object], clock: Callable[[], float] = cpu_time) -> float:
    start = clock()
    work()
    return clock() - start


def median_gap(moments: Sequence[float]) -> float:
    """The median pass, from the moments at which passes ended."""
    return median(later - earlier for earlier, later in pairwise(moments))


def alternate(sides: Mapping[Key, Callable[[], float]], rounds: int) -> dict[Key, float]:
    """Each side's least. They take turns, so that a change in the machine's load hits them all."""
    turns = [{name: side() for name, side in sides.items()} for _ in range(rounds)]
    return {name: min(turn[name] for turn in turns) for name in sides}
