"""Warm starts, exports and retirements: what stays in a model, and what goes."""

from pathlib import Path

import pytest
from conftest import rows_of
from pytest import approx

FIT = "train -k 16 --half-life 7 "
EVERY_ITEM = " -n 1000"


def test_warm_starts_do_not_drift(lorank, season):
    firsts, lasts = [], []
    for seed in range(4):  # One seed's figure is 2% from another's.
        lorank(FIT + f"past --seed {seed} -o model")
        firsts.append(lorank.ndcg("model"))
        for _ in range(20):
            lorank(FIT + f"past --seed {seed} --warm-start model -o model")
        lasts.append(lorank.ndcg("model"))
    assert sum(lasts) > 0.98 * sum(firsts)


def test_one_day_is_refused_unless_it_is_added(lorank, season, events):
    events("before", [row for row in season if row[2] < 94])
    events("today", [row for row in season if row[2] >= 94])
    lorank(FIT + "before -o start")
    assert "add" in lorank.fails(3, FIT + "today --warm-start start -o new")
    lorank(FIT + "today --warm-start start --add -o added")
    lorank(FIT + "past --warm-start start -o whole")
    assert Path("added").read_bytes() == Path("whole").read_bytes()
    added, cold = [], []
    for seed in range(4):  # One seed's figure is 2% from another's.
        fit = FIT + f"--seed {seed} "
        lorank(fit + "before -o start")
        lorank(fit + "today --warm-start start --add -o added")
        lorank(fit + "past -o cold")
        added.append(lorank.ndcg("added"))
        cold.append(lorank.ndcg("cold"))
    assert sum(added) > 0.98 * sum(cold)


def test_added_events_keep_labels_and_what_was_only_seen(lorank, write):
    lorank("train timed.csv --min-rating 4 --labels items.csv -o model")
    write("today", "user,item,rating,time\nu1,yurt,5,2025-01-01\nnew,yurt,5,2025-01-01\n")
    lorank("train today --min-rating 4 --warm-start model --add -o model")
    had = {item for user, item, *_ in rows_of("timed.csv") if user == "u1"}
    items = lorank("recommend model --user u1" + EVERY_ITEM)["items"]
    titles = {item: title for item, title, _ in rows_of("items.csv") if item not in had}
    assert {item["id"]: item["label"] for item in items} == titles


def test_events_that_the_start_holds_are_counted(lorank):
    lorank("train timed.csv -o model")
    note = lorank.run("train timed.csv --warm-start model --add -o new").stderr.decode()
    assert f"; {len(rows_of('timed.csv'))} events that the start already holds" in note


def test_adding_needs_histories_to_add_to(lorank, shop):
    assert "--warm-start" in lorank.fails(2, "train timed.csv --add -o new")
    lorank("export shop --items-only -o small")
    assert "histories" in lorank.fails(3, "train timed.csv --warm-start small --add -o new")


def test_rows_without_ids_cannot_be_added(lorank, write):
    write("baskets", "tea,jam\ntea,rye,milk\n")
    lorank("train baskets --format baskets -o model")
    assert "with ids" in lorank.fails(
        2, "train baskets --format baskets --warm-start model --add -o new"
    )


def test_other_users_do_not_replace_the_start(lorank, shop, write):
    write("others", "".join(f"new-{','.join(row)}\n" for row in rows_of("interactions.csv")))
    before = shop.read_bytes()
    assert "--add" in lorank.fails(2, "train others --warm-start shop -o shop")
    assert shop.read_bytes() == before
    lorank("train others --warm-start shop -o new")


def test_a_start_gives_its_loss_and_its_mix(lorank):
    def form(more):
        lorank(f"train timed.csv -k 4 -o model {more}")
        facts = lorank("info model")
        return facts["kind"], "mix" in facts

    assert form("--loss climf --no-mix") == form("--warm-start model") == ("climf", False)
    assert (
        form("--warm-start model --loss bpr --mix") == form("--warm-start model") == ("bpr", True)
    )


@pytest.mark.parametrize("split", ["--hold-out 0.2", "--hold-out-last each", "--hold-out-last 0.1"])
def test_a_start_must_not_know_what_is_held_out(lorank, split):
    lorank("train timed.csv -k 4 -o all")
    assert "held-out" in lorank.fails(2, f"train timed.csv --warm-start all {split}")
    lorank(f"train timed.csv -k 4 -o part {split}")
    lorank(f"train timed.csv --warm-start part {split}")


