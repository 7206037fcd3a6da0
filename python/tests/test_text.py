"""PLSA on strings, and as a part of scikit-learn."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.utils import estimator_checks

import lorank
from lorank._abi import lib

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
        assert mixtures[topic.documents[0], topic.number] > mixtures[:, topic.number].max() - 0.01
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


def test_labels_are_only_shown():
    plsa = lorank.PLSA(4).fit(DOCUMENTS)
    mixtures, words = plsa.transform(DOCUMENTS), plsa.topics()[0].words
    plsa.term_labels = [f"The {term}" for term in plsa.term_ids]
    assert_array_equal(plsa.transform(DOCUMENTS), mixtures)
    assert plsa.topics()[0].words == [f"The {word}" for word in words]
    plsa.partial_fit(["dough brioche"])
    assert plsa.term_labels[plsa.term_ids.index("dough")] == "The dough"
    numbers = lorank.PLSA(1, tokens="spaces").fit(["17 4", "4 9"])
    numbers.term_labels = "four", "nine", "seventeen"
    assert numbers.count(["4 17"]).toarray().tolist() == [[1, 0, 1]]


def test_a_saved_model_names_the_same_documents(path):
    plsa = lorank.PLSA(4).fit(DOCUMENTS)
    plsa.save(path)
    assert lorank.load(path).topics(5, DOCUMENTS) == plsa.topics(5)
    assert plsa.document_ids == tuple(str(line + 1) for line in range(len(DOCUMENTS)))


@pytest.mark.parametrize("kind", ["strings", "counts"])
def test_fit_transform_is_fit_and_transform(kind, counts):
    X = DOCUMENTS if kind == "strings" else counts
    assert_array_equal(lorank.PLSA(6).fit_transform(X), lorank.PLSA(6).fit(X).transform(X))


def made_up_texts(count):
    """Eight subjects, whose words are as unevenly used as real ones, so new ones keep coming."""
    random = np.random.default_rng(count)
    chances = 1 / np.arange(3, 803)
    texts = []
    for _ in range(count):
        subjects = random.choice(8, 40, p=random.dirichlet([0.15] * 8))
        words = random.choice(800, 40, p=chances / chances.sum())
        texts.append(" ".join(f"s{s}w{w}" for s, w in zip(subjects, words, strict=True)))
    return texts


def streamed(X, length, **settings):
    plsa = lorank.PLSA(8, **settings)
    for first in range(0, len(X) if isinstance(X, list) else X.shape[0], length):
        plsa.partial_fit(X[first : first + length])
    return plsa


@pytest.mark.parametrize("length", [5, 40, 500])
def test_a_stream_of_strings_is_as_good_as_one_of_counts(length):
    texts, held = made_up_texts(2000), made_up_texts(200)
    perplexities = []
    for seed in range(4):  # Each finds another local optimum.
        of_strings = streamed(texts, length, random_state=seed)
        of_counts = streamed(of_strings.count(texts), length, random_state=seed)
        assert len(of_strings.term_ids) == len(set(" ".join(texts).split()))
        assert min(topic.size for topic in of_strings.topics()) > 0.2 / 8
        counts = of_strings.count(held)
        perplexities.append([np.exp(-plsa.score(counts)) for plsa in (of_strings, of_counts)])
    strings, counts = np.mean(perplexities, axis=0)
    assert strings < 1.03 * counts


def test_a_new_word_of_a_stream_is_counted_once():
    plsa = lorank.PLSA(4).partial_fit(DOCUMENTS).partial_fit(["brioche brioche", "dough brioche"])
    assert plsa._fitted.popularity()[plsa.term_ids.index("brioche")] == 3


def test_a_stream_goes_on_from_a_file_or_a_pickle_as_if_unbroken(path):
    plsa = streamed(DOCUMENTS[:40], 5)
    plsa.save(path)
    copies = lorank.load(path), pickle.loads(pickle.dumps(plsa))
    plsa.partial_fit(DOCUMENTS[40:])
    for copy in copies:
        assert_array_equal(copy.partial_fit(DOCUMENTS[40:]).components_, plsa.components_)


@pytest.mark.parametrize("setting", ["stop_words", "more_stop_words"])
def test_a_saved_model_keeps_its_stop_words(setting, path):
    plsa = lorank.PLSA(4, **{setting: ["dough", "quince"]}).fit(DOCUMENTS[:40])
    plsa.save(path)
    batch = [*DOCUMENTS[40:], "quince and brioche whereas"]
    loaded = lorank.load(path).partial_fit(batch)
    assert_array_equal(loaded.components_, plsa.partial_fit(batch).components_)
    assert {"dough", "quince", "brioche"} & set(loaded.term_ids) == {"brioche"}
    assert getattr(loaded, setting) == ["dough", "quince"]
    assert lorank.PLSA(4).fit(batch, start=loaded).term_ids == loaded.fit(batch).term_ids
    assert "dough" in lorank.PLSA(4, more_stop_words=[]).fit(batch, start=loaded).term_ids


def test_a_starts_stop_words_outlast_counts_and_words_that_wait(path):
    old = lorank.PLSA(4, more_stop_words=["dough"]).fit(DOCUMENTS)
    plsa = lorank.PLSA(4, min_documents=2).fit(old.count(DOCUMENTS), start=old)
    plsa.partial_fit(["dough brioche", "dough oven"]).save(path)
    assert {"dough", "brioche"}.isdisjoint(plsa.term_ids)
    assert lorank.load(path).more_stop_words == ["dough"]
    assert "brioche" in plsa.partial_fit(["brioche", "oven", "yeast"]).term_ids


def test_an_export_has_no_stop_word(path):
    plsa = lorank.PLSA(4, more_stop_words=["rumpelstiltskin"]).fit(DOCUMENTS)
    for keep_rare in False, True:
        plsa.save(path, items_only=True, keep_rare=keep_rare)
        assert (b"rumpelstiltskin" in path.read_bytes()) == keep_rare


@pytest.mark.parametrize("length", [1, 2, 6])
def test_a_streams_limits_span_its_batches(length):
    texts = ["und rare", "und pair", "und trio", "und pair trio", "und", "und trio"]
    assert set(streamed(texts, length, min_documents=2, max_share=0.7).term_ids) == {"pair", "trio"}
    assert len(streamed(texts, length, max_terms=2).term_ids) == 2


@pytest.mark.parametrize(("first", "length"), [("fit", 1), ("partial_fit", 1), ("load", 50)])
def test_a_stream_lets_in_no_word_that_most_documents_have(first, length, path):
    texts = [f"und {text}" for text in made_up_texts(300)]
    plsa = lorank.PLSA(8).partial_fit(texts[:200])
    if first != "partial_fit":
        plsa.fit(texts[:200]).save(path)
    plsa = lorank.load(path) if first == "load" else plsa
    for place in range(200, 300, length):
        plsa.partial_fit(texts[place : place + length])
    assert "und" not in plsa.term_ids
    assert set(" ".join(texts[200:]).split()) - set(plsa.term_ids) == {"und"}


def test_no_documents_are_an_empty_batch():
    plsa = lorank.PLSA(4).partial_fit([]).partial_fit(DOCUMENTS)
    topics = plsa.components_
    assert plsa.partial_fit([]).components_ == pytest.approx(topics, abs=1e-6)
    assert plsa.transform([]).shape == (0, 4)
    with pytest.raises(ValueError, match="nothing to fit"):
        plsa.fit_transform(iter([]))


def test_a_loaded_model_is_fitted_again_by_its_own_rule(path):
    lorank.PLSA(1, tokens="spaces").fit(["new_york c#"]).save(path)
    assert lorank.load(path).fit(["new_york f#"]).term_ids == ("f#", "new_york")


def test_a_warm_start_has_the_terms_of_a_fit_from_scratch(path):
    old = lorank.PLSA(4).fit([*DOCUMENTS, "rumpelstiltskin dough", "rumpelstiltskin oven"])
    warm = lorank.PLSA(4, more_stop_words=["flour"]).fit(DOCUMENTS, start=old)
    assert warm.term_ids == lorank.PLSA(4, more_stop_words=["flour"]).fit(DOCUMENTS).term_ids
    assert {"flour", "rumpelstiltskin"} == set(old.term_ids) - set(warm.term_ids)
    assert_array_equal(warm.transform(DOCUMENTS).argmax(1), old.transform(DOCUMENTS).argmax(1))
    # A word that one of its two documents has left is now one document's, which no export has.
    warm.fit([*DOCUMENTS, "rumpelstiltskin dough"], start=old).save(path, items_only=True)
    assert b"rumpelstiltskin" not in path.read_bytes()


def test_a_model_of_an_earlier_rule_splits_text_as_it_was_trained(path):
    old = lorank.PLSA(1).fit(["amp crust", "https crumb"])
    draft = old._fitted.draft()
    draft.c.tokens = lib.LORANK_WORDS
    path.write_bytes(draft.image().tobytes())
    text = ["crust &amp; https://crumb"]
    assert (old.count(text).sum(), lorank.load(path).count(text).sum()) == (1, 4)


def test_a_warm_start_on_a_few_documents_is_refused():
    plsa = lorank.PLSA(4).fit(DOCUMENTS)
    with pytest.raises(ValueError, match=r"80 documents with 5.*stream"):
        plsa.fit(DOCUMENTS[:5], start=plsa)
    with pytest.raises(ValueError, match=r"5 where the start has 80.*partial_fit"):
        plsa.fit(plsa.count(DOCUMENTS[:5]), start=plsa)


def test_links_html_and_comments_are_not_words():
    texts = ["Le caf&eacute; &amp; <b>gold</b> https://example.org/x0Q", "la crust<br />"]
    plsa = lorank.PLSA(1, stop_words=["le | the", "or | gold", "la"]).fit(texts)
    assert plsa.term_ids == ("café", "crust", "gold")


def test_a_topics_documents_are_different_texts():
    texts = DOCUMENTS * 3
    for topic in lorank.PLSA(4).fit(texts).topics(5):
        assert len({texts[place] for place in topic.documents}) == 5


def test_lists_of_tokens():
    documents = [["New York", "c++", "x"], [], ("c++", "7")]
    plsa = lorank.PLSA(1).fit(documents)
    assert plsa.term_ids == ("7", "c++", "new_york", "x")
    assert plsa.count([["x", "x", "New York"]]).toarray().tolist() == [[0, 0, 1, 2]]
    with pytest.raises(TypeError, match="document 1"):
        plsa.transform([["x"], ["x", 7]])


def test_a_column_of_text_in_any_form():
    frame, expected = pd.DataFrame({"review": DOCUMENTS}), lorank.PLSA(4).fit_transform(DOCUMENTS)
    for X in frame, frame["review"], frame.to_numpy(), iter(DOCUMENTS):
        assert_array_equal(lorank.PLSA(4).fit_transform(X), expected)
    with pytest.raises(TypeError, match="column 'review' has text"):
        lorank.PLSA(4).fit(frame.assign(stars=5))


@pytest.mark.parametrize("column", ["review", ["review"]])
def test_a_column_transformer(column):
    frame = pd.DataFrame({"stars": 5, "review": DOCUMENTS})
    columns = ColumnTransformer([("topics", lorank.PLSA(4), column)], remainder="passthrough")
    result = columns.set_output(transform="pandas").fit_transform(frame)
    assert list(result.columns) == list(columns.get_feature_names_out())
    assert result.columns[0] == "topics__plsa0"
    assert_array_equal(result.iloc[:, :4], lorank.PLSA(4).fit_transform(DOCUMENTS))
    assert_array_equal(columns.transform(frame), result)


def test_the_information_curve_of_strings():
    assert lorank.information_curve(DOCUMENTS, [1, 2, 4]).suggested_rank == 4


@pytest.mark.parametrize("X", ["one string", ["text", None]])
def test_what_is_not_a_list_of_strings_is_refused(X):
    with pytest.raises(TypeError):
        lorank.PLSA(2).fit(X)


@pytest.mark.filterwarnings("ignore:Estimator PLSA does not inherit")  # It needs no scikit-learn.
def test_check_estimator():
    not_for_plsa = {"check_array_api_input": "It computes on the CPU, in NumPy's arrays alone."}
    results = estimator_checks.check_estimator(lorank.PLSA(2), on_fail=None, on_skip=None)
    others = {one["check_name"]: one["exception"] for one in results if one["status"] != "passed"}
    assert others.keys() <= not_for_plsa.keys(), others
    assert len(results) > 40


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
def test_the_checks_that_check_estimator_leaves_out(check):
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
