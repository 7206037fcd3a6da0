import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import lorank


def scoring(*scores):
    """Two users, who both give the items these scores."""
    return lorank.BPR.from_factors([[1], [1]], np.array(scores)[:, None])


def ids(ranking):
    return ranking[0].tolist()


def test_a_list_is_never_padded_with_a_real_id():
    model = scoring(3, 2, 1)
    assert ids(model.recommend(0, [1, 1, 0], N=5)) == [2]
    assert ids(model.recommend(0, [1, 1, 1])) == []
    rows, scores = model.recommend([0, 1], [[1, 1, 1], [0, 1, 0]], N=4)
    assert rows.tolist() == [[-1] * 4, [0, 2, -1, -1]]
    assert scores[1].tolist() == [3, 1, -np.inf, -np.inf]


def test_the_quick_path_agrees_with_the_general_one():
    model = scoring(3, 2, 1)
    row = sparse.csr_matrix([[0, 1, 0]])
    first = model.recommend(0, row, N=5)
    assert ids(model.recommend(1, sparse.csr_matrix([[1, 0, 0]]), N=5)) == [1, 2]
    assert ids(first) == [0, 2]
    assert ids(model.recommend(np.uint8(0), row, N=1)) == [0]
    for user in -1, 2, 2**32:
        with pytest.raises(IndexError):
            model.recommend(user, row)
    with pytest.raises(ValueError, match="1 x 2"):
        model.recommend(0, row[:, :2])


def test_filters_combine():
    model = scoring(5, 4, 3, 2, 1)
    nothing, second = [0] * 5, [0, 1, 0, 0, 0]
    assert ids(model.recommend(0, nothing, N=2, filter_items=[4, 0, 4])) == [1, 2]
    assert ids(model.recommend(0, second, N=4, items=[3, 1])) == [3]
    assert ids(model.recommend(0, second, items=range(4), filter_items={2})) == [0, 3]
    assert ids(model.recommend(0, second, 2, False)) == [0, 1]
    assert ids(model.recommend(0, nothing, items=[])) == []
    stored_zero = sparse.csr_matrix(([0], [0], [0, 1]), (1, 5))
    assert ids(model.recommend(0, stored_zero, N=1)) == [0]


def test_equal_scores_go_by_id():
    assert ids(scoring(1, 2, 2, 1).recommend(0, [0] * 4)) == [1, 2, 0, 3]


def test_lists_match_a_full_sort(plain, likes):
    users = np.tile(np.arange(120), 20)  # More than one step's worth.
    rows, scores = plain.recommend(users, likes[users])
    expected = np.where(likes.toarray(), -np.inf, plain.user_factors @ plain.item_factors.T)[users]
    assert_allclose(scores, -np.sort(-expected)[:, :10], atol=1e-5)
    assert_allclose(scores, np.take_along_axis(expected, rows, 1), atol=1e-5)
    assert_array_equal(plain.recommend(np.int64(7), likes[7])[0], rows[7])
    assert_array_equal(plain.recommend(users)[0], rows)
    assert plain.recommend([], likes[:0])[0].shape == (0, 10)


def test_an_empty_history_gives_the_popularity_order(bpr, likes):
    by_popularity = np.argsort(-likes.getnnz(axis=0), kind="stable")[:10]
    assert_array_equal(bpr.recommend(0, np.zeros(60), recalculate_user=True)[0], by_popularity)
    assert_array_equal(lorank.Profile(bpr).recommend()[0], by_popularity)
    imported = lorank.BPR.from_factors(None, np.eye(3), popularity=[1, 3, 2])
    assert ids(imported.recommend(0, [0, 0, 0], recalculate_user=True)) == [1, 2, 0]


def test_similarity_is_the_cosine():
    vectors = [[3, 4], [6, 8], [0, 0]]
    model = lorank.BPR.from_factors(vectors, vectors)
    for similar in model.similar_items, model.similar_users:
        rows, scores = similar(0)
        assert sorted(rows[:2]) == [0, 1]
        assert_allclose(scores, [1, 1, 0], atol=1e-6)
    assert ids(model.similar_items([0, 1], N=1, filter_items=[0])) == [[1], [1]]
    assert ids(model.similar_users(0, users=[2])) == [2]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda model: model.recommend(2, [0, 0, 0]), IndexError, "row 2"),
        (lambda model: model.recommend(-1, [0, 0, 0]), IndexError, "row -1"),
        (lambda model: model.recommend([2**32], [0, 0, 0]), IndexError, "row 4294967296"),
        (lambda model: model.recommend("1", [0, 0, 0]), TypeError, "row number"),
        (lambda model: model.recommend(0, [0, 0, 0], items=[3]), IndexError, "row 3"),
        (lambda model: model.recommend(0, [0, 0, 0], N=-1), ValueError, "N "),
        (lambda model: model.recommend(0), ValueError, "pass user_items"),
        (lambda model: model.recommend(0, np.eye(3)), ValueError, "3 x 3.*1 x 3"),
        (lambda model: model.recommend([0, 1], np.eye(3)), ValueError, "3 rows for 2"),
        (lambda model: model.recommend([0, 1], np.ones((2, 4))), ValueError, "2 x 4.*2 x 3"),
        (lambda model: model.recommend(0, [0, np.nan, 0]), ValueError, "NaN"),
        (lambda model: model.from_factors([[np.nan]], [[1]]), ValueError, "0 has a NaN"),
        (lambda model: model.from_factors([[1, 2]], [[1]]), ValueError, "rank 1"),
        (lambda model: model.partial_fit_users([0, 0], np.eye(3)[:2]), ValueError, "different"),
        (lambda model: model.explain(0, np.eye(2), 1), ValueError, "2 items.*model 3"),
        (lambda model: lorank.evaluate(model, *[np.eye(3)[:2]] * 2), ValueError, "not in train"),
        (lambda model: model.item_factors.fill(0), ValueError, "read-only"),
        (lambda _: lorank.BPR().recommend(0), ValueError, "not been fitted"),
    ],
)
def test_bad_calls(call, error, message):
    with pytest.raises(error, match=message):
        call(scoring(3, 2, 1))


