"""No step's cost follows the size of the whole."""

import itertools
import time
import tracemalloc

import numpy as np
import pytest
from scipy import sparse

import lorank
from lorank._calls import budgets


def steps_to_do(rows, seconds_for, monkeypatch):
    """How long each step takes, by a made-up clock."""
    now, spent = 0.0, []
    monkeypatch.setattr(time, "perf_counter", lambda: now)
    for budget in itertools.islice(budgets(1024), 1000):
        spent.append(seconds_for(min(budget, rows)))
        now, rows = now + spent[-1], rows - budget
        if rows <= 0:
            return spent
    pytest.fail("the steps never end")


@pytest.mark.parametrize("fixed", [0.09, 0.2, 5])
def test_a_cost_that_no_budget_lessens_never_dominates(fixed, monkeypatch):
    spent = steps_to_do(10**7, lambda rows: fixed + rows * 2e-5, monkeypatch)
    # An eighth of each step, once a few steps have found the budget.
    assert len(spent) * fixed < sum(spent) / 8 + 5 * fixed
    assert max(spent) < 8.1 * spent[0]


def test_explaining_reads_one_users_row():
    model = lorank.BPR.from_factors(None, np.eye(4))
    everyone = sparse.csr_matrix(np.ones((500_000, 4)))
    tracemalloc.start()
    try:
        assert model.explain(7, everyone, 2, N=1)[0] == 2
        assert tracemalloc.get_traced_memory()[1] < 100_000
    finally:
        tracemalloc.stop()
