"""Plots the information curve of a text file, and its topics at the suggested rank.

Usage: topics.py DOCUMENTS.txt OUT.png     (one document a line; needs scikit-learn and matplotlib)
"""

import sys
from pathlib import Path

from matplotlib.figure import Figure
from sklearn.feature_extraction.text import CountVectorizer

import lorank

MOST_TOPICS_SHOWN = 12


def plot(documents: list[str]) -> Figure:
    vectorizer = CountVectorizer(stop_words="english", min_df=2)
    counts = vectorizer.fit_transform(documents)
    words = vectorizer.get_feature_names_out()
    curve = lorank.information_curve(counts)
    terms, weights = lorank.PLSA(curve.suggested_rank).fit(counts).top_terms(8)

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

    shown = min(len(terms), MOST_TOPICS_SHOWN)
    lower.suptitle(f"P(word | topic) in {shown} of {len(terms)} topics")
    for topic in range(shown):
        axes = lower.add_subplot(-(-shown // 4), 4, topic + 1)
        axes.barh(words[terms[topic]], weights[topic])
        axes.invert_yaxis()
    return figure


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    plot(Path(sys.argv[1]).read_text(encoding="utf-8").splitlines()).savefig(sys.argv[2])
