"""Half-lives, and splits by time."""

import random
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest

START = datetime(2024, 1, 1, tzinfo=timezone.utc)
SPELLINGS = {
    "seconds": lambda time: f"{time.timestamp():.0f}",
    "milliseconds": lambda time: f"{1000 * time.timestamp():.0f}",
    "iso": lambda time: time.astimezone(timezone(timedelta(hours=2))).isoformat(),
    "plain": lambda time: f"{time:%Y-%m-%d %H:%M:%S}",
    "day first": lambda time: f"{time:%d.%m.%Y %H:%M}",
    "month first": lambda time: f"{time:%m/%d/%Y}",
    "compact": lambda time: f"{time:%Y%m%d}",
    "compact float": lambda time: f"{time:%Y%m%d}.0",
    "compact seconds": lambda time: f"{time:%Y%m%d%H%M%S}",
    "zone": lambda time: f"{time - timedelta(hours=7):%Y/%m/%d %H:%M:%S} -0700",
}


def stream(spell):
    """Each item is in fashion for about ten days of a hundred."""
    draw = random.Random(1)
    days = [draw.randrange(100) for _ in range(4000)]
    return "".join(
        f"u{draw.randrange(400)},i{2 * day + draw.randrange(20) - draw.randrange(20)},"
        f"{spell(START + timedelta(day))}\n"
        for day in days
    )


def test_a_half_life_follows_the_fashion(lorank, write):
    write("data", stream(SPELLINGS["seconds"]))
    line = "train data -k 8 --hold-out-last 0.05"
    plain, leaning = lorank(line + " --no-mix"), lorank(line + " --half-life 5")
    model, popularity, recent, *_ = (row["ndcg"] for row in leaning["metrics"])
    assert min(model, recent) > 3 * max(popularity, plain["metrics"][0]["ndcg"])
    assert 150 < plain["test_entries"] <= 200

    lorank("train data -k 8 --half-life 5 -o model")
    for query in "--user u1", "--items=":
        assert all(int(item[1:]) > 150 for item in lorank.ids("model -n 5", *query.split()))


@pytest.mark.parametrize("name", SPELLINGS)
def test_a_time_means_the_same_in_any_spelling(lorank, write, name):
    write("seconds", stream(SPELLINGS["seconds"]))
    write("other", "user,item,when\n" + stream(SPELLINGS[name]))
    lorank("train seconds -k 4 --epochs 1 --half-life 5 -o one")
    done = lorank.run("train other -k 4 --epochs 1 --half-life 5 --time-column when -o two")
    assert b"from 2024-01-01 to 2024-04-09" in done.stderr
    assert Path("one").read_bytes() == Path("two").read_bytes()


def test_times_that_are_absent_or_ambiguous_are_refused(lorank, write):
    assert "--time-column" in lorank.fails(3, "train interactions.csv --half-life 5 -o model")
    write("data", "user,item,date\nu1,tea,01/02/2024\n")
    assert 'line 2: "01/02/2024"' in lorank.fails(3, "train data --half-life 5 -o model")
    write("data", "user,item,date\nu1,tea,45304\n")
    assert "days" in lorank.fails(3, "train data --half-life 5 -o model")
    assert "--hold-out-last" in lorank.fails(2, "train data --half-life 5 --hold-out 0.1")


def test_a_format_reads_what_is_ambiguous(lorank, write):
    write("seconds", stream(SPELLINGS["seconds"]))
    write("other", "user,item,date\n" + stream(lambda time: f"{time:%d.%m.%y}"))
    assert "--time-format" in lorank.fails(3, "train other --half-life 5 -o two")
    lorank("train seconds -k 4 --epochs 1 --half-life 5 -o one")
    lorank("train other -k 4 --epochs 1 --half-life 5 --time-format %d.%m.%y -o two")
    assert Path("one").read_bytes() == Path("two").read_bytes()


def test_a_time_in_another_unit_is_refused_by_its_line(lorank, write):
    write("data", "user,item,time\n" + stream(SPELLINGS["seconds"]) + "u1,i1,1704067200000\n")
    assert "line 4002" in lorank.fails(3, "train data --half-life 5 -o model")


def test_ids_that_look_the_same_are_one_and_are_found_in_any_spelling(lorank, write):
    write("data", 'user,item\nann,caf\u00e9\n"ann ",cafe\u0301\nbob,caf\u00e9\u3000\nbob,tea\n')
    lorank("train data -k 2 -o model")
    assert lorank.ids("model --user", " ann") == ["tea"]
    assert lorank.ids("model --items", "cafe\u0301") == ["tea"]
