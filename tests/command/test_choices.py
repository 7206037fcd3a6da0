"""A table is read in the one way that it allows, or refused with options that lead to that way."""

import json
import re
import shutil
from pathlib import Path

import pytest
from conftest import DATA

TRAIN = "train -k 2 --epochs 1 -o model "


@pytest.fixture(autouse=True)
def cases(lorank):
    shutil.copytree(DATA / "cases", ".", dirs_exist_ok=True)


@pytest.fixture
def note(lorank):
    def note_of(line, **how):
        done = lorank.run(TRAIN + line, **how)
        assert done.returncode == 0, done.stderr
        return re.search("^read .*", done.stderr.decode(), re.MULTILINE)[0]

    return note_of


def options_in(text):
    return set(re.findall(r"--format \w+|--[\w-]+", text))


@pytest.mark.parametrize(
    ("line", "reading"),
    [
        ("order-lines.jsonl", '"order" by "lines.sku" with values in "lines.qty": 3 x 4, 6 '),
        ("array.json", '"listener" by "artistName" with times in "endTime"'),
        ("array.json", ": 2 x 3, 4 entries"),
        ("shop-orders.csv", '"Email" by "Lineitem name"'),
        ("shop-orders.csv", ": 3 x 3, 5 entries"),
        ("baskets-counted.csv --format baskets", ": 5 x 4, 11 entries"),
        ("baskets-quoted.csv --format baskets", ": 5 x 4, 11 entries"),
        ("day-first.csv --half-life 30", "from 2024-02-06 to 2024-11-28: 2 x 3, 4 entries"),
        ("compact-times.csv --half-life 30", "from 2023-01-01 to 2024-01-02"),
    ],
)
def test_what_has_one_reading(note, line, reading):
    assert reading in note(line)


def test_one_odd_cell_does_not_change_how_baskets_are_read(lorank, note, write):
    write("odd.csv", 'items\n"tea,jam &amp; rye"\n"tea,oats"\njam\n"rye,oats"\n"oats,tea,jam"\n')
    assert ": 5 x 5, 10 entries" in note("odd.csv --format baskets")
    for name in "odd.csv", "baskets-quoted.csv":
        assert "--format baskets" in lorank.fails(3, "info --data", name)


SIDES = "--user-column {} --item-column {}".format


@pytest.mark.parametrize(
    ("line", "cause", "answer", "reading"),
    [
        ("line-id-first.csv", "items", "--item-column pie_id", "3 x 3, 6"),
        ("sale-id-first.csv", "users", SIDES("ID_CLIENTE", "ID_PRODUCTO"), "3 x 3, 6"),
        ("film-diary.csv", "one person", SIDES("none", "Name"), "1 x 4, 4"),
        ("guest-sessions.csv", "missing in 4 of 6", "--user-column session_id", "3 x 4, 6"),
        ("two-headers", '"what" by "who"', SIDES("who", "what"), "3 x 3, 4"),
        ("grid.csv", "a column for each item", "--format grid", "4 x 4, 9"),
        ("excel-thousands.csv --min-rating 10", "thousands", "--decimal comma", "2 x 2, 3"),
        ("event-types.csv", "types of event", "--value-column none", "3 x 3, 5"),
        (
            "event-types.csv",
            "dislike=X,purchase=X,remove_from_cart=X,view=X",
            "--values view=1,purchase=4,dislike=0,remove_from_cart=0",
            "3 x 3, 3",
        ),
    ],
)
def test_a_hint_leads_to_the_right_reading(lorank, note, line, cause, answer, reading):
    message = lorank.fails(3, TRAIN + line)
    assert cause in message
    assert options_in(answer) <= options_in(message)
    assert f"{reading} entries" in note(f"{line} {answer}")


