import runpy
from pathlib import Path

import numpy as np


def test_the_example_plots_the_planted_topics(counts):
    plot = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "topics.py"))["plot"]
    figure = plot([" ".join(f"w{t}" for t in np.repeat(row.indices, row.data)) for row in counts])
    curves, topics = figure.subfigs
    assert (len(curves.axes), len(topics.axes)) == (2, 4)
    for axes in topics.axes:
        assert len({int(label.get_text()[1:]) % 4 for label in axes.get_yticklabels()}) == 1
