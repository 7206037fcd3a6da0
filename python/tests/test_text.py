"""PLSA on strings, and as a part of scikit-learn."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.utils import estimator_checks

import lorank

SAMPLE = Path(__file__).parents[2] / "tools/sample/documents.txt"
DOCUMENTS = SAMPLE.read_text().splitlines()  # Line n is about theme n % 4.


def test_topics_are_read_by_size_words_and_documents():
    plsa = lorank.PLSA(4)
    mixtures = plsa.fit_transform(DOCUMENTS)
    assert_array_equal(mixtures.argmax(1), plsa.transform(pd.Series(DOCUMENTS)).argmax(1))
    topics = plsa.topics(5)
    assert [topic.size for topic in topics] == sorted((t.size for t in topics), reverse=True)
    assert sum(topic.size for topic in topics) == pytest.approx(1, abs=1e-4)
    for topic in topics:
        assert topic.documents[0] == mixtures[:, topic.number].argmax()
        assert len({place % 4 for place in topic.documents}) == 1
        term = plsa.term_ids.index(topic.words[0])
        assert topic.probabilities[0] == plsa.components_[topic.number, term]
    assert plsa.topics(5, DOCUMENTS) == topics


def test_the_order_of_the_documents_changes_nothing():
    forwards = lorank.PLSA(4).fit_transform(DOCUMENTS)
    assert_array_equal(lorank.PLSA(4).fit_transform(DOCUMENTS[::-1]), forwards[::-1])


def test_pruning_and_tokens():
    def terms(**settings):
        texts = ["und rare pair", "und pair trio", "und trio", "und trio the New_York"]
        return " ".join(lorank.PLSA(1, **settings).fit(texts).term_ids)

    assert terms() == "new pair rare trio und york"
    assert terms(min_documents=2, max_share=0.8) == "pair trio"
    assert terms(max_terms=2) == "trio und"
    assert terms(tokens="spaces", more_stop_words=["Und"]) == "new_york pair rare trio"
    assert terms(tokens="spaces", stop_words=["und"]) == "new_york pair rare the trio"


@pytest.mark.parametrize("how", ["fit", "partial_fit"])
def test_the_vocabulary_grows(how):
    plsa = lorank.PLSA(4).fit(DOCUMENTS)
    baking = plsa.transform(["dough"]).argmax()
    more = [text + " brioche" if "dough" in text else text for text in DOCUMENTS]
    assert plsa.count(["brioche"]).nnz == 0
    plsa = plsa.fit(more, start=plsa) if how == "fit" else plsa.partial_fit(more).partial_fit(more)
    assert plsa.count(["Brioche, brioche"]).sum() == 2
    assert plsa.transform(["brioche"]).argmax() == baking
    assert plsa.transform(["brioche"]).max() > 0.5


def test_words_may_be_the_labels_of_a_model_of_counts(plsa):
    with pytest.raises(ValueError, match="words"):
        plsa.transform(["w1"])
    plsa.term_ids, plsa.term_labels = range(80), [f"w{term}" for term in range(80)]
    assert_allclose(plsa.transform(["W1 w1"]), plsa.transform(2 * np.eye(80)[[1]]))


@pytest.mark.parametrize("X", ["one string", ["text", None]])
def test_what_is_not_a_list_of_strings_is_refused(X):
    with pytest.raises(TypeError):
        lorank.PLSA(2).fit(X)


@pytest.mark.parametrize(
    "check",
    [
        "check_dataframe_column_names_consistency",
        "check_get_feature_names_out_error",
        "check_global_output_transform_pandas",
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
    ],
)
def test_scikit_learns_checks(check):
    getattr(estimator_checks, check)("PLSA", lorank.PLSA(2))


def test_scikit_learns_error_and_parameters():
    with pytest.raises(NotFittedError):
        lorank.PLSA().transform(["text"])
    assert lorank.BPR(8).get_params()["factors"] == 8


def test_a_sparse_frame_stays_sparse(counts, monkeypatch):
    frame = pd.DataFrame.sparse.from_spmatrix(counts)
    monkeypatch.setattr(pd.DataFrame, "__array__", None)
    assert_array_equal(
        lorank.PLSA(4).fit(frame).components_, lorank.PLSA(4).fit(counts).components_
    )