@pytest.mark.parametrize(
    ("content", "cause", "answer", "reading"),
    [
        (
            "item_id,order_id,sku\n1,a,tea\n2,a,jam\n3,b,tea\n4,c,oat\n",
            '"item_id" never repeats',
            "--item-column sku",
            "3 x 3, 4",
        ),
        (
            "order_id,who,sku\n1,55,901\n2,55,902\n4,56,901\n7,57,903\n",
            '"order_id" never repeats',
            "--user-column who",
            "3 x 3, 4",
        ),
        (
            "user,item,rating\n1,a,0\n1,b,0\n2,a,4\n",
            "is 0 in 2 of 3",
            "--value-column rating",
            "2 x 2, 1",
        ),
        (
            "user\tartist\n" + "u1\tOak\n" * 1000 + 'u2\t"Little" Elm\n',
            "line 1002",
            "--no-quotes",
            "2 x 2, 2",
        ),
        (
            "user,item,action\n" + "u1,tea,view\n" * 1000 + "u2,jam,hide\n",
            "hide=X,view=X",
            "--values view=1,hide=0",
            "2 x 2, 1",
        ),
        (
            "tea,jam,rye,oat\nTrue,False,True,True\nTrue,True,False,False\n",
            "a column for each item",
            "--format grid",
            "2 x 4, 5",
        ),
        (
            "user,item,date\nu1,tea,01/02/2024\nu2,tea,03/02/2024\n",
            'line 2: "01/02/2024"',
            "--time-format %d/%m/%Y",
            "from 2024-02-01 to 2024-02-03: 2 x 1, 2",
        ),
    ],
    ids=range(7),
)
def test_what_the_rows_contradict(lorank, note, write, content, cause, answer, reading):
    write("data", content)
    message = lorank.fails(3, TRAIN + "data")
    assert cause in message
    assert options_in(answer) <= options_in(message)
    assert f"{reading} entries" in note(f"data {answer}")


def test_categories_are_not_ratings(lorank, note):
    line = "category-third.csv --min-rating 100 "
    assert "buy=X,cart=X,pv=X" in lorank.fails(3, TRAIN + line)
    assert "no values" in lorank.fails(3, TRAIN + line + "--value-column none")
    answer = "--values pv=1,cart=2,buy=4"
    assert "values in column 4 with times in column 5" in note("category-third.csv " + answer)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (DATA / "cases/grid-no-header.tsv", "needs a row that names them"),
        (DATA / "cases/backslash-quote.csv", 'write a quote inside it as ""'),
        (DATA / "cases/excel-ean.csv", "a spreadsheet has cut the id 4.00638E+12"),
        (b"PAR1\x15\x04\n\x15\x00\x15\xdc\x02", "it is Parquet, so read it in Python"),
    ],
)
def test_what_no_option_can_mend_names_none(lorank, write, content, cause):
    write("data", content if isinstance(content, bytes) else content.read_bytes())
    message = lorank.fails(3, TRAIN + "data")
    assert cause in message
    assert not options_in(message)


def test_a_history_of_plays_is_one_persons(lorank, note, write):
    plays = [{"artistName": "Oak", "trackName": name, "msPlayed": 900} for name in "abab"]
    write("data", json.dumps(plays))
    assert "--item-column" in lorank.fails(3, TRAIN + "data")
    assert "--user-column none" in lorank.fails(3, TRAIN + "data --item-column trackName")
    assert "1 x 2, 2 entries" in note("data --item-column trackName --user-column none")


@pytest.mark.parametrize(
    "content",
    [
        "item1,item2\nitem2,item1,item3\n",
        "2,tea,jam\n3,jam,tea,rye\n",
        "Sales,,,\nDay,Item 1,Item 2,Item 3\nMon,tea,jam,\nTue,jam,tea,rye\n",
        'Sales\nproducts\n"tea,jam"\n"jam,tea,rye"\n',
        "# Exported today\nSales,,\n,,\ntea,jam\njam,tea,rye\n",
        "```\ntea,jam\njam,tea,rye\n```\n",
        "sep=;\ntea;jam\njam;tea;rye\n",
    ],
)
def test_baskets(note, write, content):
    write("data", content)
    assert "2 x 3, 5 entries" in note("data --format baskets")


