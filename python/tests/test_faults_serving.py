"""Profiles, similar items and exports are what they say they are."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import lorank


def saved_profile(model, items):
    profile = lorank.Profile(model)
    profile.like(items)
    return bytes(profile)


@pytest.mark.parametrize("carry_over", [False, True])
def test_a_profile_has_the_same_items_or_is_refused(bpr, likes, carry_over):
    bpr.item_ids = range(59, -1, -1)  # Ids that could be taken for row numbers.
    saved = saved_profile(bpr, [1, 5, 9])
    bare = lorank.BPR(8, random_state=int(carry_over) or None).fit(likes)
    try:
        restored = lorank.Profile(bare, saved=saved, carry_over=carry_over)
    except ValueError as refusal:
        assert "id" in str(refusal)
    else:
        assert sorted(restored.explain(0)[0]) == [1, 5, 9]


def test_a_profile_is_not_carried_between_two_models_without_ids(bpr, likes):
    other = lorank.BPR(8).fit(likes[:, 4:])
    with pytest.raises(ValueError, match="id"):
        lorank.Profile(other, saved=saved_profile(bpr, [1, 5, 9]), carry_over=True)


def test_carrying_over_says_what_it_kept(bpr, likes):
    bpr.item_ids = [f"sku-{item}" for item in range(60)]
    retrained = lorank.BPR(8).fit(likes[:, 4:])
    retrained.item_ids = bpr.item_ids[4:]
    profile = lorank.Profile(retrained, saved=saved_profile(bpr, [1, 5, 9]), carry_over=True)
    assert (profile.history, profile.lost_count) == ({1: 1, 5: 1}, 1)


def test_a_restored_profile_has_room_for_what_was_saved(bpr):
    profile = lorank.Profile(bpr, capacity=1000)
    profile.like(list(range(50)) * 8)
    assert lorank.Profile(bpr, saved=bytes(profile)).history == dict.fromkeys(range(50), 8)


def test_a_profile_may_list_its_history(bpr):
    profile = lorank.Profile(bpr)
    profile.like([1, 5])
    assert {1, 5} <= set(profile.recommend(15, filter_already_liked_items=False)[0])
    assert not {1, 5} & set(profile.recommend(60)[0])


@pytest.mark.parametrize("favourite", [1, 2])
def test_repeats_count_for_more(bpr, favourite):
    profile = lorank.Profile(bpr)
    profile.like([1, 2] + [favourite] * 100)
    assert set(profile.recommend(5)[0] % 4) == {favourite}


def test_an_item_comes_before_its_twins():
    twins = np.ones((30, 4))
    model = lorank.BPR.from_factors(twins, twins)
    for similar in model.similar_items, model.similar_users:
        assert similar(29, N=3)[0].tolist() == [29, 0, 1]
        assert_array_equal(similar(range(30), N=1)[0].ravel(), range(30))


def test_an_export_has_nothing_of_one_user_alone(likes, path):
    secret = sparse.csr_matrix(([1], ([7], [0])), (120, 1))
    model = lorank.BPR(8).fit(sparse.hstack([secret, likes]))
    model.save(path, items_only=True)
    device = lorank.load(path)
    assert not device.item_factors[0].any()
    assert_array_equal(device.item_factors[1:], model.item_factors[1:])
    assert 0 not in device.recommend(0, np.zeros(61), N=61, recalculate_user=True)[0]
    model.save(path, items_only=True, keep_rare=True)
    assert_array_equal(lorank.load(path).item_factors, model.item_factors)


@pytest.mark.parametrize("learn", ["fit", "partial_fit"])
def test_an_export_has_no_term_of_one_document(counts, path, learn):
    frame = pd.DataFrame(counts.toarray()).add_prefix("w").assign(Rumpelstiltskin=0, Rapunzel=0)
    frame.loc[3, ["Rumpelstiltskin", "Rapunzel"]] = 5
    plsa = getattr(lorank.PLSA(4), learn)(frame)
    plsa.save(path, items_only=True, keep_rare=True)
    assert b"Rumpelstiltskin" in path.read_bytes()
    lorank.load(path).save(path, items_only=True)
    assert b"Rumpelstiltskin" not in path.read_bytes()
    device = lorank.load(path)
    assert not device.components_[:, 80:].any()
    assert_allclose(device.transform(frame[4:]), plsa.transform(frame[4:]), atol=0.01)
    assert device.partial_fit(frame[4:]).term_ids[:80] == plsa.term_ids[:80]
