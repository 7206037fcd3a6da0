"""topics, information, infer and cocluster."""

import math
import re
from pathlib import Path
from random import Random

import pytest
from pytest import approx, mark

THEMES = ["dough", "telescope", "soil", "tyre"]


def distribution(topic):
    return dict(zip(topic["words"], topic["probabilities"], strict=True))


def test_the_sample_has_four_topics(lorank):
    result = lorank("topics documents.txt --topics 4 --words 12")
    found = [[word for word in THEMES if word in topic["words"]] for topic in result["topics"]]
    assert sorted(found) == sorted([word] for word in THEMES)
    assert result["explained"] == approx(
        1 - result["excess_information"] / result["mutual_information"]
    )
    assert "information explained" in lorank.text("topics documents.txt -k 4")


def test_topics_come_by_size_with_coherence_and_documents(lorank, write):
    write("data", "oak ash\n" * 2 + "cod eel\n" * 6 + "cod\n" * 2)
    large, small = lorank("topics data -k 2 --textbook --tolerance 0")["topics"]
    assert (large["words"][:2], large["size"]) == (["cod", "eel"], approx(14 / 18, abs=1e-3))
    assert small["documents"][0] == "1"
    npmi = math.log(0.6 / (0.8 * 0.6)) / -math.log(0.6)  # Of cod and eel. Oak and ash have 1.
    assert large["coherence"] == approx((npmi + 1 - 4) / 6, abs=1e-4)


def test_hold_out_and_seed(lorank):
    result = lorank("topics documents.txt -k 4 --hold-out 0.2 --seed 3")
    assert result["perplexity"] < result["held_out_perplexity"] < result["terms"]
    assert result == lorank("topics documents.txt -k 4 --hold-out 0.2 --seed 3 --threads 1")
    assert result != lorank("topics documents.txt -k 4 --hold-out 0.2 --seed 4")


@pytest.mark.parametrize(
    ("rows", "topic"),
    [
        ([["0", 2, 1], [3, 0, 0]], [1 / 2, 1 / 3, 1 / 6]),
        ([[9, 0], [0, 1]], [0.9, 0.1]),
        ([[9.0, 0], [0, 1.0]], [0.9, 0.1]),
        ([[3e9, 1e-45], [0, 1e9]], [0.75, 0.25]),
    ],
)
def test_one_topic_is_the_term_frequencies(lorank, matrix, rows, topic):
    matrix("data", rows)
    result = lorank("topics data -k 1 --textbook")
    assert result["topics"][0]["probabilities"] == approx(topic, abs=1e-6)


def test_repeats_add_up_past_what_a_float_counts(lorank, write):
    write("data", f"d,t,{2**24}\n" + "d,t,1\n" * 1000)
    assert lorank("info --data data")["total"] == 2**24 + 1000
    write("data", f"d,t,{2**25}\nd,other,{2**13}\n")
    topic = lorank("topics data -k 1 --textbook")["topics"][0]
    assert topic["probabilities"] == approx([4096 / 4097, 1 / 4097], rel=1e-5)


def test_two_exact_topics(lorank, matrix):
    matrix("data", [[2, 1, 0], [0, 0, 3]])
    result = lorank("topics data -k 2 --textbook --tolerance 0 --passes 200 -o model")
    assert result["passes"] == 200
    assert 6 * result["log_likelihood"] == approx(-1.9095, abs=1e-3)
    topics = [distribution(topic) for topic in result["topics"]]
    first = 0 if topics[0]["1"] > 0.5 else 1
    assert topics[first] == approx({"1": 2 / 3, "2": 1 / 3, "3": 0}, abs=1e-4)
    documents = lorank("infer model data")["documents"]
    assert [document["mixture"][first] for document in documents] == approx([1, 0], abs=1e-3)


