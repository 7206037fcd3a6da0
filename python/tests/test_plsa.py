import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import lorank

TEXTBOOK = {"doc_topic_prior": 0, "topic_word_prior": 0, "accelerate": False}
EXAMPLE = np.array([[4, 2, 0, 1], [0, 1, 3, 2], [3, 0, 0, 1]])


@pytest.mark.parametrize(
    ("X", "topic"),
    [
        (sparse.csr_matrix(([0, 2, 1, 3], [0, 1, 2, 0], [0, 3, 4])), [1 / 2, 1 / 3, 1 / 6]),
        ([[9, 0], [0, 1]], [0.9, 0.1]),
        ([[9.0, 0], [0, 1.0]], [0.9, 0.1]),
        ([[1e9, 1e-45], [0, 3e9]], [0.25, 0.75]),
    ],
)
def test_one_topic_is_the_frequencies(X, topic):
    plsa = lorank.PLSA(1, **TEXTBOOK).fit(X)
    assert_allclose(plsa.components_, [topic], rtol=1e-5)
    assert np.isfinite(plsa.log_likelihood_)


def test_over_2_to_the_24_tokens_of_one_word():
    """Each document's addition to a float32 sum may be off by 2^-24 of it, and all one way."""
    plsa = lorank.PLSA(1, **TEXTBOOK).fit(np.tile([4097, 1], (5000, 1)))
    assert_allclose(plsa.components_, [[4097 / 4098, 1 / 4098]], rtol=1e-4)


def test_two_separate_topics():
    X = [[2, 1, 0], [0, 0, 3]]
    plsa = lorank.PLSA(2, tol=0, max_iter=100, **TEXTBOOK)
    mixtures = plsa.fit_transform(X)
    assert_allclose(mixtures @ plsa.components_, [[2 / 3, 1 / 3, 0], [0, 0, 1]], atol=1e-4)
    assert plsa.log_likelihood_ * 6 == pytest.approx(-1.9095, abs=1e-3)
    assert plsa.n_iter_ == 100
    assert_allclose(plsa.transform(X), mixtures, atol=1e-3)


def test_figures_match_their_formulas(counts):
    plsa = lorank.PLSA(3)
    mixtures = plsa.fit_transform(counts)
    X = counts.toarray()
    likelihood = (X * np.log(mixtures.astype("f8") @ plsa.components_)).sum() / X.sum()
    assert plsa.log_likelihood_ == pytest.approx(likelihood, rel=1e-5)
    assert plsa.perplexity(counts) == pytest.approx(np.exp(-likelihood), rel=1e-2)
    excess = lorank.excess_information(X, mixtures * X.sum(1, keepdims=True), plsa.components_)
    assert plsa.excess_information_ == pytest.approx(excess, rel=1e-4)
    explained = 1 - excess / lorank.mutual_information(X)
    assert plsa.explained_information_ == pytest.approx(explained, rel=1e-4)


def test_known_information():
    theta = np.array([[0.6, 0.4], [0.3, 0.7], [0.5, 0.5]]) * EXAMPLE.sum(1, keepdims=True)
    phi = [[0.4, 0.3, 0.2, 0.1], [0.1, 0.2, 0.3, 0.4]]
    assert lorank.mutual_information(EXAMPLE) == pytest.approx(0.435220, abs=1e-5)
    assert lorank.excess_information(EXAMPLE, theta, phi) == pytest.approx(0.445747, abs=1e-5)
    assert lorank.excess_information([[1, 1]], [[1]], [[1, 0]]) == np.inf
    with pytest.raises(ValueError, match=r"\(3, 2\).*\(2, 4\).*\(4, 3\)"):
        lorank.excess_information(EXAMPLE.T, theta, phi)


def test_the_curve_finds_the_planted_rank(counts):
    curve = lorank.information_curve(counts, [1, 2, 4, 16])
    assert curve.ranks.tolist() == [1, 2, 4, 16]
    assert curve.suggested_rank == 4
    assert np.all(np.diff(curve.explained) > 0)
    assert curve.mutual_information == pytest.approx(lorank.mutual_information(counts))
    assert lorank.information_curve(counts).ranks[0] == 1


def test_empty_documents_and_unknown_words():
    plsa = lorank.PLSA(2).fit([[3, 1, 0], [0, 0, 0], [1, 4, 0]])
    assert_allclose(plsa.transform([[0, 0, 0], [0, 0, 5]]), 0.5)
    assert plsa.perplexity([[0, 0, 0], [2, 1, 5]]) == plsa.perplexity([[2, 1, 0]])
    assert np.isfinite(plsa.perplexity([[0, 0, 5]]))


