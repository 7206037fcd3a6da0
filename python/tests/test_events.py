"""From a table of events to lists of ids."""

import pickle
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import lorank


@pytest.fixture
def frame(likes):
    users, items = likes.nonzero()
    return pd.DataFrame({"user": [f"u{user}" for user in users], "item": items + 100})


@pytest.fixture
def model(frame):
    return lorank.BPR(8).fit(lorank.Events(frame))


@pytest.fixture(scope="module")
def fashions():
    """Each item is in fashion for about ten days of a hundred."""
    random = np.random.default_rng(1)
    days = random.integers(100, size=4000)
    items = 2 * days + random.integers(20, size=4000) - random.integers(20, size=4000)
    users = random.integers(400, size=4000)
    return pd.DataFrame({"user": users, "item": items, "time": 1_700_000_000 + 86400 * days})


def pairs(events):
    entries = events.matrix.todok().items()
    return {(events.user_ids[row], events.item_ids[column]): n for (row, column), n in entries}


@pytest.mark.parametrize("dtype", ["float64", "Int64", "object", "category", "string"])
def test_ids_are_the_same_in_any_type_and_missing_ones_are_counted(dtype):
    items = pd.Series([10, 9, None, 10], dtype="Int64").astype(dtype)
    events = lorank.Events(user=["b", "a\0é", "a", "b"], item=items, value=[1, 2, np.nan, 3])
    assert (events.user_ids, events.item_ids) == (("a\0é", "b"), ("9", "10"))
    assert_array_equal(events.matrix.toarray(), [[2, 0], [0, 4]])
    assert events.left_out_count == 1


def test_many_events_agree_with_pandas():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(9000, size=(300_000, 2)), columns=["user", "item"])
    events = lorank.Events(frame.astype({"user": str}))
    expected = frame.value_counts().sort_index()
    assert events.item_ids == tuple(map(str, sorted(set(frame.item))))
    assert_array_equal(events.matrix.data, expected)
    assert_array_equal(events.matrix.indices, expected.index.get_level_values("item"))


@pytest.mark.parametrize(
    ("settings", "error", "cause"),
    [
        ({"user": "userId"}, KeyError, "among the columns"),
        ({"value": [1, -1]}, ValueError, "event 1 has a negative"),
        ({"value": [1]}, ValueError, "length"),
        ({"half_life": 5}, ValueError, "times"),
        ({"time": [1.7e9, 1.7e12], "half_life": 5}, ValueError, "row 1 .* form of the others"),
        ({"time": [1.7e9, None]}, ValueError, "row 1 has no time"),
        ({"time": ["2024", "2025"], "time_format": "%j"}, ValueError, "has a year"),
        ({"value": ["view", "buy"]}, ValueError, "values="),
        ({"value": ["view", "buy"], "values": {"view": 1}}, ValueError, "none for .'buy'"),
        ({"item": np.array([2**24 + 1, 2], np.float32)}, ValueError, "lost digits"),
        ({"item": np.array([2**53 + 1, 2], np.float64)}, ValueError, "lost digits"),
        ({"time": [45304, 45305], "half_life": 5}, ValueError, "seconds"),
        ({"time": ["01/02/2024", "02/02/2024"]}, ValueError, "01/02/2024"),
        ({"item": [1e18, 2]}, ValueError, "lost digits"),
        ({"min_value": 4}, ValueError, "values"),
    ],
)
def test_bad_events_are_named(settings, error, cause):
    with pytest.raises(error, match=cause):
        lorank.Events({"user": ["a", "b"], "item": [1, 2]}, **settings)


def test_ids_go_in_and_come_out(model, likes, path):
    rows, _ = model.recommend(model.find_user("u1"), N=3)
    assert model.recommend_ids("u1", N=3) == [str(100 + row) for row in rows]
    assert not {int(item) - 100 for item in model.recommend_ids("u1", 60)} & set(likes[1].indices)
    assert model.recommend_ids("u1", only=[101, "102"], exclude=[102], keep_seen=True) == ["101"]
    assert model.similar_ids(101)[0] == "101"
    assert {int(item) % 4 for item in model.similar_ids(101, N=5)} == {1}
    with pytest.raises(KeyError):
        model.recommend_ids("stranger")

    model.save(path, int8=True, items_only=True)
    with pytest.warns(UserWarning, match="'tent'"):
        listed = lorank.load(path).recommend_ids(history=[105, "tent", 101.0], N=5)
    assert {int(item) % 4 for item in listed} == {1}
    assert not {"101", "105"} & set(listed)


def test_similar_items_allow_for_how_many_have_them(bpr, likes):
    cosines = dict(zip(*bpr.similar_items(1, N=60, cosine=True), strict=True))
    rows, scores = bpr.similar_items(1, N=4)
    users = likes[:, rows[1:]].getnnz(axis=0)
    assert_allclose(scores[1:], [cosines[row] for row in rows[1:]] * users / (users + 3), rtol=1e-4)


