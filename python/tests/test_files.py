import copy
import pickle
import resource
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import lorank
from lorank._abi import ffi, lib
from lorank._calls import allocate, call, sized

USERS = np.arange(120)


@pytest.mark.parametrize("model", [lorank.BPR(8), lorank.CLiMF(8), lorank.CLiMF(8, published=True)])
def test_a_ranker_comes_back(model, likes, path):
    model.fit(likes).save(path)
    for other in lorank.load(str(path)), pickle.loads(pickle.dumps(model)), copy.deepcopy(model):
        assert repr(other) == repr(model)
        assert_array_equal(other.recommend(USERS), model.recommend(USERS, likes))


def test_topics_come_back(plsa, counts, path):
    plsa.term_ids = [f"w{term}" for term in range(80)]
    plsa.save(path)
    for other in lorank.load(path), pickle.loads(pickle.dumps(plsa)):
        assert_array_equal(other.components_, plsa.components_)
        assert_array_equal(other.transform(counts), plsa.transform(counts))
        assert other.partial_fit(counts).term_ids == plsa.term_ids


def test_what_the_first_release_pickled_opens_whole():
    """Version 0.1 made the file from its own objects and, as plain lists, their results."""
    saved = pickle.loads((Path(__file__).parent / "saved" / "0.1.pickle").read_bytes())
    bpr, plsa, X = saved["bpr"], saved["plsa"], saved["X"]
    for name, lists in saved["lists"].items():
        assert saved[name].recommend(range(12), N=3)[0].tolist() == lists
    for name, topics in saved["topics"].items():
        assert saved[name].components_.tolist() == topics
    assert (bpr.iterations, bpr.weighted, bpr.find_user("u7")) == (5, True, 7)
    assert (plsa.tol, plsa.term_ids) == (0.01, bpr.item_labels)
    assert plsa.n_iter_ > 0
    assert saved["climf"].published
    assert saved["clusters"].row_memberships.shape == (12, 2)
    assert saved["curve"].ranks.tolist() == [1, 2]
    assert saved["evaluation"].popularity.ndcg > 0
    bpr.partial_fit_users([12], X[0], ids=["new"])
    assert saved["stream"].partial_fit(X).transform(X).shape == (12, 2)
    assert saved["unfitted"].fit(X).item_factors.shape == (9, 5)


def test_int8_and_items_only(bpr, likes, path):
    bpr.save(path, int8=True, items_only=True)
    small = lorank.load(path)
    assert small.user_factors.shape == (0, 8)
    assert not np.array_equal(small.item_factors, bpr.item_factors)
    assert_allclose(small.item_factors, bpr.item_factors, atol=abs(bpr.item_factors).max() / 250)
    assert_array_equal(pickle.loads(pickle.dumps(small)).item_factors, small.item_factors)
    assert small.recommend(0, likes[1], N=1, recalculate_user=True)[0] % 4 == 1
    with pytest.raises(IndexError, match="recalculate_user"):
        small.recommend(0, likes[0])


def test_ids_and_labels_are_kept(bpr, likes, path):
    assert bpr.item_ids is None
    bpr.user_ids = [f"{user:07}" for user in range(120)]
    bpr.item_labels = ["Amélie", "", "a\0b", "not UTF-8: \udcff"] * 15
    with pytest.raises(ValueError, match="each of the 1 new rows"):
        bpr.partial_fit_users([120], likes[0])
    with pytest.raises(ValueError, match="same id"):
        bpr.item_ids = ["same"] * 60
    bpr.partial_fit_users([120], likes[0], ids=["new"])
    bpr.partial_fit_items([60], np.ones(121))
    bpr.save(path)
    lorank.load(path).save(path)
    loaded = lorank.load(path)
    assert loaded.item_labels == ("Amélie", "", "a\0b", "not UTF-8: \udcff") * 15 + ("",)
    assert (loaded.find_user("0000007"), loaded.find_user("new")) == (7, 120)
    with pytest.raises(KeyError, match="'7'"):
        loaded.find_user("7")