def test_one_odd_item_does_not_choose_the_separator(note, write):
    write("data", "tea,jam\njam,rye\ntea,rye\nsalt;pepper,tea\n")
    assert "4 x 4, 8 entries" in note("data --format baskets")


def test_a_column_beside_baskets_is_named(lorank, write):
    write("data", "tea,jam,Remarks\n" + "rye,,checked\ntea,jam,checked\n" * 2)
    assert b'end with "checked"' in lorank.run(TRAIN + "data --format baskets -q").stderr


def test_a_first_row_with_no_user_is_no_header(lorank, write):
    write("data", ",901,44,pv\n51,902,12,buy\n62,901,44,pv\n62,903,12,pv\n")
    info = lorank("info --data data --user-column 1 --item-column 2 --value-column none")
    assert (info["entries"], info["left_out"]) == (3, 1)


def test_baskets_of_phrases_are_not_taken_for_cells_of_lists(lorank, write):
    write("data", "tea,red jam\nrye,red tea\noat,tea jam\nrye\ntea,oat,jam\njam\n")
    assert "--format baskets" in lorank.fails(3, TRAIN + "data")


def test_no_encoding_is_guessed(lorank, write):
    write("data", b"user,item\n" + "юля,чай".encode("cp1251"))
    assert lorank.fails(3, "info --data data").endswith("with --encoding")
    assert lorank("info --data data --encoding cp1251")["first_column_id"] == "чай"


def test_a_type_of_value_zero_is_seen_but_not_trained_on(lorank):
    values = "--values view=1,purchase=4,dislike=0,remove_from_cart=0"
    assert lorank(f"info --data event-types.csv {values}")["total"] == 10
    assert lorank(f"{TRAIN}event-types.csv {values}")["entries"] == 3
    assert lorank.ids("model --user u1") == ["tarp"]
    assert "--values dislike=X," in lorank.fails(3, TRAIN + "event-types.csv --values view=1")
    assert "no values" in lorank.fails(3, TRAIN + "likes.csv --values view=1")
    for bad in "view", "view=-1", "view=1,view=2":
        assert "each type once" in lorank.fails(2, f"{TRAIN}event-types.csv --values {bad}")


@pytest.mark.parametrize(
    ("content", "first_ids", "total"),
    [
        ("userId,10,20,30\nann,4.5,,1\nbob,,NaN,2\n", ("ann", "10"), 7.5),
        (",user,tea,jam\n0,ann,1,0\n1,bob,2,3\n", ("ann", "jam"), 6),
        ("user,tea,Total,note\nann,1,1,ok\nbob,2,2,ok\nTotal,3,3,\n", ("ann", "tea"), 3),
        ("tea,jam,user\n1,0,ann\n2,3,bob\n", ("ann", "jam"), 6),
        ("movie,ann,bob,cy\nUp,1,0,2\nHeat,0,1,0\n", ("ann", "Heat"), 4),
        ("tea,jam,rye\nTrue,False,True\nTrue,True,False\n", ("1", "jam"), 4),
    ],
)
def test_grids(lorank, write, content, first_ids, total):
    write("data", content)
    info = lorank("info --data data --format grid")
    assert (info["first_row_id"], info["first_column_id"], info["total"]) == (*first_ids, total)


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def test_long_arrays_that_come_late(lorank, write):
    orders = [{"lines": [{"sku": "tea"}], "order": n, "tags": ["a"]} for n in range(1200)]
    orders += [{"lines": [{"sku": "jam"}, {"sku": "rye"}], "order": 0, "tags": ["b", "c"]}]
    write("data", json_lines([*orders, {"lines": [], "order": 1}]))
    info = lorank("info --data data")
    assert (info["entries"], info["left_out"]) == (1202, 1)
    assert lorank("info --data data --item-column tags")["entries"] == 1202