def test_low_ratings_count_as_seen_in_every_part(frame):
    frame["stars"] = np.where(np.arange(len(frame)) % 3 == 0, 1, 5)
    events = lorank.Events(frame, value="stars", min_value=4)
    train, test = lorank.split(events)
    assert pairs(train) | pairs(test) == pairs(events)
    assert train.item_ids == test.item_ids == events.item_ids
    low = set(frame.query("user == 'u0' and stars == 1").item.astype(str))
    for part in events, train:
        assert low and not low & set(lorank.BPR(8).fit(part).recommend_ids("u0", 60))


def test_a_warm_start_matches_by_id(frame):
    model = lorank.BPR(8, mix=False).fit(lorank.Events(frame))
    more = pd.concat([frame[frame.user != "u2"], pd.DataFrame({"user": ["a"], "item": [7]})])
    warm = lorank.BPR(8, iterations=1, step_size=1e-6, mix=False)
    warm.fit(lorank.Events(more), start=model)
    assert warm.item_ids == ("7", *model.item_ids)
    assert "u2" not in warm.user_ids
    assert warm.recommend_ids("u1", 3, exclude=[7]) == model.recommend_ids("u1", 3)
    today = lorank.BPR(8).fit(lorank.Events(user=["u1"], item=[100]), start=model, add=True)
    assert set(today.recommend_ids("u1", 60)) == set(model.recommend_ids("u1", 60)) - {"100"}
    with pytest.raises(ValueError, match="no item of the start"):
        lorank.BPR(8).fit(lorank.Events(frame.assign(item=frame.item + 1000)), start=model)


def test_evaluation_matches_by_id(frame):
    train, test = lorank.split(lorank.Events(frame))
    model = lorank.BPR(8).fit(train)
    result = lorank.evaluate(model, train, test)
    assert result == lorank.evaluate(model, train.matrix, test.matrix)
    best = model.recommend_ids("u1", 1)[0]
    other = lorank.Events(user=["u1", "u1", "stranger"], item=[best, "1", "2"])
    assert lorank.evaluate(model, train, other).recall == 0.25


@pytest.mark.parametrize("cut", [{}, {"last": 0.2}, {"last": "each"}])
def test_a_model_that_has_learnt_from_the_test_part_is_refused(shop, cut):
    events = lorank.Events(shop[shop.day < 5])
    train, test = lorank.split(events, **cut)
    leaked = lorank.BPR(8).fit(events)
    for parts in (train, test), (train.matrix, test.matrix):
        with pytest.raises(ValueError, match=r"learnt from (\d+) of the \1 test entries"):
            lorank.evaluate(leaked, *parts, keep_seen=True)
    with pytest.raises(ValueError, match="start would flatter"):
        lorank.BPR(8).fit(train, start=leaked)
    honest = lorank.BPR(8).fit(train, start=lorank.BPR(8).fit(train))
    assert lorank.evaluate(honest, train, test, keep_seen=True).question_count > 0


def test_an_item_that_was_only_seen_may_be_a_test_item(frame):
    train, test = lorank.split(lorank.Events(frame))
    rows, columns = (train.matrix + test.matrix).nonzero()
    ids = {"user": np.take(train.user_ids, rows), "item": np.take(train.item_ids, columns)}
    viewed = lorank.Events(**ids, value=train.matrix.toarray()[rows, columns], min_value=1)
    assert lorank.evaluate(lorank.BPR(8).fit(viewed), viewed.matrix, test.matrix).ndcg > 0.5


def test_a_half_life_follows_the_fashion(fashions):
    def result(mix=None, **settings):
        train, test = lorank.split(lorank.Events(fashions, time="time", **settings), last=0.05)
        assert 150 < test.matrix.sum() <= 200
        return lorank.evaluate(lorank.BPR(8, mix=mix).fit(train), train, test)

    leaning = result(half_life=5)
    assert min(leaning.ndcg, leaning.recent_popularity.ndcg, result().ndcg) > 3 * result(False).ndcg
    with pytest.raises(ValueError, match="last="):
        lorank.split(lorank.Events(fashions, time="time", half_life=5))


def test_times_mean_the_same_in_any_type_and_survive_pickling(fashions):
    expected = lorank.Events(fashions, time="time", half_life=5)
    dates = pd.to_datetime(fashions.time, unit="s")
    for times in dates, dates.astype(str), dates.dt.tz_localize("UTC"):
        events = lorank.Events(fashions, time=times, half_life=timedelta(hours=120))
        assert pairs(pickle.loads(pickle.dumps(events))) == pairs(expected)