def test_new_ids_go_with_their_rows(bpr, likes):
    bpr.user_ids = range(120)
    bpr.partial_fit_users([121, 5, 120], likes[:3], ids=["last", "first"])
    assert bpr.user_ids[120:] == ("first", "last")
    with pytest.raises(ValueError, match="a list"):
        bpr.partial_fit_users([122, 123], likes[:2], ids="ab")
    with pytest.raises(ValueError, match="123 ids for 125"):
        bpr.partial_fit_users([124], likes[0], ids=["past a gap"])


@pytest.mark.parametrize("int8", [False, True])
def test_updating_a_loaded_model_changes_no_other_row_nor_its_file(bpr, likes, path, int8):
    bpr.save(path, int8=int8)
    saved, model = path.read_bytes(), lorank.load(path)
    users, items = model.user_factors, model.item_factors
    model.partial_fit_items([60], likes.T.tocsr()[2])
    model.partial_fit_users([120], np.eye(61)[1])
    assert_allclose(model.user_factors[:120], users, rtol=1e-6)
    assert_allclose(model.item_factors[:60], items, rtol=1e-6)
    assert model.recommend(120, N=1)[0] % 4 == 1
    assert path.read_bytes() == saved


def test_an_item_that_c_retired_stays_retired(bpr, likes, path):
    device = bpr._fitted.draft()
    memory = allocate(4096)
    overlay = ffi.cast("lorank_overlay*", ffi.from_buffer(memory))
    room = sized("lorank_overlay_options", retired_capacity=1)
    call(lib.lorank_overlay_open, overlay, len(memory), device.c, room, ffi.NULL, 0)
    call(lib.lorank_overlay_retire, device.c, 7)
    path.write_bytes(device.image().data)
    model = lorank.load(path)
    model.partial_fit_items([60], likes.T.tocsr()[2])
    assert set(model.recommend(0, np.zeros(61), N=61)[0]) == set(range(61)) - {7}


def test_a_mapped_model_outlives_its_file(bpr, plsa, path):
    bpr.save(path)
    mapped = lorank.load(path, verify=False, mmap=True)
    plsa.save(path)
    assert_array_equal(mapped.recommend(USERS), bpr.recommend(USERS))


def test_any_damage_is_refused(path):
    lorank.BPR.from_factors([[1]], [[2], [3]]).save(path)
    whole = path.read_bytes()
    for place in range(len(whole)):
        for damaged in (
            whole[:place],
            whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :],
        ):
            path.write_bytes(damaged)
            with pytest.raises(ValueError, match=path.name):
                lorank.load(path)


def test_a_newer_format_gives_both_versions(bpr, path):
    bpr.save(path)
    words = np.fromfile(path, "<u4")
    words[4] = 7  # See docs/format.md.
    words.tofile(path)
    with pytest.raises(ValueError, match=r"7.*\b3\b"):
        lorank.load(path)


def test_running_out_of_disk_leaves_the_old_file(bpr, plsa, path):
    plsa.save(path)
    old = path.read_bytes()
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            bpr.save(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert path.read_bytes() == old
    assert list(path.parent.iterdir()) == [path]


def test_the_longest_name_can_be_saved(bpr, tmp_path):
    bpr.save(tmp_path / ("n" * 255))
    assert len(list(tmp_path.iterdir())) == 1


def test_saving_keeps_permissions_and_links(bpr, path):
    path.touch(0o600)
    link = path.with_name("current")
    link.symlink_to(path)
    bpr.save(link)
    assert link.is_symlink()
    assert path.stat().st_mode & 0o777 == 0o600
    assert isinstance(lorank.load(path), lorank.BPR)
    with pytest.raises(OSError, match="not a regular file"):
        bpr.save(path.parent)
