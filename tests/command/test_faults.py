"""Results follow only what should matter, and nothing is lost or leaked."""

import json
import random
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from conftest import DATA, rows_of


def shuffled(lines, seed):
    return "".join(random.Random(seed).sample(lines, len(lines)))


def csv_text(rows):
    return "".join(",".join(row) + "\n" for row in rows)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "line",
    [
        "train data --weighted -k 4 --epochs 2 --hold-out 0.2 --min-rating 0.001",
        "train data -k 4 --epochs 2 --features tags --labels tags",
        "train data -k 4 --epochs 2 --warm-start start",
        "topics data -k 3",
    ],
)
def test_a_shuffled_table_gives_the_same_model(lorank, write, line, seed):
    draw = random.Random(seed)
    ids = ["0", "7", "10", "007", "1e3", "-4", "a", "B", "é", "x" * 30, "9" * 25]
    values = ["1e-9", "0.1", "0.7", "3", "16777216", "1e9"]
    rows = [f"{draw.choice(ids)},{draw.choice(ids[:8])},{draw.choice(values)}\n" for _ in range(90)]
    # Added in this order, even as doubles, these round to another float than in the reverse order.
    rows += ["u,a,16777216\n", "u,a,1\n"] + ["u,a,1e-9\n"] * 4
    tags = [f"{item},{draw.choice('pqrst')}\n" for item in ids * 2]
    write("data", "user,item,count\n" + "".join(rows[:20]))
    lorank("train data -k 4 -o start")
    images = set()
    for order in range(4):
        write("data", "user,item,count\n" + shuffled(rows, order))
        write("tags", "item,tag\n" + shuffled(tags, order))
        lorank(line + " -o model")
        images.add(Path("model").read_bytes())
    assert len(images) == 1


def test_shuffled_text_gives_the_same_topics(lorank, write):
    lines = Path("documents.txt").read_text().splitlines(keepends=True)
    results = []
    for seed in range(3):
        write("data", shuffled(lines, seed))
        topics = lorank("topics data -k 4 --hold-out 0.1 -o model")
        lorank("export model --items-only -o small")
        number = Path("data").read_text().splitlines(keepends=True).index(lines[0]) + 1
        nearest = lorank(f"similar model {number} --documents -n 1")["similar"][0]["score"]
        results.append((topics["perplexity"], Path("small").read_bytes(), nearest))
    assert results[0] == results[1] == results[2]


def test_rows_are_in_the_order_of_their_ids(lorank, write):
    ids = ["0", "9", "10", "1" + "0" * 30, "-1", "007", "1.5", "B", "a", "é"]
    write("data", "user,item\n" + shuffled([f"{user},tea\n{user}x,jam\n" for user in ids], 1))
    lorank("train data -o model")
    users = [item["user"] for item in lorank("recommend model --all-users -n 1")["items"]]
    assert [user for user in users if user in ids] == ids


def places_in(name, words):
    return [Path(name).read_bytes().index(word.encode()) for word in words]


def test_the_order_of_an_export_tells_nothing(lorank, write):
    write("text", "zebras munch quinces\nzebras munch quinces figs\n")
    write("table", "ann,zebras\nann,munch\nann,quinces\nbob,quinces\nbob,munch\nbob,zebras\n")
    for line in "topics text -k 1", "train table":
        lorank(line + " -o model")
        lorank("export model --items-only -o small")
        places = places_in("small", ["munch", "quinces", "zebras"])
        assert places == sorted(places)


def test_an_export_has_nothing_of_one_document_or_user(lorank, write):
    write("text", "ferns soil quigley\nferns soil\n")
    lorank("topics text -k 1 -o topics")
    write("table", "ann,tea\nann,jam\nann,rare\nbob,tea\nbob,jam\ncy,oat\ndi,oat\n")
    lorank("train table -o shop")
    for option in "", "--keep-rare":
        lorank(f"export topics --items-only {option} -o small")
        assert (b"quigley" in Path("small").read_bytes()) == bool(option)
        lorank(f"export shop --items-only {option} -o small")
        assert ("rare" in lorank.ids("small --items tea")) == bool(option)
        assert lorank("info small")["items"] == 4


def test_the_unit_of_the_counts_changes_no_topic(lorank, write):
    counts = Counter(
        (row, word)
        for row, line in enumerate(Path("documents.txt").read_text().splitlines())
        for word in re.findall("[a-z]{5,}", line)
    )
    explained = []
    for unit in 1, 1 / counts.total():
        write("data", "".join(f"d{row},{word},{n * unit}\n" for (row, word), n in counts.items()))
        explained.append(lorank("topics data -k 4")["explained"])
    assert explained[1] == pytest.approx(explained[0], rel=0.02)


def test_empty_columns_and_one_huge_weight_sway_no_list(lorank, write):
    rows = rows_of("interactions.csv")
    items = sorted({row[1] for row in rows})

    def ndcg(spacing, first_value):
        entries = [f"{u[1:]} {spacing * (items.index(i) + 1)} 1\n" for u, i, _ in rows]
        entries[0] = entries[0][:-2] + f"{first_value}\n"
        size = f"120 {spacing * len(items)} {len(rows)}\n"
        write("data", "%%MatrixMarket matrix coordinate real general\n" + size + "".join(entries))
        return lorank("train data -k 8 --weighted --hold-out 0.2")["metrics"][0]["ndcg"]

    assert min(ndcg(500, 1), ndcg(1, 1e7)) > 0.95 * ndcg(1, 1)


