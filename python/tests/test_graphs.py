import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import lorank


@pytest.mark.parametrize("seed", range(10))
def test_disconnected_blocks_and_an_empty_row(seed):
    X = np.vstack([np.kron(np.eye(2), np.ones((2, 2))), np.zeros(4)])
    clusters = lorank.cocluster(X, 2, seed)
    first = clusters.row_memberships[0].argmax()
    expected = np.eye(2)[[first, first, 1 - first, 1 - first]]
    assert_allclose(clusters.row_memberships, [*expected, [0, 0]], atol=0.01)
    assert_allclose(clusters.column_memberships, expected, atol=0.01)


def test_known_singular_values():
    clusters = lorank.cocluster([[1, 1, 0], [0, 1, 1]], 2, smoothing=0)
    assert_allclose(clusters.singular_values, [1, 0.707107], atol=1e-4)


@pytest.mark.parametrize("form", [np.asarray, sparse.coo_matrix])
def test_neighbours_are_nearest_by_cosine(form):
    features = np.random.default_rng(0).random((30, 6))
    if form is np.asarray:
        features -= 0.5
    units = features / np.linalg.norm(features, axis=1, keepdims=True)
    nearest = np.argsort(-units @ units.T)[:, 1:4]
    graph = lorank.item_graph(form(features), 3, tf_idf=False, search_limit=0)
    assert graph.indices.reshape(30, 3).tolist() == np.sort(nearest).tolist()


@pytest.mark.parametrize("soft", [True, False])
def test_a_cocluster_graph_stays_inside_the_clusters(likes, soft):
    clusters = lorank.cocluster(likes, 4, membership_limit=1)
    label = clusters.column_memberships.argmax(1)
    for features in None, np.ones((60, 2)):
        items, neighbours = lorank.cocluster_graph(
            likes, clusters, soft, features=features
        ).nonzero()
        assert len(set(items)) == 60
        assert np.all(label[items] == label[neighbours])


def test_a_number_of_clusters_stands_for_the_clusters():
    likes = np.random.default_rng(0).random((40, 30)) < 0.3  # So that clusters overlap.
    graph = lorank.cocluster_graph(likes, lorank.cocluster(likes, 3))
    assert (lorank.cocluster_graph(likes, 3) != graph).nnz == 0
    assert (lorank.cocluster_graph(likes, 3, soft=False) != graph).nnz > 0
