"""train, recommend, similar and evaluate."""

import math
from pathlib import Path

import pytest
from conftest import rows_of
from pytest import approx

TRAIN = "train interactions.csv --rank 8 "


def hobbies(ids):
    hobby = {item: tags.split("|")[0] for item, _, tags in rows_of("items.csv")}
    return {hobby[item] for item in ids}


def test_a_user_gets_unseen_items_of_their_hobby(lorank, shop):
    items = lorank("recommend shop --user u1 -n 3")["items"]
    assert hobbies(item["id"] for item in items) == {"camping"}
    titles = {item: title for item, title, _ in rows_of("items.csv")}
    assert all(item["label"] == titles[item["id"]] for item in items)
    seen = {item for user, item, _ in rows_of("interactions.csv") if user == "u1"}
    assert set(lorank.ids("shop --user u1 -n 4000000000")) == set(titles) - seen


def test_a_history_is_folded_in_and_explained(lorank, shop):
    items = lorank("recommend shop --items tent --items flour -n 8")["items"]
    assert not {"tent", "flour"} & {item["id"] for item in items}
    assert {item["because"] for item in items} == {"tent", "flour"}
    assert all(len(hobbies([item["id"], item["because"]])) == 1 for item in items)
    assert "because you liked" in lorank.text("recommend shop --items tent")


def test_an_empty_history_gets_the_popularity_order(lorank, matrix):
    matrix("data", [[1, 1, 0, 1, 0], [0, 1, 0, 1, 0], [0, 1, 1, 0, 0]])
    lorank("train data -o model")
    assert lorank.ids("model --items", "") == ["2", "4", "1", "3"]


def test_filters_combine(lorank, shop):
    line = "shop --items tent --only tent,tarp,mat,bell --exclude mat"
    assert lorank.ids(line) == ["tarp", "bell"]
    assert set(lorank.ids(line, "--keep-seen")) == {"tent", "tarp", "bell"}
    assert lorank.ids("shop --user u1 --only", "") == []


def test_a_filter_may_be_a_file(lorank, shop, write):
    write("stock", "tarp\nmat\nsold-out\nbell\n")
    write("recalled.csv", "item,reason\nmat,bell\n")
    assert lorank.ids("shop --items tent --only stock --exclude recalled.csv") == ["tarp", "bell"]


def test_a_user_with_every_item(lorank, matrix):
    matrix("data", [[1, 1, 1], [1, 0, 0]])
    assert lorank("train data -o model")["skipped_users"] == 1
    assert lorank.ids("model --user 1") == []
    everyone = lorank("recommend model --all-users")["items"]
    assert sorted((item["user"], item["id"]) for item in everyone) == [("2", "2"), ("2", "3")]


def test_a_user_with_all_items_but_one(lorank, matrix):
    matrix("data", [[1] * 999 + [0], [0] * 999 + [1]])
    lorank("train data -o model")
    assert lorank.ids("model --user 1") == ["1000"]
    assert lorank("recommend model --user 1")["items"][0]["score"] < 0


def test_an_item_that_no_one_has(lorank, matrix):
    matrix("data", [[1, 1, 0, 0, 0, 0]] + [[1, 1, 1, 0, 0, 0], [0, 0, 0, 1, 1, 0]] * 10)
    lorank("train data -o model")
    assert lorank.ids("model --user 1")[0] == "3"


@pytest.mark.parametrize("rows", [[[1, 0], [0, 1]], [[0, 0, 0], [0, 1, 0], [0, 0, 0]]])
def test_tiny_data(lorank, matrix, rows):
    matrix("data", rows)
    lorank("train data --rank 16 -o model")
    assert all(math.isfinite(i["score"]) for i in lorank("recommend model --all-users")["items"])
    assert math.isfinite(lorank("topics data -k 16")["perplexity"])
    done = lorank.run("cocluster data --clusters 2 --json")
    assert done.returncode == 0 or b"clusters" in done.stderr
    assert b"nan" not in done.stdout.lower()


@pytest.mark.parametrize("loss", ["bpr", "climf", "climf-published"])
def test_a_huge_step_never_saves_nan(lorank, loss):
    done = lorank.run(TRAIN + "--step-size 1e30 -o model --loss", loss)
    if done.returncode == 0:
        assert all(math.isfinite(i["score"]) for i in lorank("recommend model --user u1")["items"])
    else:
        assert done.returncode == 1
        assert b"step size" in done.stderr
        assert not Path("model").exists()


@pytest.mark.parametrize("loss", ["climf", "climf-published"])
def test_climf_with_a_very_long_history(lorank, write, loss):
    write("data", "".join(f"u1,i{item}\n" for item in range(100_000)) + "u2,other\n")
    assert lorank("train data -k 4 --epochs 1 -o model --loss", loss)["epochs"] == 1


