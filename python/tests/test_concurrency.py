"""Threads, the GIL, Ctrl-C and fork."""

import multiprocessing
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lorank


def fit_on_threads(X, count=2):
    return (
        lorank.BPR(8, block_count=4, num_threads=count).fit(X).item_factors,
        lorank.PLSA(8, block_count=4, n_jobs=count).fit(X).components_.T,
    )


@pytest.mark.parametrize("count", [2, 5, 0, -1, -2])
def test_threads_change_nothing(likes, count):
    assert_array_equal(fit_on_threads(likes, count), fit_on_threads(likes, 1))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_training_after_a_fork(likes):
    expected = fit_on_threads(likes)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(fit_on_threads, [likes]).get(60), expected)


def test_one_model_serves_many_threads(bpr, likes):
    with ThreadPoolExecutor(4) as pool:
        lists = list(pool.map(lambda user: bpr.recommend(user, likes[user])[0], range(120)))
    assert_array_equal(lists, bpr.recommend(np.arange(120), likes)[0])


@pytest.mark.parametrize(
    "endless",
    [
        lambda X: lorank.BPR(iterations=10**9).fit(X),
        lambda X: lorank.PLSA(max_iter=10**9, tol=0).fit(X),
        lambda X: lorank.information_curve(X, max_iter=10**9, tol=0),
    ],
    ids=["bpr", "plsa", "curve"],
)
def test_ctrl_c(endless, likes):
    # A job started in the background inherits an ignored SIGINT.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()
            endless(likes)
    finally:
        signal.signal(signal.SIGINT, previous)


def test_the_gil_is_released():
    """With forced switches out of the way, the other thread runs only if a call lets go."""
    model = lorank.BPR.from_factors(np.ones((1, 64)), np.ones((2000, 64)))
    go, ran = threading.Event(), []
    other = threading.Thread(target=lambda: ran.append(go.wait()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e3)
    try:
        other.start()
        go.set()
        for _ in range(100_000):
            model.recommend(0, filter_already_liked_items=False)
            if ran:
                break
        assert ran
    finally:
        sys.setswitchinterval(interval)
        other.join()
