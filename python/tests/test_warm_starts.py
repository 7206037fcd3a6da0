"""A start lends only its vectors, unless new events are added to it."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import lorank
from lorank import Events


def fit(events, seed=0, **start):
    return lorank.BPR(16, random_state=seed, num_threads=1).fit(events, **start)


def quality(model, train, test):
    return lorank.evaluate(model, train, test).ndcg


def exported(model, path):
    model.save(path, items_only=True)
    return lorank.load(path)


def test_fitting_the_same_events_again_does_not_drift(shop):
    train, test = lorank.split(Events(shop[shop.day < 15], time="time", half_life=5), last=0.2)
    model = first = fit(train)
    for _ in range(20):
        model = fit(train, start=model)
    assert quality(model, train, test) > 0.98 * quality(first, train, test)


def test_one_days_events_are_refused_unless_they_are_added(shop):
    start, day = fit(Events(shop[shop.day < 50])), Events(shop[shop.day == 50])
    with pytest.raises(ValueError, match="add"):
        fit(day, start=start)
    train, test = Events(shop[shop.day <= 50]), Events(shop[shop.day > 50])
    added, whole = fit(day, start=start, add=True), fit(train)
    assert (added.user_ids, added.item_ids) == (whole.user_ids, whole.item_ids)
    assert quality(added, train, test) > 0.98 * quality(whole, train, test)
    firsts = shop[shop.day > 50].assign(user=lambda frame: "new " + frame.user)
    clicks = firsts.drop_duplicates("user")
    visits = Events(clicks), Events(firsts.drop(clicks.index))
    assert quality(added, *visits) > 0.97 * quality(whole, *visits)


def test_a_part_of_a_split_can_be_added(shop):
    events = Events(shop[shop.day < 10])
    earlier, later = lorank.split(events, last=0.1)
    added = fit(later, start=fit(earlier), add=True)
    assert added._fitted.c.histories.event_count == np.count_nonzero(shop.day < 10)
    assert added.user_ids == events.user_ids


def test_events_that_the_start_holds_are_not_added_again(shop):
    start = fit(Events(shop[shop.day < 4]))
    added = fit(Events(shop[shop.day.between(3, 4)]), start=start, add=True)
    assert added._fitted.c.histories.event_count == np.count_nonzero(shop.day <= 4)
    assert added.repeated_count == np.count_nonzero(shop.day == 3)


def test_add_says_what_it_needs(shop, bpr, likes, path):
    events = Events(shop[shop.day < 3])
    model = fit(events)
    for data, start, cause in [
        (events, None, "start="),
        (events, exported(model, path), "histories"),
        (Events(shop[shop.day == 3], time=False), model, "times"),
        (events.matrix, model, "Events"),
    ]:
        with pytest.raises(ValueError, match=cause):
            fit(data, start=start, add=True)


def test_what_was_removed_is_forgotten(shop, path):
    frame = shop[shop.day < 10].astype({"item": str})
    film, user = frame.item.mode()[0], frame.user.mode()[0]
    private = pd.DataFrame({"user": "gone", "item": ["diary", film], "time": frame.time.max()})
    start = fit(Events(pd.concat([frame, private])))
    deleted = next(item for item in frame.item[frame.user == user] if item != film)
    rest = Events(frame[(frame.item != film) & ((frame.user != user) | (frame.item != deleted))])
    warm, cold = fit(rest, start=start), fit(rest)
    assert (warm.user_ids, warm.item_ids) == (cold.user_ids, cold.item_ids)
    assert deleted in warm.recommend_ids(user, 1000)
    assert film not in warm.recommend_ids(history=[], N=1000)
    has_vector = exported(warm, path).item_factors.any(axis=1)
    assert b"diary" not in path.read_bytes()
    assert_array_equal(has_vector, rest.matrix.getnnz(axis=0) > 1)


def test_a_matrix_forgets_too(likes):
    rest = sparse.csr_matrix(likes.multiply(np.arange(60) != 5))
    warm = lorank.BPR(8).fit(rest, start=lorank.BPR(8).fit(likes))
    assert not warm.item_factors[5].any()
    assert_array_equal(warm.recommend(range(120), N=60), warm.recommend(range(120), rest, N=60))


def test_a_live_profile_leaves_out_what_is_retired_later(shop):
    model = fit(Events(shop))
    visitor = lorank.Profile(model)
    visitor.like_ids(model.item_ids[:2])
    before = visitor.recommend_ids(N=5)
    model.retire(before[:2])
    assert pickle.loads(pickle.dumps(visitor)).recommend_ids(N=3) == before[2:]
    assert visitor.recommend_ids(N=3) == before[2:]
    visitor.like_ids(before[2])
    assert not set(before[:3]) & set(visitor.recommend_ids(N=1000))
    assert lorank.Profile(model, saved=bytes(visitor)).history == visitor.history


@pytest.mark.parametrize("add", [False, True])
def test_a_retired_item_stays_out(shop, path, add):
    model = fit(Events(shop[shop.day < 9]))
    (best,) = model.recommend_ids(history=[], N=1)
    model.retire([best])
    later = Events(shop[shop.day == 9] if add else shop[shop.day <= 9])
    warm = fit(later, start=model, add=add)
    for each in model, warm, exported(warm, path):
        assert best not in each.recommend_ids(history=[], N=1000)
        assert best not in each.similar_ids(each.recommend_ids(history=[])[0], N=1000)
    with pytest.raises(KeyError, match="tent"):
        model.retire(["tent"])


def test_a_retirement_outlasts_a_night_that_lacks_the_item(shop):
    frame = shop[shop.day < 9]
    model, best = fit(Events(frame)), frame.item.mode()[0]
    model.retire(best)
    for events in Events(frame[frame.item != best]), Events(frame):
        model = fit(events, start=model)
    assert str(best) not in model.recommend_ids(history=[], N=1000)


def test_folding_a_retired_item_in_again_does_not_list_it(bpr, likes):
    bpr.retire(7)
    bpr.partial_fit_items(range(60), likes.T)
    assert set(bpr.recommend_ids(history=[], N=100)) == set(map(str, range(60))) - {"7"}


def test_a_graph_in_the_starts_order_is_matched_by_id_or_refused(likes):
    users, items = likes.nonzero()
    frame = pd.DataFrame({"user": users, "item": items + 100})
    model = lorank.BPR(8).fit(Events(frame))
    tastes = np.r_[np.arange(60) % 4, 3, 2, 1]
    tags = sparse.csr_matrix(np.eye(4)[tastes])
    neighbours = lorank.item_graph(tags[:60], newcomers=tags[60:])
    model.partial_fit_items([60, 61, 62], neighbours=neighbours, ids=["3", "2", "1"])
    graph = lorank.item_graph(tags)
    warm = lorank.BPR(8).fit(Events(frame), graph, start=model)
    for cold in 1, 2, 3:
        assert {int(item) % 4 for item in warm.similar_ids(cold, 5, cosine=True)} == {cold}

    sold = pd.concat([frame, pd.DataFrame({"user": [1, 2, 3], "item": [1, 2, 3]})])
    with pytest.raises(ValueError, match="items="):
        lorank.BPR(8).fit(Events(sold), graph, start=model)


def test_a_graph_in_the_events_order_moves_with_them_when_they_are_added(likes):
    users, items = likes.nonzero()
    model = lorank.BPR(8).fit(Events(user=users, item=items))
    new = Events(user=[0, 1], item=["a", "b"])
    apart, joined = (
        lorank.BPR(8, graph_weight=weight).fit(new, [[0, 1], [1, 0]], start=model, add=True)
        for weight in (0, 100)
    )
    assert_allclose(*joined.item_factors[-2:], atol=0.1)
    assert not np.allclose(*apart.item_factors[-2:], atol=0.1)


@pytest.mark.parametrize("add", [False, True])
def test_thirty_nights(shop, path, add):
    """Each night an item goes off sale. Without add, its events, some users and more are erased."""
    shop = shop.assign(item=shop.item.map("item {:03}".format), user=shop.user + " of the shop")
    random, data, gone = np.random.default_rng(0), shop, []
    model = fit(Events(data[data.day < 24]))
    for day in range(24, 54):
        past = data[data.day < day]
        gone.append(random.choice(sorted(set(past.item) - set(gone))))
        if add:
            model.retire(gone[-1])
        else:
            leaving = random.choice(past.user.unique(), 5)
            is_kept = (data.day >= day) | (random.random(len(data)) > 0.002)
            data = data[is_kept & (data.item != gone[-1]) & ~data.user.isin(leaving)]
        night = Events(data[data.day == day] if add else data[data.day <= day])
        model = fit(night, start=model, add=add)

    train, test = Events(data[data.day < 54]), Events(data[data.day >= 54])
    fresh = [fit(train, seed) for seed in range(3)]
    for each in fresh if add else ():
        each.retire(gone)
    warm, cold = quality(model, train, test), np.mean([quality(m, train, test) for m in fresh])
    print(f"figure: thirty nights with add={add} end at {warm:.4f}, and a fresh fit has {cold:.4f}")
    assert warm > 0.98 * cold

    assert (model.user_ids, model.item_ids) == (train.user_ids, train.item_ids)
    device = exported(model, path)
    assert not set(gone) & set(device.recommend_ids(history=[], N=1000))
    if not add:
        assert not any(name.encode() in path.read_bytes() for name in [*gone, "of the shop"])
        assert_array_equal(device.item_factors.any(axis=1), train.matrix.getnnz(axis=0) > 1)
        popularity = [exported(each, path)._fitted.popularity() for each in (model, fresh[0])]
        assert_array_equal(*map(np.argsort, popularity))


def test_a_retired_item_that_had_no_user_stays_retired():
    """Format 2 marks it as it does an item that nothing is known of."""
    old = lorank.load(Path(__file__).parents[2] / "tests/release/0.2.0/retired.lorank")
    users, items = np.meshgrid(old.user_ids, old.item_ids)
    kept = np.random.default_rng(0).random(users.shape) < 0.7
    warm = lorank.BPR(3).fit(lorank.Events(user=users[kept], item=items[kept]), start=old)
    assert set(old.item_ids) - set(warm.recommend_ids(history=[], N=99)) == {"item-4", "gone"}