def test_information(lorank, matrix):
    matrix("data", [[4, 2, 0, 1], [0, 1, 3, 2], [3, 0, 0, 1]])
    assert lorank("information data --ranks 1")["mutual_information"] == approx(0.435220, abs=1e-5)
    result = lorank("information documents.txt --ranks 4,1,2")
    assert [point["rank"] for point in result["curve"]] == [1, 2, 4]
    explained = [point["explained"] for point in result["curve"]]
    assert explained == sorted(explained)
    assert result["suggested_rank"] == 4
    assert 4 <= lorank("information documents.txt")["suggested_rank"] <= 16


def test_infer(lorank):
    topics = lorank("topics documents.txt -k 4 -o model")["topics"]
    result = lorank("infer model -", input=b"Dough, flour and zebras in the oven\n\nzebras\n...\n")
    baking, unknown, empty = result["documents"]
    assert [baking["id"], unknown["id"], empty["id"]] == ["1", "3", "4"]
    assert "dough" in topics[baking["mixture"].index(max(baking["mixture"]))]["words"]
    assert unknown["mixture"] == empty["mixture"] == approx([0.25] * 4)
    assert result["unknown_tokens"] == 2
    assert math.isfinite(result["perplexity"])
    assert math.isfinite(lorank("infer model -", input=b"zebras")["perplexity"])


def test_infer_knows_words_by_the_vocabulary(lorank, matrix, write):
    matrix("data", [[5, 0], [0, 5]])
    write("vocab", "the\nmoon\n")
    topics = lorank("topics data -k 2 --vocab vocab -o model")["topics"]
    mixture = lorank("infer model -", input=b"The the the")["documents"][0]["mixture"]
    assert topics[mixture.index(max(mixture))]["words"][0] == "the"
    matrix("other", [[1, 0, 1], [0, 1, 0]])
    assert "2 x 3, but the model's is 2 x 2" in lorank.fails(3, "infer model other")


def test_a_vocabulary_for_text(lorank, write):
    write("vocab", "Moon\ndough\n")
    result = lorank("topics documents.txt -k 1 --vocab vocab")
    assert sorted(result["topics"][0]["words"]) == ["dough", "moon"]


def test_warm_start(lorank):
    first = lorank("topics documents.txt -k 4 --seed 5 -o model")
    again = lorank("topics documents.txt --warm-start model")
    old_words = {topic["topic"]: topic["words"] for topic in first["topics"]}
    assert all(topic["words"][0] in old_words[topic["topic"]] for topic in again["topics"])


def test_a_warm_start_has_the_terms_of_a_fit_from_scratch(lorank, write):
    text = Path("documents.txt").read_text()
    write("before", text + "rumpelstiltskin dough\nrumpelstiltskin oven\n")
    write("after", text + "brioche dough\nbrioche oven\n")
    write("stop", "flour\n")
    lorank("topics before -k 4 -o model")
    warm = lorank("topics after --more-stop-words stop --warm-start model -o model")
    assert warm["terms"] == lorank("topics after --more-stop-words stop")["terms"]
    saved = Path("model").read_bytes().rstrip(b"\0\n").removesuffix(b"flour")  # The stop words.
    assert (b"brioche" in saved, b"rumpel" in saved, b"flour" in saved) == (True, False, False)


@mark.parametrize("option", ["--stop-words stop", "--more-stop-words stop", "--stop-words none"])
def test_a_model_keeps_its_stop_words(lorank, write, option):
    write("stop", "flour\n")
    write("empty", "")
    terms = lorank(f"topics documents.txt -k 4 {option} -o model")["terms"]
    usual = lorank("topics documents.txt -k 4")["terms"]
    assert lorank("topics documents.txt --warm-start model -o model")["terms"] == terms != usual
    assert lorank("infer model documents.txt")["unknown_tokens"] == 0
    assert (
        lorank("topics documents.txt --warm-start model --more-stop-words empty")["terms"] == usual
    )


def test_a_warm_start_on_a_few_documents_is_refused(lorank, write):
    lorank("topics documents.txt -k 4 -o model")
    write("today", "dough flour oven\nsoil telescope tyre\n")
    assert "80 documents with 2" in lorank.fails(3, "topics today --warm-start model -o new")


