"""Ids, columns and histories are never dropped or taken for something else."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

import lorank

WORDS = [f"w{term}" for term in range(80)]
RATINGS = pd.DataFrame({"userId": [1, 1, 2], "movieId": [7, 8, 7], "rating": [4.0, 3.5, 5.0]})


@pytest.mark.parametrize(
    "call",
    [
        lambda _: lorank.BPR().fit(RATINGS),
        lambda _: lorank.CLiMF().fit(RATINGS),
        lambda _: lorank.split(RATINGS),
        lambda _: lorank.cocluster(RATINGS, 2),
        lambda _: lorank.cocluster_graph(RATINGS, lorank.cocluster(np.eye(3), 2)),
        lambda model: lorank.evaluate(model, RATINGS, RATINGS),
        lambda model: model.recommend([0, 1, 2], RATINGS),
        lambda model: model.explain(0, RATINGS, 0),
        lambda model: model.partial_fit_users([0, 1, 2], RATINGS),
        lambda model: model.partial_fit_items([0, 1, 2], RATINGS),
    ],
)
def test_a_table_of_events_is_not_taken_for_a_matrix(call):
    with pytest.raises(TypeError, match=r"lorank\.Events"):
        call(lorank.BPR.from_factors(np.eye(3), np.eye(3)))


@pytest.mark.parametrize("columns", [WORDS, range(100, 180), range(80)], ids=repr)
@pytest.mark.parametrize("first", ["fit", "partial_fit"])
def test_columns_in_another_order_are_refused(counts, path, first, columns):
    frame = pd.DataFrame(counts.toarray(), columns=columns)
    plsa = getattr(lorank.PLSA(4), first)(frame)
    plsa.save(path)
    assert_array_equal(plsa.transform(frame), plsa.transform(counts))
    for model in plsa, lorank.load(path), pickle.loads(pickle.dumps(plsa)):
        for call in (
            model.transform,
            model.partial_fit,
            model.perplexity,
            model.score,
            lambda X, model=model: model.perplexity(frame, observed=X),
            lambda X, model=model: lorank.PLSA(4).fit(X, start=model),
        ):
            with pytest.raises(ValueError, match="same order"):
                call(frame.iloc[:, ::-1])


def test_a_warm_start_keeps_a_rankers_names(bpr, likes):
    bpr.user_ids, bpr.item_labels = [f"u{user}" for user in range(120)], range(60)
    warm = lorank.BPR(8).fit(sparse.hstack([likes, likes[:, :1]]), start=bpr)
    assert warm.user_ids == bpr.user_ids
    assert warm.find_user("u7") == 7
    assert warm.item_labels == (*bpr.item_labels, "")
    with pytest.raises(ValueError, match="ids for 120 users, and the matrix has 240"):
        bpr.fit(sparse.vstack([likes, likes]), start=bpr)
    assert bpr.user_ids == warm.user_ids


def test_a_warm_start_keeps_the_terms_names(plsa, counts):
    plsa.term_ids, plsa.term_labels = WORDS, range(80)
    warm = lorank.PLSA(4).fit(counts[:50], start=plsa)
    assert (warm.term_ids, warm.term_labels) == (plsa.term_ids, plsa.term_labels)


def test_adding_keeps_histories(likes):
    earlier, today = lorank.split(likes)
    warm = lorank.BPR(8).fit(today, start=lorank.BPR(8).fit(earlier), add=True)
    assert_array_equal(warm.recommend(range(120), N=60), warm.recommend(range(120), likes, N=60))
