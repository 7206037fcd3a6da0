import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

import lorank

RANKERS = {
    "bpr": lorank.BPR,
    "climf": lorank.CLiMF,
    "published": lambda *rank, **settings: lorank.CLiMF(*rank, published=True, **settings),
}
every_ranker = pytest.mark.parametrize("ranker", RANKERS.values(), ids=RANKERS)


def is_finite(model):
    return np.isfinite(model.user_factors).all() and np.isfinite(model.item_factors).all()


@pytest.mark.parametrize("ranker", [lorank.BPR, lorank.CLiMF])
def test_learns_the_tastes(ranker, likes):
    train, test = lorank.split(likes)
    result = lorank.evaluate(ranker(8).fit(train), train, test)
    assert result.ndcg > 2 * result.popularity.ndcg


@pytest.mark.parametrize(
    "setting",
    [
        {"iterations": 3},
        {"step_size": 0.123},
        {"weight_decay": 0.123},
        {"candidates": 3},
        {"graph_weight": 0.123},
        {"random_state": 7},
        {"random_state": np.random.default_rng(0)},
        {"random_state": np.random.RandomState(0)},
        {"weighted": True},
        {"block_count": 3},
        {"climf_weight": 0.987},
        {"published": True},
    ],
    ids=lambda setting: next(iter(setting)),
)
def test_each_setting_reaches_the_library(setting, likes):
    ratings = likes.multiply(np.arange(60) % 5 + 1)
    graph = sparse.eye(60, k=4)
    default = lorank.CLiMF(4).fit(ratings, graph).item_factors
    assert not np.array_equal(lorank.CLiMF(4, **setting).fit(ratings, graph).item_factors, default)


def test_a_graph_of_no_weight_is_plain_bpr(bpr, likes):
    model = lorank.BPR(8, graph_weight=0).fit(likes, sparse.eye(60, k=4))
    assert_array_equal(model.item_factors, bpr.item_factors)


@every_ranker
@pytest.mark.parametrize("name", ["learning_rate", "regularization"])
def test_implicits_settings_fail_loudly(ranker, name):
    with pytest.raises(TypeError, match="another scale"):
        ranker(**{name: 0.01})
    with pytest.raises(TypeError, match="another scale"):
        setattr(ranker(), name, 0.01)
    with pytest.raises(TypeError, match="positional"):
        ranker(64, 0.01)


@pytest.mark.parametrize("setting", [{"iterations": 0}, {"step_size": -1}, {"factors": 0}])
def test_bad_settings_are_not_taken_for_defaults(setting, likes):
    with pytest.raises(ValueError, match=r"iterations|step_size|rank"):
        lorank.BPR(**setting).fit(likes)


def test_a_callback_sees_each_epoch_and_changes_nothing(likes):
    model = lorank.BPR(8, iterations=6)
    epochs = []
    model.fit(likes, callback=lambda *report: epochs.append((*report, model.recommend(0)[0])))
    assert [epoch for epoch, *_ in epochs] == list(range(6))
    assert epochs[-1][2] < epochs[0][2]
    assert_array_equal(epochs[-1][3], model.recommend(0)[0])
    assert_array_equal(model.item_factors, lorank.BPR(8, iterations=6).fit(likes).item_factors)


def test_a_callback_stops_early(likes):
    model = lorank.BPR(8, mix=False).fit(likes, callback=lambda epoch, *_: epoch == 1)
    assert model.update_count == 2 * likes.nnz


def test_a_failed_fit_keeps_the_old_model(bpr, likes):
    before = bpr.item_factors
    with pytest.raises(ZeroDivisionError):
        bpr.fit(likes[:9], callback=lambda *_: 1 / 0)
    assert_array_equal(bpr.item_factors, before)


def test_a_warm_start_on_grown_data(bpr, likes):
    grown = sparse.block_diag([likes, np.ones((2, 3))])
    warm = lorank.BPR(8, iterations=1, step_size=1e-6).fit(grown, start=bpr)
    assert warm.item_factors.shape == (63, 8)
    assert np.abs(warm.item_factors[:60] - bpr.item_factors).max() < 1e-3


def test_a_user_with_every_item_is_skipped():
    assert lorank.BPR(4).fit([[1, 1, 1], [1, 0, 0]]).skipped_users == 1


def test_many_users_of_two_items_are_trained():
    X = sparse.csr_matrix(np.tile(np.eye(2), (35_000, 1)))
    assert lorank.BPR(2, iterations=1).fit(X).update_count == 70_000


@pytest.mark.parametrize("block_count", [1, 64])
def test_every_item_is_drawn_as_a_negative(block_count):
    X = [[1] + [0] * 12]
    loops = np.eye(13)  # These make items take part that no one has, and pull nothing.
    model = lorank.BPR(2, iterations=400, block_count=block_count)
    after = model.fit(X, loops).item_factors
    model.step_size = 1e-20
    assert (after != model.fit(X, loops).item_factors).all()


def test_a_user_with_all_but_one_item():
    model = lorank.BPR(4, iterations=3).fit([[1] * 999 + [0], [0] * 999 + [1]])
    assert (model.item_factors @ model.user_factors[0]).argmin() == 999


def test_an_item_that_no_one_has_stays_out_of_the_way(likes):
    model = lorank.BPR(8).fit(sparse.hstack([likes, np.zeros((120, 1))]))
    assert 60 not in model.recommend(np.arange(120), N=3, filter_already_liked_items=False)[0]


@every_ranker
def test_a_huge_step_is_finite_or_an_error(ranker, likes):
    try:
        assert is_finite(ranker(8, step_size=1e30).fit(likes))
    except FloatingPointError as error:
        assert "step" in str(error)


@every_ranker
@pytest.mark.parametrize("X", [np.eye(2), np.zeros((3, 3)), np.diag([0, 1, 0])])
def test_tiny_data(ranker, X):
    assert is_finite(ranker(16).fit(X))


@every_ranker
def test_one_user_with_very_many_items(ranker):
    assert is_finite(ranker(2, iterations=1).fit([[1] * 100_000 + [0] * 10]))


def test_a_graph_of_the_wrong_shape(likes):
    with pytest.raises(ValueError, match=r"3 x 3.*60 x 60"):
        lorank.BPR().fit(likes, np.eye(3))
