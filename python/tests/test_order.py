"""What comes next, what comes again, and what times may and may not change."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import lorank
from lorank import Events

RULES = "popularity", "recent_popularity", "most_recent", "most_used", "follow_counts"


def fit(events, seed=0, **settings):
    return lorank.BPR(16, random_state=seed, num_threads=1, **settings).fit(events)


@pytest.fixture(scope="module")
def past(shop):
    return shop[shop.day < 25]


@pytest.fixture(scope="module")
def future(shop):
    return shop[shop.day.between(25, 29)]


@pytest.fixture(scope="module")
def model(past):
    return fit(Events(past))


@pytest.fixture(scope="module")
def rounds():
    """Each user goes round the same 30 items, from a place of their own."""
    users, steps = np.divmod(np.arange(300 * 12), 12)
    return fit(Events(user=users, item=(7 * users + steps) % 30, time=steps))


def test_a_history_is_oldest_first_and_a_list_in_it_is_a_basket(rounds):
    assert rounds.recommend_ids(history=[20, 5], N=1) == ["6"]
    assert rounds.recommend_ids(history=[5, 20], N=1) == ["21"]
    assert rounds.explain_ids(None, 21, N=1, history=[5, 20]) == ["20"]
    together = rounds.recommend_ids(history=[[5, 20]], N=30)
    for history in [(20, 5)], {5, 20}, [np.array([20, 5]), []]:
        assert rounds.recommend_ids(history=history, N=30) == together
    assert set(together[:2]) == {"6", "21"}


def test_a_known_user_is_asked_for_with_fresh_events(rounds):
    assert rounds.recommend_ids(0, N=1) == ["12"]
    assert rounds.explain_ids(0, 12, N=1) == ["11"]
    fresh = rounds.recommend_ids(0, N=30, history=[12, 13, 14])
    assert fresh[0] == "15"
    assert set(fresh) == set(map(str, range(15, 30)))
    assert rounds.recommend_ids(0, N=1, history=[3, 4, 5], keep_seen=True) == ["6"]


def test_lists_for_several_users_are_those_for_each(model):
    users = model.user_ids[::20]
    for options in {}, {"keep_seen": True}, {"only": model.item_ids[:3]}, {"N": 10**9}:
        each = [model.recommend_ids(user, **options) for user in users]
        assert model.recommend_ids(users=users, **options) == each
    assert model.recommend_ids(users=[]) == []
    for wrong in {}, {"users": users, "history": [1]}, {"users": users, "user_id": users[0]}:
        with pytest.raises(TypeError, match="users="):
            model.recommend_ids(**wrong)


def test_a_row_is_a_visitors_history_when_seen_items_are_kept(model, past):
    rows = Events(past).matrix[:3]
    options = {"recalculate_user": True, "filter_already_liked_items": False}
    lists = model.recommend(range(3), rows, **options)[0]
    for user, items in enumerate(lists):
        basket = [model.item_ids[item] for item in rows[user].indices]
        listed = model.recommend_ids(history=[basket], keep_seen=True)
        assert [model.item_ids[item] for item in items] == listed
        assert_array_equal(model.recommend(user, rows[user], **options)[0], items)
    with pytest.raises(ValueError, match="negative"):
        model.recommend(0, -rows[0], **options)


def test_folding_a_user_in_keeps_the_order_that_is_known(rounds):
    model = copy.copy(rounds)
    model.partial_fit_users([0], np.arange(30) < 13)
    assert model.recommend_ids(0, N=1) == ["13"]
    model.partial_fit_users([0], np.arange(30) < 9)
    assert model.recommend_ids(0, N=1) == ["9"]
    assert model.recommend_ids(1) == rounds.recommend_ids(1)


def test_mix_is_a_setting_and_then_the_weights(rounds, likes):
    parts = "taste lately latest_links links close_links latest_habit habit again popularity trend"
    names = [*parts.split(), "latest_trend"]
    prefixes = "", "next_", "visitor_", "visitor_next_", "newcomer_", "newcomer_next_"
    assert list(rounds.mix) == [prefix + name for prefix in prefixes for name in names]
    assert sum(rounds.mix[name] for name in names if "links" in name) > 0
    assert pickle.loads(pickle.dumps(rounds)).mix == rounds.mix
    assert rounds.get_params()["mix"] is None and "mix=None" in repr(rounds)
    assert lorank.BPR(mix=False).mix is False

    def has_mix(ranker):
        return any(weight for name, weight in ranker.fit(likes).mix.items() if "taste" not in name)

    assert has_mix(lorank.CLiMF(4)) and has_mix(lorank.BPR(4, candidates=1, mix=True))
    assert not has_mix(lorank.BPR(4).set_params(mix=False))
    assert not has_mix(lorank.BPR(4, candidates=1))
    assert not has_mix(lorank.CLiMF(4, published=True))
    with pytest.raises(ValueError, match="weights"):
        lorank.BPR(mix=rounds.mix).fit(likes)


def test_each_users_last_basket_is_held_out():
    events = Events(user=list("aaaabb"), item=list("wxywzz"), time=[1, 2, 3, 3, 5, 5])
    train, test = pickle.loads(pickle.dumps(lorank.split(events, last="each")))
    assert train.matrix.toarray().tolist() == [[1, 1, 0, 0], [0, 0, 0, 2]]
    assert test.matrix.toarray().tolist() == [[1, 0, 1, 0], [0, 0, 0, 0]]
    model = fit(train)
    new, either = (lorank.evaluate(model, train, test, 1, keep_seen=keep) for keep in (False, True))
    assert (new.user_count, new.question_count, new.repeat_count) == (1, 1, 1)
    assert (either.repeat_count, either.most_recent.mrr) == (1, 0.5)
    for data, last in (Events(user=["a"], item=["w"]), "each"), (events, "all"), (train, "each"):
        with pytest.raises(ValueError, match=r"times|a part"):
            lorank.split(data, last=last)


def test_a_last_basket_of_items_that_the_model_lacks_takes_nothing_from_the_rest():
    model = fit(Events(user=list("aab"), item=list("xyy"), time=[1, 2, 1]))
    events = Events(user=list("aaaa"), item=["x", "y", "new", "x"], time=[1, 2, 3, 4])
    train = lorank.split(
        Events(user=list("aaa"), item=["x", "y", "new"], time=[1, 2, 3]), last="each"
    )[0]
    test = lorank.split(events, last="each")[1]
    assert lorank.evaluate(model, train, test, keep_seen=True).most_recent.mrr == 0.5


def test_evaluation_asks_what_recommend_ids_answers(model, past, future):
    few = future[future.user.isin(future.user.unique()[::10])]
    hits = []
    for user, later in few.groupby("user").item:
        known = user if user in model.user_ids else None
        fresh = [item for item in later if str(item) in model.item_ids]
        for place, item in list(enumerate(later))[known is None :]:
            before = fresh[: sum(other in fresh for other in later[:place])]
            hits.append(str(item) in model.recommend_ids(known, history=before, keep_seen=True))
    result = lorank.evaluate(model, Events(past), Events(few), 10, keep_seen=True, each_basket=True)
    assert result.question_count == len(hits)
    assert result.recall == pytest.approx(np.mean(hits), abs=0.01)


@pytest.mark.parametrize("keep_seen", [False, True])
def test_no_simple_rule_wins(model, past, future, keep_seen):
    options = {"keep_seen": keep_seen, "each_basket": True}
    result = lorank.evaluate(model, Events(past), Events(future), **options)
    assert result.ndcg > max(getattr(result, rule).ndcg for rule in RULES)
    assert result.repeat_count > 0


def test_a_random_split_has_no_order(past):
    backwards = past.assign(time=past.time.max() + past.time.min() - past.time)
    models = (fit(lorank.split(Events(frame))[0]) for frame in (past, backwards))
    assert len({model._fitted.image().tobytes() for model in models}) == 1


@pytest.mark.parametrize("seed", range(3))
def test_shuffling_the_rows_changes_nothing(past, seed):
    hourly = past[past.day % 3 == seed].assign(time=lambda frame: frame.time // 36000 * 36000)
    models = (fit(Events(frame)) for frame in (hourly, hourly.sample(frac=1, random_state=seed)))
    assert len({model._fitted.image().tobytes() for model in models}) == 1


def test_the_unit_of_the_times_changes_nothing(model, past):
    dates, users = pd.to_datetime(past.time, unit="s"), model.user_ids[::5]
    for times in 1000 * past.time, dates, (past.time - past.time.min()) / 86400, past.time.rank():
        other = fit(Events(past, time=times))
        assert other.mix == pytest.approx(model.mix, abs=1e-3)
        assert other.recommend_ids(users=users) == model.recommend_ids(users=users)


@pytest.mark.parametrize("half_life", [None, 5])
@pytest.mark.parametrize("days", [365, -7000])
def test_one_wild_date_changes_little(past, future, half_life, days):
    def quality(frame):
        train = Events(frame, time="time", half_life=half_life)
        models = (fit(train, seed) for seed in range(3))
        return np.mean([lorank.evaluate(model, train, Events(future)).ndcg for model in models])

    wild = past.assign(time=past.time + 86400 * days * (past.index == 1000))
    assert quality(wild) == pytest.approx(quality(past), rel=0.02)


def test_with_a_half_life_one_click_counts(past):
    model = fit(Events(past, time="time", half_life=2))
    top = set(model.recommend_ids(history=[], N=20))
    lists = [model.recommend_ids(history=[item], N=20) for item in model.item_ids]
    assert np.mean([len(top & set(items)) / 20 for items in lists]) < 0.25


@pytest.mark.parametrize("half_life", [1, 5])
def test_with_a_half_life_a_user_can_be_folded_in(past, future, path, half_life):
    train, test, results = Events(past, time="time", half_life=half_life), Events(future), []
    for each in (fit(train, seed) for seed in range(3)):
        each.save(path, items_only=True, keep_rare=True)
        results.append([lorank.evaluate(m, train, test).ndcg for m in (each, lorank.load(path))])
    stored, folded = np.mean(results, axis=0)
    print(f"figure: folded in, users have {folded / stored:.1%} of their NDCG")
    assert folded > 0.97 * stored