@pytest.mark.parametrize("shape", [(0, 3), (3, 0)])
def test_no_documents_or_no_terms(shape):
    with pytest.raises(ValueError, match="nothing to fit"):
        lorank.PLSA(2).fit(np.zeros(shape))


def test_shape_errors_give_both_shapes():
    plsa = lorank.PLSA(2).fit(np.ones((2, 3)))
    for rows, columns in (3, 2), (2, 4), (5000, 4):
        with pytest.raises(ValueError, match=f"{rows} x {columns}.*x 3"):
            plsa.transform(np.ones((rows, columns)))


def test_a_long_batch_keeps_its_rows_in_order_and_in_messages(plsa, counts):
    many = sparse.vstack([counts] * 20).tocsr()
    assert_array_equal(plsa.transform(many), np.tile(plsa.transform(counts), (20, 1)))
    many.data[-1] = -1
    with pytest.raises(ValueError, match="row 3199"):
        plsa.transform(many)


def test_top_terms(plsa):
    terms, weights = plsa.top_terms(5)
    assert_array_equal(terms, np.argsort(-plsa.components_, kind="stable")[:, :5])
    assert_array_equal(weights, np.take_along_axis(plsa.components_, terms, 1))


def test_a_warm_start_goes_on_from_the_topics(plsa, counts):
    warm = lorank.PLSA(4, max_iter=2).fit(counts[:50], start=plsa)
    assert_allclose(warm.components_, plsa.components_, atol=0.03)


def test_a_stream_learns_and_survives_pickling(plsa, counts):
    streamed = lorank.PLSA(4)
    for _ in range(3):
        for first in range(0, 160, 40):
            streamed.partial_fit(counts[first : first + 40])
    assert streamed.perplexity(counts) < 1.1 * plsa.perplexity(counts)
    copy = pickle.loads(pickle.dumps(streamed))
    assert_array_equal(copy.components_, streamed.components_)
    assert copy.partial_fit(counts[:7]).perplexity(counts) < 1.1 * plsa.perplexity(counts)


def test_a_pipeline_in_a_grid_search(counts):
    texts = [" ".join(f"w{t}" for t in np.repeat(row.indices, row.data)) for row in counts]
    pipeline = make_pipeline(CountVectorizer(), lorank.PLSA(), LogisticRegression())
    search = GridSearchCV(pipeline, {"plsa__n_components": [1, 4]}, cv=2, error_score="raise")
    search.fit(texts, np.arange(160) % 4)
    assert search.best_params_ == {"plsa__n_components": 4}
    assert search.best_score_ == 1
    assert search.best_estimator_[:-1].get_feature_names_out()[-1] == "plsa3"


def test_a_grid_search_without_labels_does_not_favour_more_topics(counts):
    search = GridSearchCV(lorank.PLSA(), {"n_components": [2, 4, 32]}, cv=2, error_score="raise")
    assert search.fit(counts).best_params_ == {"n_components": 4}


def test_the_last_step_of_a_pipeline_on_fractional_counts(counts):
    pipeline = make_pipeline(TfidfTransformer(), lorank.PLSA(4)).fit(counts)
    assert_allclose(pipeline.transform(counts).sum(1), 1, rtol=1e-5)
    assert -np.log(80) < pipeline.score(counts) < 0


def test_one_odd_count_changes_no_topic():
    topics = np.arange(900)[:, None] % 4 == np.arange(200) % 4
    X = np.random.default_rng(3).multinomial(6, (topics + 0.05) / 60).astype("f")
    odd = X.copy()
    odd[0, X[0].argmax()] = 0.01
    whole, other = (lorank.PLSA(4).fit(counts[:700]).score(X[700:]) for counts in (X, odd))
    assert np.exp(whole - other) == pytest.approx(1, abs=0.01)


def test_parameters(plsa):
    copy = clone(plsa).set_params(max_iter=np.int64(3), tol=0)
    with pytest.raises(ValueError, match="not been fitted"):
        copy.transform(EXAMPLE)
    assert copy.fit(EXAMPLE).n_iter_ == 3
    with pytest.raises(ValueError, match="alpha"):
        copy.set_params(alpha=1)


@pytest.mark.parametrize("n_components", [0, -1, 2.5, 1025, 2**40])
def test_bad_topic_counts(n_components):
    with pytest.raises(ValueError, match="topic"):
        lorank.PLSA(n_components).fit(EXAMPLE)


@pytest.mark.parametrize("X", [np.eye(2), np.diag([0, 1, 0])])
def test_tiny_data(X):
    assert np.isfinite(lorank.PLSA(16).fit_transform(X)).all()
    assert np.isfinite(lorank.cocluster(X, 2).row_memberships.sum())