def test_explain(plain, likes):
    item = plain.recommend(3)[0][0]
    because, similarity = plain.explain(3, likes, item, N=60)
    assert sorted(because) == likes[3].indices.tolist()
    assert because[0] % 4 == 3
    assert np.all(np.diff(similarity) <= 0)
    assert_array_equal(plain.explain(3, likes[3], item, N=60)[0], because)
    profile = lorank.Profile(plain)
    profile.like(likes[3].indices)
    assert_array_equal(profile.explain(item, N=60), (because, similarity))


def test_new_and_changed_users(plain, likes):
    others = plain.user_factors[1:]
    folded = plain.recommend([0, 121], likes[[1, 2]], N=3, recalculate_user=True)[0]
    assert (folded % 4).tolist() == [[1] * 3, [2] * 3]
    plain.partial_fit_users([0, 121], likes[[1, 2]])
    assert plain.user_factors.shape == (122, 8)
    assert_array_equal(plain.user_factors[1:120], others)
    assert_array_equal(plain.recommend([0, 121], N=3)[0], folded)


def test_new_items(bpr, likes):
    owners = likes.T.tocsr()[2]
    assert bpr.similar_items(60, 1, recalculate_item=True, item_users=owners)[0] % 4 == 2
    bpr.partial_fit_items([60], owners)
    assert 60 not in bpr.recommend(owners.indices, N=61)[0]
    tags = sparse.csr_matrix(np.eye(4)[np.r_[np.arange(60) % 4, 2]])
    bpr.partial_fit_items([61], neighbours=lorank.item_graph(tags, newcomers=tags[1]))
    assert bpr.similar_items(60, 1, filter_items=[60])[0] % 4 == 2
    assert bpr.similar_items(61, 1, filter_items=[61])[0] % 4 == 1


def test_a_profile(bpr, likes):
    bpr.item_ids = range(60)
    profile = lorank.Profile(bpr, capacity=4)
    for item in 1, 5, 9, 13, 17:  # The first is forgotten.
        profile.like(item)
    rows = ids(profile.recommend(5))
    assert {row % 4 for row in rows} == {1}
    assert sorted(ids(profile.explain(rows[0]))) == [5, 9, 13, 17]
    saved = bytes(profile)
    assert ids(lorank.Profile(bpr, 4, saved).recommend(5)) == rows
    profile.dislike(rows[0])
    assert rows[0] not in ids(profile.recommend(60))

    retrained = lorank.BPR(8, random_state=1).fit(likes)
    retrained.item_ids = bpr.item_ids
    with pytest.raises(ValueError, match="model"):
        lorank.Profile(retrained, 4, saved)
    assert lorank.Profile(retrained, 4, saved, carry_over=True).recommend(1)[0] % 4 == 1


def test_metrics():
    result = lorank.evaluate(scoring(5, 4, 3, 2, 1), np.zeros((2, 5)), np.eye(5)[[1, 1]], K=5)
    figures = result.precision, result.recall, result.mrr, result.map, result.ndcg, result.auc
    assert figures == pytest.approx((0.2, 1, 0.5, 0.5, 0.6309, 0.75), abs=1e-4)
    assert (result.cutoff, result.user_count) == (5, 2)
    tied = lorank.evaluate(scoring(1, 1, 1, 1), np.zeros((2, 4)), np.eye(4)[[0, 0]])
    assert tied.mrr == tied.popularity.mrr == 0.25
    assert lorank.evaluate(scoring(3, 2, 1), np.eye(3)[[0, 0]], np.eye(3)[[1, 1]]).mrr == 1
    for shape in (3, 2), (2, 4):
        with pytest.raises(ValueError, match=f"{shape[0]} x {shape[1]}.*x 3"):
            lorank.evaluate(scoring(3, 2, 1), np.ones(shape), np.ones(shape))


def test_split(counts):
    for tokens in False, True:
        train, test = lorank.split(counts, 0.25, tokens=tokens)
        assert (train + test != counts).nnz == 0
        assert test.sum() / counts.sum() == pytest.approx(0.25, abs=0.03)
        assert (train.multiply(test).nnz > 0) == tokens
    assert (lorank.split(counts, random_state=1)[1] != lorank.split(counts)[1]).nnz > 0
