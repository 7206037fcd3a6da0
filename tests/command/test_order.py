"""What comes next, what comes again, and what is popular now."""

import random
from pathlib import Path

import pytest
from conftest import DATA, rows_of
from pytest import approx

RANKINGS = ["model", "popularity", "recent popularity", "most recent", "most used", "follow counts"]


def by_ranking(result, metric="ndcg"):
    return {row["ranking"]: row[metric] for row in result["metrics"]}


@pytest.fixture
def series(events):
    """In the file `series`, each user watches six episodes in turn, from anywhere in 60."""
    draw = random.Random(1)
    rows = []
    for user in range(600):
        first, day = draw.randrange(60), 100 * draw.random()
        rows += [(f"u{user}", f"e{(first + step) % 60}", day + step) for step in range(6)]
    events("series", rows)
    return rows


@pytest.fixture
def habits(events):
    """In the file `habits`, each user comes back to three items of their own."""
    draw = random.Random(1)
    owned = [draw.sample(range(200), 3) for _ in range(150)]
    events(
        "habits",
        [
            (f"u{u}", f"i{draw.choice(own)}", day)
            for u, own in enumerate(owned)
            for day in range(12)
        ],
    )
    return owned


def test_a_history_has_an_order(lorank, series):
    lorank("train series -k 16 -o model")
    lorank("export model --items-only --int8 -o small")
    for model in "model", "small":
        for history, last, then in ("e10,e30", "e30", "e31"), ("e30,e10", "e10", "e11"):
            [item] = lorank(f"recommend {model} -n 1 --items {history}")["items"]
            assert (item["id"], item["because"]) == (then, last)
        assert lorank.ids(model + " -n 1 --items e10,e30 --items e10") == ["e11"]


def test_a_known_user_has_fresh_events(lorank, series):
    lorank("train series -k 16 -o model")
    had = [int(item[1:]) for user, item, _ in series if user == "u0"]
    fresh = (had[-1] + 20) % 60
    assert lorank.ids("model --user u0 -n 1") == [f"e{(had[-1] + 1) % 60}"]
    listed = lorank.ids(f"model --user u0 --items e{fresh} -n 60")
    assert set(listed[:2]) == {f"e{(fresh + 1) % 60}", f"e{(had[-1] + 1) % 60}"}
    assert set(listed) == {f"e{item}" for item in range(60) if item not in [*had, fresh]}
    assert "one --user" in lorank.fails(2, "recommend model --user u0 --user u1 --items e1")
    assert "--all-users" in lorank.fails(2, "recommend model --all-users --items e1")


def test_ordered_events_are_added_after_the_starts(lorank, series, write):
    lines = [f"{user},{item}\n" for user, item, _ in sorted(series, key=lambda row: row[2])]
    for name, part in ("all", lines), ("before", lines[:3000]), ("today", lines[3000:]):
        write(name, "user,item\n" + "".join(part))
    lorank("train before --ordered -k 4 -o start")
    lorank("train today --ordered --warm-start start --add -o added")
    lorank("train all --ordered --warm-start start -o whole")
    assert Path("added").read_bytes() == Path("whole").read_bytes()


def test_each_users_last_basket_is_held_out(lorank, series, events):
    line = "train series -k 16 --hold-out-last each --cutoff 1"
    result = lorank(line + " -o model")
    assert (result["test_users"], result["test_entries"], result["entries"]) == (600, 600, 3000)
    mixed, plain = by_ranking(result), by_ranking(lorank(line + " --no-mix"))
    assert list(mixed) == RANKINGS
    assert min(mixed["model"], mixed["follow counts"]) > 0.95
    assert plain["model"] < 0.6
    events("first", [row for place, row in enumerate(series) if place % 6 < 5])
    events("last", series[5::6])
    assert by_ranking(lorank("evaluate model first last --cutoff 1"))["model"] == mixed["model"]


def test_each_basket_is_asked_for_from_all_before_it(lorank, series, events):
    events("first", [row for place, row in enumerate(series) if place % 6 < 3])
    events("last", [row for place, row in enumerate(series) if place % 6 >= 3])
    events("strangers", [(f"new-{user}", item, day) for user, item, day in series[:60]])
    result = lorank("train first -k 16 --test last --each-basket --cutoff 1 -o model")
    assert (result["test_users"], result["questions"]) == (600, 1800)
    assert by_ranking(result)["model"] > 0.95
    again = lorank("evaluate model first last --each-basket --cutoff 1")
    assert again["metrics"] == result["metrics"]
    result = lorank("evaluate model first strangers --each-basket --cutoff 1")
    assert (result["new_users"], result["questions"]) == (
        10,
        50,
    )  # A very first basket is not asked for.
    assert by_ranking(result)["model"] > 0.95
    assert "times" in lorank.fails(3, "evaluate model first interactions.csv --each-basket")
    assert "--hold-out-last" in lorank.fails(2, "train first --hold-out 0.2 --each-basket")