def test_similar(lorank, shop):
    items = [item["id"] for item in lorank("similar shop tent -n 5")["similar"]]
    assert hobbies(items) == {"camping"}
    assert "tent" not in items
    users = lorank("similar shop u2 --users -n 5")["similar"]
    assert [int(user["id"][1:]) % 4 for user in users] == [2] * 5


def test_similar_items_allow_for_how_many_have_them(lorank, shop):
    def scores(line):
        return {item["id"]: item["score"] for item in lorank(line)["similar"]}

    cosines = scores("similar shop tent -n 40 --cosine")
    for item, score in scores("similar shop tent -n 3").items():
        users = sum(row[1] == item for row in rows_of("interactions.csv"))
        assert score == approx(cosines[item] * users / (users + 3), rel=1e-4)


def test_an_empty_matrix_is_refused_by_name(lorank, matrix):
    matrix("data", [[0] * 3] * 3)
    assert "no entry" in lorank.fails(3, "train data -o model")


def test_a_graph_weight_needs_a_graph(lorank):
    assert "--features" in lorank.fails(2, TRAIN + "--graph-weight 1 -o model")


def test_unknown_ids(lorank, shop):
    assert 'no user "u0"' in lorank.fails(4, "recommend shop --user u0")
    assert b'such as "tnet"' in lorank.run("recommend shop --items tarp,tnet --quiet").stderr
    assert lorank.ids("shop --items tarp,tnet --exclude x") == lorank.ids("shop --items tarp")
    assert 'no item "u1"' in lorank.fails(4, "similar shop u1")


@pytest.mark.parametrize(
    "option",
    [
        "--seed 9",
        "--epochs 30",
        "--candidates 1",
        "--step-size 0.3",
        "--weight-decay 0.011",
        "--weighted",
        "--no-mix",
        "--loss climf",
        "--features items.csv",
        "--features items.csv --graph-weight 2 --neighbours 3",
        "--coclusters 4 --cocluster-form soft",
        "--coclusters 4 --cocluster-form hard",
        "--coclusters 4 --features items.csv",
    ],
)
def test_each_option_changes_the_model_and_beats_popularity(lorank, option):
    result = lorank(TRAIN + "--hold-out 0.2 " + option)
    model, popularity, *_ = result["metrics"]
    assert model["ndcg"] > 1.5 * popularity["ndcg"]
    assert model != lorank(TRAIN + "--hold-out 0.2")["metrics"][0]
    assert result["entries"] + result["test_entries"] == len(rows_of("interactions.csv"))


def test_threads_change_nothing(lorank, write):
    write("data", "".join(f"u{n % 1009},i{n % 499}\n" for n in range(70_000)))  # Two blocks.
    lorank("train data -k 8 --epochs 2 --threads 1 -o one")
    lorank("train data -k 8 --epochs 2 --threads 5 -o five")
    assert Path("one").read_bytes() == Path("five").read_bytes()


def test_instruction_sets_agree(lorank):
    lorank(TRAIN + "-o one")
    for isa in lorank("info")["isas"]:
        assert lorank.ids("one --user u1 -n 3 --isa", isa) == lorank.ids("one --user u1 -n 3")


def test_warm_start_matches_rows_by_id(lorank, write):
    lorank(TRAIN + "--labels items.csv --no-mix -o shop")
    rows = [["u999", "kettle", "5"], *reversed(rows_of("interactions.csv"))]
    write("more.csv", "".join(",".join(row) + "\n" for row in rows))
    result = lorank("train more.csv --warm-start shop --no-mix --epochs 1 --step-size 1e-6 -o new")
    assert (result["rank"], result["users"], result["items"]) == (8, 121, 41)
    old, new = (lorank(f"recommend {name} --user u1 -n 3")["items"] for name in ("shop", "new"))
    assert [item["label"] for item in new] == [item["label"] for item in old]


@pytest.mark.parametrize("form", ["", "--int8"])
def test_warm_start_leaves_absent_users_behind(lorank, write, form):
    lorank(TRAIN + "--no-mix -o shop")
    lorank(f"export shop {form} -o start")
    rows = [row for row in rows_of("interactions.csv") if row[0] != "u2"]
    write("less.csv", "".join(",".join(row) + "\n" for row in rows))
    line = "train less.csv --warm-start start --no-mix --epochs 1 --step-size 1e-6 -o "
    assert lorank(line + "new")["users"] == 119
    assert 'no user "u2"' in lorank.fails(4, "recommend new --user u2")
    for user in "u1", "u3", "u120":
        assert lorank.ids("new -n 3 --user", user) == lorank.ids("start -n 3 --user", user)
    assert b"lacks 1 user of start" in lorank.run(line + "start").stderr
    assert Path("start").read_bytes() == Path("new").read_bytes()