def test_one_odd_count_changes_no_topic(lorank, matrix):
    random = Random(1)
    rows = [[0] * 120 for _ in range(600)]
    for number, row in enumerate(rows):
        for _ in range(6):
            row[
                4 * random.randrange(30) + (number if random.random() < 0.8 else number + 1) % 4
            ] += 1
    matrix("whole", rows)
    rows[0][rows[0].index(1)] = 0.01
    matrix("odd", rows)
    whole, odd = (lorank(f"topics {name} -k 4 --hold-out 0.2") for name in ("whole", "odd"))
    assert odd["held_out_perplexity"] == approx(whole["held_out_perplexity"], rel=0.01)


def test_links_and_html_are_not_terms(lorank, write):
    pairs = ("crust", "crumb"), ("chain", "gears"), ("crumb", "yeast"), ("gears", "brake")
    lines = (f"{a} &amp; {b} <br /> https://example.org/x{a}Q\n" for a, b in pairs)
    write("links.txt", "".join(lines))
    assert lorank("topics links.txt -k 2 -o model")["terms"] == 6
    assert lorank("infer model links.txt")["unknown_tokens"] == 0


def test_a_stop_lists_comments_stop_nothing(lorank, write):
    write("mixed.txt", "le gold la sound bran\nla gold le crust\n")
    write("stop", " | A comment.\nle | the\nla | the\nor | gold\nson\xa0| sound, bran\n")
    assert lorank("topics mixed.txt -k 2 --stop-words stop")["terms"] == 4


def test_a_topics_documents_are_different_texts(lorank, write):
    lines = ["crust crumb yeast oven crust crumb"] * 3 + ["crumb yeast oven", "yeast crust"]
    write("copies.txt", "\n".join([*lines, "chain gears brake", "gears brake oil", "chain oil"]))
    baking, cycling = lorank("topics copies.txt --topics 2")["topics"]
    assert sorted(baking["documents"]) == ["1", "4", "5"]
    assert set(cycling["documents"][:2]) <= {"6", "7", "8"}


def test_a_warm_start_has_its_own_number_of_topics(lorank):
    lorank("topics documents.txt -k 4 -o model")
    done = lorank.run("topics documents.txt -k 7 --warm-start model")
    assert done.returncode != 0
    assert {"4", "7"} <= set(re.findall(r"\d+", done.stderr.decode().splitlines()[-1]))


def test_similar_terms(lorank):
    lorank("topics documents.txt -k 4 -o model")
    nearest = lorank("similar model 1 --documents -n 5")["similar"]
    assert [int(document["id"]) % 4 for document in nearest] == [1] * 5
    assert "lorank train" in lorank.fails(3, "recommend model --user 1")


@pytest.mark.parametrize("seed", range(5))
def test_coclusters_find_two_blocks(lorank, matrix, seed):
    matrix("data", [[1, 1, 0, 0], [1, 1, 0, 0], [0, 0, 1, 1], [0, 0, 1, 1], [0, 0, 0, 0]])
    result = lorank(f"cocluster data -k 2 --seed {seed} --memberships")
    best = {
        (one["side"], one["id"]): one["cluster"]
        for one in result["memberships"]
        if one["membership"] > 0.9
    }
    for side in ("row", "column"):
        assert best[side, "1"] == best[side, "2"] == best["row", "1"]
        assert best[side, "3"] == best[side, "4"] != best["row", "1"]
    assert all(one["id"] != "5" for one in result["memberships"])


def test_coclusters_of_the_sample(lorank):
    clusters = lorank("cocluster interactions.csv -k 4 --labels items.csv -n 10")["clusters"]
    assert [(cluster["rows"], cluster["columns"]) for cluster in clusters] == [(30, 10)] * 4
    assert any({"Bread flour", "Loaf tin"} <= set(cluster["top"]) for cluster in clusters)