def scores(lorank, line, model):
    (items,) = lorank(line, model).values()
    return {item["id"]: item["score"] for item in items}


def test_an_export_sorts_a_model_saved_in_order_of_appearance(lorank):
    old = str(DATA / "format1-recommender.lorank")
    lorank("export --items-only -o small", old)
    places = places_in("small", ["apple", "fig", "mango", "quill", "zither"])
    assert places == sorted(places)
    assert lorank("info small")["id"] != lorank("info", old)["id"]
    assert scores(lorank, "recommend --items=", "small") == scores(
        lorank, "recommend --items=", old
    )
    assert lorank("similar small fig") == lorank("similar", old, "fig")
    assert "--items-only first" in lorank.fails(2, "export --c-array --no-ids -o bare.h", old)
    lorank("export small --c-array --no-ids -o bare.h")


def test_sorting_an_export_revives_no_retired_item(lorank):
    old = str(DATA.parents[1] / "release/0.1.0/retired.lorank")
    lorank("export --items-only --keep-rare -o small", old)
    listed = scores(lorank, "recommend --items= -n 99", old)
    assert len(listed) < lorank("info", old)["items"]
    assert scores(lorank, "recommend --items= -n 99", "small") == listed


@pytest.mark.parametrize("more", ["", "--hold-out 0.2"])
def test_low_ratings_count_as_seen(lorank, write, more):
    rows = [*rows_of("interactions.csv"), ["grump", "tent", "1"], ["grump", "flour", "0"]]
    write("data", csv_text(rows))
    result = lorank(f"train data --min-rating 4 -k 8 -o model {more}")
    liked = [row for row in rows if float(row[2]) >= 4]
    assert result["entries"] + result.get("test_entries", 0) == len(liked)
    low = {(user, item) for user, item, rating in rows if float(rating) < 4}
    items = lorank("recommend model --all-users -n 40")["items"]
    assert not low & {(item["user"], item["id"]) for item in items}
    assert len(lorank.ids("model --user grump")) == 10


def test_low_ratings_in_a_matrix_count_as_seen(lorank, matrix):
    matrix("data", [[5, 1, 0], [0, 5, 5], [5, 5, 0]])
    assert lorank("train data --min-rating 4 -o model")["entries"] == 5
    assert lorank.ids("model --user 1") == ["3"]


def test_a_warm_start_keeps_histories(lorank, shop, write):
    write("today", csv_text({row[0]: row for row in rows_of("interactions.csv")}.values()))
    before = shop.read_bytes()
    assert "pass all the data" in lorank.fails(3, "train today --warm-start shop -o shop")
    line = "train interactions.csv --hold-out 0.2 --warm-start shop -o shop"
    assert "is an input" in lorank.fails(2, line)
    assert shop.read_bytes() == before
    lorank("train today --warm-start shop --add -o new")
    assert lorank("info new")["seen"] == lorank("info shop")["seen"] == 629


def test_a_warm_start_needs_something_in_common(lorank, shop, write):
    write("other", "".join(f"u{n % 120},other{n % 41}\n" for n in range(600)))
    assert "no item of the start" in lorank.fails(3, "train other --warm-start shop -o new")
    lorank("topics documents.txt -k 4 -o model")
    before = Path("model").read_bytes()
    for text in "zebras and quinces\n", "zebras and dough\n":
        write("other", text)
        assert "too few" in lorank.fails(3, "topics other --warm-start model -o new")
    write("other", "dough flour oven soil telescope\n")
    assert "80 documents with 1" in lorank.fails(3, "topics other --warm-start model -o model")
    assert Path("model").read_bytes() == before


def test_several_users(lorank, shop):
    items = lorank("recommend shop --user u2 --user u1 -n 2")["items"]
    assert [(item["user"], item["id"]) for item in items] == [
        (user, item) for user in ("u2", "u1") for item in lorank.ids("shop -n 2 --user", user)
    ]


def test_no_option_is_swallowed_or_dropped(lorank, shop):
    assert lorank("recommend shop --user u1 --exclude=") == lorank("recommend shop --user u1")
    assert lorank("recommend shop --user u1 --only=")["items"] == []
    assert "needs a value" in lorank.fails(2, "train interactions.csv -o --json")
    assert "is empty" in lorank.fails(2, "train interactions.csv -o model --labels", "")
    assert "only once" in lorank.fails(2, "train interactions.csv -o one -o two")


@pytest.fixture
def crowd(lorank, write):
    """A model whose lists are far more than a pipe holds."""
    write("data", "".join(f"u{n % 20011},i{n % 53}\n" for n in range(60_000)))
    lorank("train data -k 2 --epochs 1 -o crowd")
    return [lorank.program, "recommend", "crowd", "--all-users", "-n", "25"]


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_all_users_are_written_as_they_go(lorank, crowd, form):
    """By its first output, the command has made only a small part of it."""
    with subprocess.Popen(crowd + form, stdout=subprocess.PIPE) as command:
        text = command.stdout.read(100)
        status = Path(f"/proc/{command.pid}/status").read_text()
        text += command.stdout.read()
    assert len(json.loads(text)["items"] if form else text.splitlines()[1:]) == 20011 * 25
    assert int(status.split("VmHWM:")[1].split()[0]) < (200_000 if lorank.sanitized else 50_000)
