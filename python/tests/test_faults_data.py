"""A result does not depend on empty rows, the counts' unit, one huge weight or a batch's order."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import normalized_mutual_info_score

import lorank

every_seed = pytest.mark.parametrize("seed", range(3))


def made_up_likes(random, user_count=600, item_count=500, rank=6):
    """Users with tastes, among items of very unequal popularity."""
    tastes = random.normal(size=(user_count, rank)) @ random.normal(size=(rank, item_count))
    scores = tastes - 1.5 * np.log(np.arange(item_count) + 5) + random.gumbel(size=tastes.shape)
    return sparse.csr_matrix(scores >= np.sort(scores)[:, [-25]], dtype="f")


def made_up_documents(random, count=1500, term_count=1000, topic_count=3):
    """Documents in the order of their main topics, and those topics."""
    common = 1 / np.arange(3, term_count + 3)
    topics = random.dirichlet(common * 60, topic_count)
    classes = np.arange(count) * topic_count // count
    mixtures = 0.7 * np.eye(topic_count)[classes] + 0.3 / topic_count
    return sparse.csr_matrix(random.multinomial(60, mixtures @ topics), dtype="f"), classes


def spread(matrix, rows, columns, shape):
    entries = matrix.tocoo()
    return sparse.csr_matrix((entries.data, (rows[entries.row], columns[entries.col])), shape)


def ndcg(model, train, test):
    return lorank.evaluate(model.fit(train), train, test).ndcg


@every_seed
@pytest.mark.parametrize("ranker", [lorank.BPR, lorank.CLiMF])
def test_empty_rows_and_columns_cost_under_two_percent(ranker, seed):
    random = np.random.default_rng(seed)
    parts = lorank.split(made_up_likes(random), random_state=seed)
    shape = 3_000, 50_000
    places = [
        np.sort(random.choice(*sizes, False)) for sizes in zip(shape, parts[0].shape, strict=True)
    ]
    padded = [spread(part, *places, shape) for part in parts]
    assert ndcg(ranker(16), *padded) > 0.98 * ndcg(ranker(16), *parts)


@every_seed
def test_one_huge_weight_costs_under_three_percent(seed):
    random = np.random.default_rng(seed)
    train, test = lorank.split(made_up_likes(random), random_state=seed)
    weights = train.copy()
    weights.data = np.log1p(random.integers(50, 500, train.nnz))
    weights.data[random.integers(train.nnz)] = 1e7
    assert ndcg(lorank.BPR(16, weighted=True), weights, test) > 0.97 * ndcg(
        lorank.BPR(16), train, test
    )


@every_seed
@pytest.mark.parametrize("axis", [None, 1], ids=["the total", "each row's"])
def test_dividing_counts_by_their_total_changes_under_two_percent(seed, axis):
    counts, _ = made_up_documents(np.random.default_rng(seed))
    shares = counts.toarray() / counts.toarray().sum(axis, keepdims=True)
    expected = lorank.PLSA(3).fit(counts).explained_information_
    assert lorank.PLSA(3).fit(shares).explained_information_ == pytest.approx(expected, rel=0.02)


@every_seed
def test_a_batch_in_class_order_is_as_good_as_shuffled(seed):
    random = np.random.default_rng(seed)
    counts, classes = made_up_documents(random)

    def agreement(batch):
        mixtures = lorank.PLSA(3).partial_fit(batch).transform(counts)
        return normalized_mutual_info_score(classes, mixtures.argmax(axis=1))

    assert agreement(counts) > 0.97 * agreement(counts[random.permutation(len(classes))])