def test_no_model_is_scored_on_a_file_that_it_has_learnt(lorank, season):
    lorank("train past future -k 4 --epochs 1 -o all")
    assert "on future, as the model has learnt" in lorank.fails(
        2, "train past --warm-start all --test future"
    )
    assert "has learnt" in lorank.fails(3, "evaluate all past future")


def test_a_start_lends_only_vectors(lorank, write):
    rows = rows_of("interactions.csv")
    private = [["u2", "diary", "5"], ["u2", "ring", "5"], ["u3", "ring", "5"]]
    write("all", "".join(",".join(row) + "\n" for row in rows + private))
    left = [r for r in rows + private if r[0] != "u2" and r[1] != "tent" and r[:2] != ["u1", "mat"]]
    write("left", "".join(",".join(row) + "\n" for row in left))
    lorank("train all -k 8 -o start")
    lorank("train left --warm-start start -o warm")
    lorank("train left -k 8 -o cold")

    def facts(model):
        return [lorank("info", model)[key] for key in ("users", "items", "seen")]

    assert facts("warm") == facts("cold")
    assert not [name for name in (b"diary", b"tent") if name in Path("warm").read_bytes()]
    assert "mat" in lorank.ids("warm --user u1" + EVERY_ITEM)
    lorank("export warm --items-only -o small")
    assert "ring" not in lorank.ids("small --items trowel" + EVERY_ITEM)  # It has one user now.


def test_a_retired_item_stays_out(lorank, write):
    lorank("train timed.csv -k 8 -o shop")
    everything = set(lorank.ids("shop --items stove" + EVERY_ITEM))
    write("sold-out", "tarp\n")
    write("today", "user,item,rating,time\nu1,tent,5,2025-01-01\n")
    lorank("export shop --retire tent,mat --retire sold-out -o retired")
    lorank("train timed.csv --warm-start retired -o warm")
    lorank("train today --warm-start warm --add -o added")
    lorank("export added --items-only --int8 -o small")
    lorank("train timed.csv --warm-start small -o again")
    for model in "retired", "warm", "added", "small", "again":
        listed = set(lorank.ids(model + " --items stove" + EVERY_ITEM))
        assert listed == everything - {"tent", "mat", "tarp"}
        assert "tent" not in lorank.text(f"similar {model} stove" + EVERY_ITEM)
    assert lorank("info retired")["id"] == lorank("info shop")["id"]  # Profiles still fit it.


def test_only_an_item_can_be_retired(lorank, shop):
    assert 'no item "tnet"' in lorank.fails(4, "export shop --retire tarp,tnet -o new")
    lorank("topics documents.txt -k 4 -o topics")
    assert "topic model" in lorank.fails(3, "export topics --retire oven -o new")
    assert not Path("new").exists()


def test_an_item_with_no_vector(lorank, write):
    write("data", Path("interactions.csv").read_text() + "u1,yurt,5\n")
    lorank("train data -k 8 -o model")
    lorank("export model --items-only -o small")
    assert "no vector" in lorank.fails(4, "similar small yurt")
    assert lorank.ids("small --items yurt") == lorank.ids("small --items=")


def test_an_old_item_is_not_discounted_as_rare(lorank, season):
    lorank(FIT + "past -o model")

    def scores(line):
        return {item["id"]: item["score"] for item in lorank(line)["similar"]}

    cosines = scores("similar model i0-8 --cosine" + EVERY_ITEM)
    for item, score in scores("similar model i0-8 -n 5").items():
        users = len({user for user, had, _ in season if had == item})
        assert score == approx(cosines[item] * users / (users + 3), rel=1e-4)


@pytest.mark.parametrize("more", ["", "--hold-out 0.2"])
def test_low_ratings_stay_out_after_fresh_events(lorank, more):
    lorank(f"train timed.csv --min-rating 4 {more} -o model")
    low = {item for user, item, rating, _ in rows_of("timed.csv") if user == "u1" and rating < "4"}
    assert low
    assert not low & set(lorank.ids("model --user u1 --items tarp" + EVERY_ITEM))


@pytest.mark.parametrize("option", ["--exclude", "--only", "--items"])
@pytest.mark.parametrize("name", ["./missing.txt", "missing.txt", "lists/missing"])
def test_a_missing_list_is_an_error(lorank, shop, option, name):
    assert "neither a file nor an item" in lorank.fails(3, "recommend shop --user u1", option, name)
    lorank("recommend shop --user u1", option, name + ",")