@pytest.mark.parametrize(
    ("option", "content"),
    [
        ("--features", None),
        ("--graph", "source,target\nyurt,tent\nyurt,tarp\n"),
        ("--graph", "source,target\ntent,yurt\ntarp,yurt\n"),
    ],
)
def test_an_item_that_only_the_catalogue_has_joins_its_kind(lorank, write, option, content):
    write("catalogue.csv", Path("items.csv").read_text() + "yurt,Felt yurt,camping\n")
    write("more", content or Path("catalogue.csv").read_text())
    assert lorank(TRAIN + f"{option} more --labels catalogue.csv -o model")["items"] == 41
    assert hobbies(item["id"] for item in lorank("similar model yurt -n 3")["similar"]) == {
        "camping"
    }
    assert lorank("recommend model --items tent --only yurt")["items"][0]["label"] == "Felt yurt"


def test_topic_mixtures_are_features(lorank, write):
    lorank("topics items.csv --text-column tags -k 4 -o topics")
    write("mixtures", lorank.text("infer topics items.csv --text-column tags"))
    done = lorank.run(TRAIN + "--features mixtures -o model")
    assert done.returncode == 0
    assert b'"id" and 4 numbers: 40 x 4' in done.stderr


@pytest.fixture
def baseline(lorank, write):
    """Popularity's metrics, where user x has i0 and the others are ordered i1 to i5."""
    pairs = [f"u{user},i{item}\n" for item in range(1, 6) for user in range(7 - item)]
    write("train", "x,i0\n" + "".join(pairs))

    def evaluate(test):
        write("test", test)
        trained = lorank("train train --test test --cutoff 5 -o model")
        result = lorank("evaluate model train test --cutoff 5")
        assert result["metrics"] == trained["metrics"]
        return result, result["metrics"][1]

    return evaluate


def test_known_metrics(baseline):
    _, metrics = baseline("x,i2\n")
    del metrics["ranking"]
    known = {"precision": 0.2, "recall": 1, "mrr": 0.5, "map": 0.5, "ndcg": 0.6309, "auc": 0.75}
    assert metrics == approx(known, abs=1e-4)


def test_unknown_test_items_are_misses(baseline):
    result, metrics = baseline("x,i1\nx,new\nu0,newer\n")
    assert (result["test_users"], result["test_entries"], result["unknown_entries"]) == (2, 3, 2)
    assert metrics["recall"] == result["metrics"][0]["recall"] == approx(0.25)


def test_unknown_test_users_count(baseline):
    result, metrics = baseline("x,i1\nstranger,i2\n")
    assert (result["test_users"], result["new_users"]) == (2, 1)
    assert metrics["mrr"] == approx(0.75)


def test_testing_on_the_training_data_is_refused(lorank):
    assert "in the training data" in lorank.fails(3, TRAIN + "--test interactions.csv")


def test_training_items_are_no_candidates(baseline):
    assert baseline("u0,i0\n")[1]["mrr"] == 1  # User u0 has every more popular item.


def test_ties_count_against_the_ranking(lorank, matrix):
    matrix("train", [[1, 0, 0, 0, 0], [0, 1, 1, 1, 1]])
    matrix("test", [[0, 1, 0, 0, 0], [0] * 5])
    assert lorank("train train --test test")["metrics"][1]["mrr"] == approx(0.25)


def test_evaluating_an_items_only_model(lorank, shop, write):
    lorank("export shop --items-only -o small")
    write("train", "new,tent\nnew,stove\nnew,kettle\n")
    write("test", "new,tarp\n")
    result = lorank("evaluate small train test --cutoff 8")
    assert (result["metrics"][0]["recall"], result["unknown_training_entries"]) == (1, 1)
    write("test", "new,kettle\n")
    assert "no entry for an item" in lorank.fails(3, "evaluate small train test")


@pytest.mark.parametrize("rows", [[[1, 0], [0, 1], [1, 0]], [[1, 0, 0, 1], [0, 1, 0, 0]]])
def test_another_shape(lorank, matrix, rows):
    matrix("train", [[1, 0, 0], [0, 1, 1]])
    matrix("test", rows)
    lorank("train train -o model")
    shapes = f"{len(rows)} x {len(rows[0])}, but the model's is 2 x 3"
    assert shapes in lorank.fails(3, "evaluate model train test")
    assert shapes in lorank.fails(3, "train train --test test")


def test_a_model_without_ids(lorank, matrix):
    """Its rows count from 0, and Matrix Market's from 1."""
    matrix("train", [[1, 1, 0, 0], [1, 1, 1, 0], [0, 0, 0, 1]])
    matrix("test", [[0, 0, 1, 0], [0, 0, 0, 0], [1, 0, 0, 0]])
    lorank("train train -o model")
    lorank("export model --no-ids -o bare")
    assert (lorank.ids("model --user 2"), lorank.ids("bare --user 1")) == (["4"], ["3"])
    assert lorank("evaluate bare train test") == lorank("evaluate model train test")