def test_an_array_that_is_not_used_repeats_no_row(lorank, write):
    review = {"user": {"id": 7}, "asin": "tea", "images": [{"url": "a"}, {"url": "b"}]}
    write("data", json_lines([review]))
    assert lorank("info --data data")["total"] == 1


def test_each_message_of_an_array_is_a_document(lorank, write):
    chats = [["knead the dough", "bake the loaf"], ["oil the chain"]]
    write("data", json_lines({"messages": [{"content": text} for text in chat]} for chat in chats))
    result = lorank("topics data -k 2")
    assert (result["documents"], result["terms"]) == (3, 6)


def test_a_bad_row_of_an_array_is_named_by_its_line(lorank, write):
    rows = [f'{{"user": 1, "item": 2, "count": {count}}}' for count in (1, -1, 1)]
    write("data", "[\n" + ",\n".join(rows) + "\n]\n")
    assert "line 3: the value -1" in lorank.fails(3, "info --data data")


def test_a_missing_cell_is_an_empty_document(lorank):
    result = lorank("topics nan-text.csv -k 1")
    assert (result["documents"], result["empty_documents"]) == (8, 4)
    assert not {"nan", "null"} & set(result["topics"][0]["words"])


def image(lorank, line):
    lorank(TRAIN + line)
    return Path("model").read_bytes()


EVENTS = [(f"u{n % 31}", f"i{n * n % 43}") for n in range(40_000)]


def timed(times, events=EVENTS):
    return "user,item,time\n" + "".join(
        f"{u},{i},{t}\n" for (u, i), t in zip(events, times, strict=True)
    )


@pytest.mark.parametrize("place", [0, 39_999])
@pytest.mark.parametrize("cell", ["soon", ""])
def test_a_time_that_cannot_be_read_is_refused(lorank, note, write, place, cell):
    times = [cell if n == place else 1_700_000_000 - n for n in range(len(EVENTS))]
    write("data", timed(times))
    message = lorank.fails(3, TRAIN + "data")
    assert f"data, line {place + 2}" in message
    assert "--time-column none" in message
    assert "times" not in note("data --time-column none")


def test_every_file_has_times_or_none_does(lorank, note):
    assert 'with times in "time"' in note("compact-times.csv")
    for files in "compact-times.csv likes.csv", "likes.csv compact-times.csv":
        assert "--time-column none" in lorank.fails(3, TRAIN + files)
        assert "times" not in note(files + " --time-column none").split(" as ")[1]


def test_two_columns_of_times_need_a_choice(lorank, note, write):
    write("data", "user,item,opened,closed\nu1,tea,2024-01-01,2024-02-01\n")
    assert "--time-column" in lorank.fails(3, TRAIN + "data")
    assert "from 2024-02-01" in note("data --time-column closed")


def test_ordered_rows_have_their_numbers_for_times(lorank, write):
    events = EVENTS[:300]
    write("numbered", timed(range(300), events))
    write("misdated", timed(range(300, 0, -1), events))
    split = " --hold-out-last 0.2"
    assert image(lorank, "misdated --ordered" + split) == image(lorank, "numbered" + split)
    assert image(lorank, "misdated" + split) != image(lorank, "numbered" + split)
    assert "--ordered" in lorank.fails(2, TRAIN + "numbered --ordered --time-column time")
    assert "no times" in lorank.fails(3, TRAIN + "numbered --ordered --half-life 5")


@pytest.mark.parametrize("step", [1, -1])
def test_the_latest_rating_counts(lorank, write, step):
    header, *rows = Path("rerated.csv").read_text().splitlines(keepends=True)
    write("data", header + "".join(rows[::step]))
    assert lorank(TRAIN + "data --min-rating 4")["entries"] == 2
    assert lorank("info --data data")["total"] == 10
