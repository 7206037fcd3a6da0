"""Pickles that a release's package saved hold all that they held, and can still be used."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from describe import describe

import lorank

CASES = [
    pytest.param(path.with_name(f"{name}.pickle"), answer, id=f"{path.parent.name} {name}")
    for path in sorted(Path(__file__).parent.glob("*/pickles.json"))
    for name, answer in json.loads(path.read_text()).items()
]


@pytest.mark.parametrize(("path", "answer"), CASES)
def test_it_opens_whole(path, answer):
    thing = pickle.loads(path.read_bytes())
    assert describe(thing) == answer
    assert describe(pickle.loads(pickle.dumps(thing))) == answer
    assert answer["class"] in repr(thing)
    if isinstance(thing, lorank.PLSA):
        assert thing.fit_transform(np.eye(8)).shape == (8, answer["n_components"])
    if isinstance(thing, lorank.Recommender):
        assert thing.fit(np.eye(8), show_progress=False).item_factors.shape[0] == 8
