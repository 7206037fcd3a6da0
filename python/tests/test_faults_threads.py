"""Threads may share any object: every update lands, and no one sees half of one."""

import copy
import multiprocessing
import pickle
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import lorank

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


@pytest.fixture(autouse=True)
def eager_switches():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    yield
    sys.setswitchinterval(interval)


def on_threads(function, arguments):
    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(function, arguments))


def in_a_child(function):
    """Whether a forked child gets through `function`."""
    child = multiprocessing.get_context("fork").Process(target=function)
    child.start()
    child.join(30)
    child.kill()
    return child.exitcode == 0


def test_every_batch_of_a_stream_lands(counts):
    batch = sparse.vstack([counts] * 10)
    shared, alone = lorank.PLSA(4), lorank.PLSA(4)
    on_threads(shared.partial_fit, [batch] * 16)
    for _ in range(16):
        alone.partial_fit(batch)
    assert_array_equal(shared.components_, alone.components_)


def test_every_new_user_lands(plain, likes):
    plain.partial_fit_users([160], likes[0])
    on_threads(lambda row: plain.partial_fit_users([120 + row], likes[row]), range(40))
    assert_array_equal(
        plain.recommend(range(120, 160))[0],
        plain.recommend(range(40), likes[:40], recalculate_user=True)[0],
    )


def test_every_new_item_lands(bpr, likes):
    owners = likes.T.tocsr()
    on_threads(lambda row: bpr.partial_fit_items([60 + row], owners[row]), range(40))
    assert bpr.item_factors.shape == (100, 8)
    assert bpr.item_factors.any(axis=1).all()


def test_every_name_lands(bpr):
    kinds = {"user_ids": 120, "user_labels": 120, "item_ids": 60, "item_labels": 60}
    for turn in range(20):
        names = {kind: tuple(f"{turn}-{row}" for row in range(n)) for kind, n in kinds.items()}
        on_threads(lambda setting: setattr(bpr, *setting), names.items())
        assert {kind: getattr(bpr, kind) for kind in kinds} == names


def test_every_click_lands():
    model = lorank.BPR.from_factors(None, np.random.default_rng(0).normal(size=(1000, 32)))
    shared, alone = lorank.Profile(model, 1000), lorank.Profile(model, 1000)
    on_threads(lambda item: (shared.like(item), shared.recommend()), range(400))
    alone.like(range(400))
    assert sorted(shared.explain(0, N=1000)[0]) == list(range(400))
    assert_allclose(shared.recommend()[1], alone.recommend()[1], rtol=1e-3)


def test_what_a_callback_takes_of_a_model_stays_as_it_was(likes):
    model, taken = lorank.BPR(8, iterations=3), []
    model.fit(likes, callback=lambda *_: taken.append((copy.copy(model), model.recommend(0))))
    for snapshot, ranking in taken:
        assert_array_equal(snapshot.recommend(0), ranking)


def test_an_update_during_a_fit_is_not_lost(bpr, likes):
    update = threading.Thread(target=bpr.partial_fit_users, args=([120], likes[0]))

    def interfere(epoch, *_):
        if epoch == 0:
            update.start()
            update.join(0.1)

    bpr.fit(likes, callback=interfere, start=bpr)
    update.join()
    assert len(bpr.user_factors) == 121


@pytest.mark.parametrize("kind", ["topics", "ranker", "profile"])
def test_forks_and_pickles_amid_updates(kind, bpr, likes, counts):
    shared, update = {
        "topics": (lorank.PLSA(4), lambda plsa: plsa.partial_fit(counts).transform(counts)),
        "ranker": (bpr, lambda model: model.partial_fit_users([0], likes[1])),
        "profile": (lorank.Profile(bpr), lambda profile: profile.like(range(30))),
    }[kind]
    done = threading.Event()

    def keep_updating():
        while not done.is_set():
            update(shared)

    with ThreadPoolExecutor(2) as pool:
        updates = [pool.submit(keep_updating) for _ in range(2)]
        try:
            for _ in range(5):
                assert in_a_child(lambda: update(shared))
                update(pickle.loads(pickle.dumps(shared)))
        finally:
            done.set()
    assert [future.result() for future in updates] == [None, None]
