"""Exports and lists hold what they should, and nothing of one user."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

import lorank
from lorank import Events


def exported(model, path, **options):
    model.save(path, items_only=True, **options)
    return lorank.load(path)


@pytest.fixture
def films(likes):
    """Their ids are numbers that are also rows."""
    users, items = likes.nonzero()
    return pd.DataFrame({"user": users, "item": items + 1})


def test_a_popularity_of_one_is_not_one_user(path):
    model = lorank.BPR.from_factors(None, np.eye(3), popularity=np.array([2, 8, 4]) / 8)
    assert exported(model, path).recommend_ids(history=[]) == ["1", "2", "0"]


def test_an_import_may_say_which_items_have_one_user(path):
    model = lorank.BPR.from_factors(None, np.eye(3), [1, 8, 4], user_counts=[1, 8, 4])
    assert exported(model, path).recommend_ids(history=[]) == ["1", "2"]


def test_an_item_folded_in_from_one_user_is_left_out(bpr, path):
    bpr.partial_fit_items([60, 61], np.array([np.arange(120) == 1, np.arange(120) % 40 == 1]))
    device = exported(bpr, path)
    assert device.item_factors[60:].any(axis=1).tolist() == [False, True]
    assert {"60", "61"} & set(device.recommend_ids(history=[1], N=100)) == {"61"}


def scores_of(model, history):
    profile = lorank.Profile(model)
    profile.like_ids(history)
    rows, scores = profile.recommend(1000)
    return dict(zip(np.array(model.item_ids)[rows], scores, strict=True))


def test_an_export_has_no_link_trend_or_count_of_one_user(path):
    """All go round 30 items, but one user goes from 3 to 18 and on to an item of their own."""
    users, steps = np.divmod(np.arange(300 * 6), 6)
    rounds = pd.DataFrame({"user": users, "item": (users + steps) % 30, "time": steps})
    alone = pd.DataFrame({"user": "one", "item": [3, 18, 99] * 20, "time": np.arange(60) + 10})
    # One epoch keeps the fixed weights, which have links whatever the factors explain.
    model = lorank.BPR(8, iterations=1).fit(Events(pd.concat([rounds, alone])))
    whole, device = exported(model, path, keep_rare=True), exported(model, path)
    everything, safe = scores_of(whole, [3]), scores_of(device, [3])
    assert "99" in everything and "99" not in safe
    assert safe.pop("18") < everything["18"] - 0.01
    assert safe == pytest.approx({name: everything[name] for name in safe})
    assert not device.item_factors[-1].any()
    assert device._fitted.popularity()[-1] == device._fitted.c.user_counts[30] == 0

    # Nor do that user's twenty late events of a shared item make it the trend.
    first_list = device._fitted.popularity()
    assert first_list[[3, 18]].max() < 1.5 * np.median(first_list)


def test_an_export_is_in_the_order_of_its_ids_unless_the_caller_chose_the_rows(films, bpr, path):
    model = lorank.BPR(8).fit(Events(films))
    model.partial_fit_items([60], np.arange(120) % 4 == 3, ids=["0"])
    device = exported(model, path)
    assert device.item_ids == tuple(map(str, range(61)))
    assert device.similar_ids(0) == model.similar_ids(0)
    bpr.item_ids = range(59, -1, -1)
    assert exported(bpr, path).item_ids == bpr.item_ids


def test_an_item_with_no_vector_is_like_no_other(likes, path):
    secret = sparse.csr_matrix(([1], ([7], [0])), (120, 1))
    model = lorank.BPR(8).fit(sparse.hstack([likes, secret, 0 * secret]))
    device = exported(model, path)
    assert set(model.similar_ids(61)) <= {"61"}
    assert set(device.similar_ids(60)) <= {"60"}
    assert len(device.recommend_ids(history=[60, 61])) == 10


def test_new_items_are_among_each_others_similar_items(bpr):
    tags = sparse.csr_matrix(np.eye(4)[np.arange(60) % 4])
    bpr.partial_fit_items([60, 61], neighbours=lorank.item_graph(tags, 15, newcomers=tags[[1, 1]]))
    assert bpr.similar_ids(60, N=2) == ["60", "61"]
    assert bpr.similar_ids(60, N=1, exclude=[60]) == ["61"]
    assert bpr.similar_ids(60, only=[0, 1]) == ["1", "0"]


def test_old_items_are_not_taken_for_rare_ones(films):
    days = np.where(films.item <= 30, 0, 100)
    model = lorank.BPR(8).fit(Events(films, time=1.7e9 + 86400 * days, half_life=2))
    cosines = dict(zip(*model.similar_items(1, N=60, cosine=True), strict=True))
    rows, scores = model.similar_items(1, N=60)
    users = films.item.value_counts().sort_index().to_numpy()[rows[1:]]
    expected = [cosines[row] for row in rows[1:]] * users / (users + 3)
    assert scores[1:] == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("has_times", [False, True])
def test_low_ratings_stay_out_of_lists(films, has_times):
    films = films.assign(rating=np.where(films.index % 3 == 0, 2, 5))
    events = Events(films, value="rating", time=films.index if has_times else None, min_value=4)
    model = lorank.BPR(8).fit(events)

    def lists_low(*user_items):
        rows, _ = model.recommend(range(120), *user_items, N=60)
        return (rows[films.user] == films.item.to_numpy()[:, None] - 1).any()

    assert not lists_low(events.matrix)
    assert not set(model.recommend(0, events.matrix[0], N=60)[0] + 1) & set(films.item[:1])
    model.partial_fit_users(range(120), events.matrix)
    model.partial_fit_items(range(60), events.matrix.T)
    assert not lists_low() and not lists_low(events.matrix)


def test_what_next_leaves_a_low_rating_out_until_the_item_is_liked(films):
    films = films.assign(rating=np.where(films.index == 0, 2, 5), time=films.index)
    model, low = lorank.BPR(8).fit(Events(films, min_value=4)), str(films.item[0])
    assert set(model.item_ids) - set(model.recommend_ids(0, 60, keep_seen=True)) == {low}
    assert low in model.recommend_ids(0, 60, history=[low], keep_seen=True)


def test_in_one_persons_log_similar_items_are_those_that_go_together():
    """Each visit goes through one of six groups of four apps."""
    random = np.random.default_rng(0)
    apps = np.concatenate([4 * random.integers(6) + random.permutation(4) for _ in range(250)])
    model = lorank.BPR(8).fit(Events(user=["me"] * len(apps), item=apps, time=range(len(apps))))
    for app in range(24):
        assert {int(other) // 4 for other in model.similar_ids(app, 4)} == {app // 4}


def test_items_that_are_folded_in_get_their_share_of_the_lists():
    """Only popularity tells these items apart."""
    random = np.random.default_rng(0)
    had = sparse.csr_matrix(random.random((1500, 200)) < 0.02 * random.lognormal(0, 1, 200))
    folded, trained = lorank.BPR(16).fit(had[:, :160]), lorank.BPR(16).fit(had)
    folded.partial_fit_items(range(160, 200), had[:, 160:].T)
    shares = [(model.recommend(range(1500))[0] >= 160).mean() for model in (folded, trained)]
    assert shares[0] == pytest.approx(shares[1], rel=0.25)


def test_a_profile_has_calls_for_ids(films):
    model = lorank.BPR(8).fit(Events(films))
    profile = lorank.Profile(model)
    profile.like_ids(5)
    profile.like_ids(["9", 5.0])
    profile.dislike_ids("13")
    with pytest.warns(UserWarning, match="2571"):
        profile.like_ids(2571)
    profile = pickle.loads(pickle.dumps(profile))
    assert profile.history_ids == {"5": 2, "9": 1, "13": -1}
    assert profile.history == {4: 2, 8: 1, 12: -1}
    listed = profile.recommend_ids(5)
    assert {int(item) % 4 for item in listed} == {1}
    assert_array_equal(profile.recommend(5)[0] + 1, list(map(int, listed)))
    assert profile.recommend_ids(only=[5, 17, 21], exclude=[21]) == ["17"]
    assert profile.recommend_ids(only=[5], keep_seen=True) == ["5"]
    assert sorted(profile.explain_ids(listed[0])) == ["5", "9"]


def test_explaining_another_row_does_not_name_the_stored_users_items(bpr, likes):
    assert sorted(bpr.explain(0, likes[1], 5, N=60)[0]) == likes[1].indices.tolist()