def test_a_random_split_has_no_order(lorank, series, write):
    write("untimed", "".join(f"{user},{item}\n" for user, item, _ in series))
    timed, untimed = (
        lorank(f"train {name} -k 16 --hold-out 0.2") for name in ("series", "untimed")
    )
    assert timed == untimed
    assert "--hold-out-last" in lorank.fails(2, "train series --hold-out 0.2 --keep-seen")


def test_what_next_lists_a_users_habits(lorank, habits):
    result = lorank("train habits -k 16 --hold-out-last each --keep-seen --cutoff 3")
    recalls = by_ranking(result, "recall")
    assert min(recalls[name] for name in ("model", "most recent", "most used")) > 0.95
    assert result["repeats"] > 140
    lorank("train habits -k 16 -o model")
    own = {f"i{item}" for item in habits[0]}
    assert set(lorank.ids("model --user u0 --keep-seen -n 3")) == own
    assert not own & set(lorank.ids("model --user u0"))


def test_a_visitors_repeats_count(lorank, habits):
    lorank("train habits -k 16 -o model")

    def score(history):
        return lorank(f"recommend model --keep-seen --only i1 --items {history}")["items"][0][
            "score"
        ]

    assert score("i1,i1,i1,i2") > score("i1,i2")


def test_repeats_are_counted(lorank):
    line = (
        "train",
        str(DATA / "cases/repeat-train.csv"),
        "--test",
        str(DATA / "cases/repeat-test.csv"),
    )
    new, again = lorank(*line), lorank(*line, "--keep-seen")
    assert (new["test_entries"], new["repeats"], new["test_users"]) == (4, 3, 1)
    assert (again["repeats"], again["test_users"]) == (3, 3)
    assert "without --keep-seen\t3\n" in lorank.text(*line)


def test_the_mix_is_shown(lorank, habits):
    mix = lorank("train habits -k 16 -o model")["mix"]
    assert lorank("info model")["mix"] == mix
    own = [row for row in mix if "habit" in row["part"]]
    assert sum(row["next"] for row in own) > 0 == sum(row["new"] for row in own)
    assert "\nlatest_habit\t0.0000\t" in lorank.text("info model")
    for pure in "--no-mix", "--candidates 1", "--loss climf-published":
        assert "mix" not in lorank(f"train habits -k 4 -o pure {pure}")
    assert "mix" in lorank("train habits -k 4 -o pure --candidates 1 --mix")


def test_the_order_of_a_timed_files_rows_is_nothing(lorank, write):
    rows = rows_of("timed.csv")
    random.Random(1).shuffle(rows)
    write("shuffled", "user,item,rating,time\n" + "".join(",".join(row) + "\n" for row in rows))
    lorank("train timed.csv -o one")
    lorank("train shuffled -o two")
    assert Path("one").read_bytes() == Path("two").read_bytes()


@pytest.mark.parametrize("more", ["", "--half-life 7"])
def test_one_wild_date_changes_little(lorank, season, events, more):
    events("wild", [*season, ("u1", "i1-20", 460)])
    lorank(f"train past -k 16 {more} -o plain")
    lorank(f"train wild -k 16 {more} -o model")
    assert lorank.ndcg("model") == approx(lorank.ndcg("plain"), rel=0.02)


@pytest.mark.parametrize("name", ["compact-times.csv", "one-future-row.csv"])
def test_the_new_item_leads_for_a_new_user(lorank, name):
    lorank("train --half-life 30 -o model", str(DATA / "cases" / name))
    scores = {item["id"]: item["score"] for item in lorank("recommend model --items=")["items"]}
    assert max(scores, key=scores.get) == "new"
    assert scores["new"] > 2 * scores["old"]


def test_a_visitor_counts_beside_the_trend(lorank, season):
    lorank("train past -k 16 --half-life 7 -o model")
    for taste in range(8):
        listed = lorank.ids(f"model --items i{taste}-46 -n 5")
        assert {item.split("-")[0] for item in listed} == {f"i{taste}"}
    lorank("export model --items-only -o small")
    assert lorank.ndcg("small") > 0.97 * lorank.ndcg("model")
