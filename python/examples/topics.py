"""Plots the information curve of a text file, and its topics at the suggested rank.

Usage: topics.py DOCUMENTS.txt OUT.png     (one document a line; needs matplotlib)
"""

import sys
from pathlib import Path

from matplotlib.figure import Figure

import lorank

MOST_TOPICS_SHOWN = 12


def plot(documents: list[str]) -> Figure:
    curve = lorank.information_curve(documents)
    topics = lorank.PLSA(curve.suggested_rank).fit(documents).topics(8)

    figure = Figure(figsize=(12, 9), layout="constrained")
    grid = figure.add_gridspec(2, height_ratios=[1, 2])
    upper, lower = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])
    left, right = upper.subplots(1, 2)
    for axes, values, label in (
        (left, curve.explained, "share of information explained"),
        (right, curve.held_out_perplexity, "held-out perplexity"),
    ):
        axes.semilogx(curve.ranks, values, marker="o", base=2)
        axes.axvline(curve.suggested_rank, linestyle=":", label="suggested")
        axes.set(xlabel="topics", ylabel=label)
        axes.legend()

    shown = topics[:MOST_TOPICS_SHOWN]
    lower.suptitle(f"P(word | topic) in {len(shown)} of {len(topics)} topics")
    for place, topic in enumerate(shown, 1):
        axes = lower.add_subplot(-(-len(shown) // 4), 4, place)
        axes.barh(topic.words, topic.probabilities)
        axes.invert_yaxis()
    return figure


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    plot(Path(sys.argv[1]).read_text(encoding="utf-8").splitlines()).savefig(sys.argv[2])
