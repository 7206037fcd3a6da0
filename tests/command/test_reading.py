"""A file as people save it gives the same model as a clean one, or a message with the cause."""

import gzip
import json
from pathlib import Path

import pytest

ROWS = [
    ("u1", "0002844", "4.5"),
    ("u1", "café", "3"),
    ("u2", "2844", "12"),
    ("u3", "café", "2.5"),
    ("u3", "2844", "1"),
]
HEADER = ("user", "item", "rating")


def table(separator=",", header=HEADER, rows=ROWS, end="\n"):
    return "".join(separator.join(row) + end for row in ([header] if header else []) + rows)


CLEAN = table()
SAME_TABLES = {
    "semicolons": table(";"),
    "tabs": table("\t"),
    "spaces": table("   "),
    "colons": table("::", None),
    "bars": table("|"),
    "no header": table(header=None),
    "unknown names": table(header=("listener", "band", "listens")),
    "capitals": table(header=("User_ID", "ITEM ID ", "Rating")),
    "reversed": table(header=HEADER[::-1], rows=[row[::-1] for row in ROWS]),
    "row numbers": table(header=("", *HEADER), rows=[(str(n), *r) for n, r in enumerate(ROWS)]),
    "row names from R": table(" ", rows=[(str(n), *r) for n, r in enumerate(ROWS)]),
    "extra column": table(header=(*HEADER, "note"), rows=[(*row, "a b") for row in ROWS]),
    "windows": "\ufeff" + table(end="\r\n"),
    "old mac": table(end="\r"),
    "no last line end": CLEAN.rstrip(),
    "empty rows": "\n" + table(end="\n \n,,\n"),
    "title": "Ratings, as exported\nBy the shop,,\n\n" + CLEAN,
    "title and no header": "Ratings\n" + table(header=None),
    "total": CLEAN + "Total,,23\n",
    "total of the ids too": CLEAN + "Total,8532,23\n",
    "rule": CLEAN.replace("\n", "\n-,---,-\n", 1),
    "fence": f"```csv\n{CLEAN}```\n",
    "group names": "User,Item,\n" + CLEAN,
    "excel hint": "sep=;\n" + table(";"),
    "comments": "# ratings\n% of 2024\n" + table("\t", None),
    "quotes": table(header=[f'"{f}"' for f in HEADER], rows=[[f'"{f}"' for f in r] for r in ROWS]),
    "padding": table(" , "),
    "last separator": table(end=",\n"),
    "decimal commas": table(";").replace(".", ","),
    "exponents": CLEAN.replace("4.5", "+45e-1"),
    "separate accents": CLEAN.replace("é", "e\u0301", 1),
    "no-break spaces": table("\u00a0;\u00a0"),
    "json": json.dumps([dict(zip(HEADER, row, strict=True)) for row in ROWS], indent=1),
    "wrapped json": json.dumps(
        {"page": 1, "data": [dict(zip(HEADER, row, strict=True)) for row in ROWS]}
    ),
    "gzip": gzip.compress(CLEAN.encode()),
    "two gzips": gzip.compress(CLEAN.encode()[:30]) + gzip.compress(CLEAN.encode()[30:]),
}


@pytest.fixture
def image(lorank, write):
    """The saved model, which holds every id and follows from every value."""

    def image_of(content, line="train data --weighted --rank 2 --epochs 2", *more):
        write("data", content)
        lorank(line, *more, "-o", "model")
        return Path("model").read_bytes()

    return image_of


@pytest.mark.parametrize("name", SAME_TABLES)
def test_tables(image, name):
    assert image(SAME_TABLES[name]) == image(CLEAN)


def test_a_count_of_0_is_left_out_and_a_rating_of_0_is_seen(lorank, image):
    counts = CLEAN.replace("rating", "count")
    assert image(counts + "u9,tea,0\n") == image(counts)
    image(CLEAN + "u9,tea,0\n")
    listed = lorank.ids("model --user u9 -n 100")
    assert listed
    assert "tea" not in listed


def test_repeated_counts_add_up(lorank, image):
    def model_id(content):
        image(content.replace("rating", "count"))
        return lorank("info model")["id"]

    assert model_id(CLEAN.replace(",12", ",5\nu2,2844,7")) == model_id(CLEAN)
    assert model_id(CLEAN.replace(",12", ",7")) != model_id(CLEAN)


def test_the_image_shows_a_changed_value(image):
    assert image(CLEAN.replace("4.5", "5")) != image(CLEAN)


def test_ids_keep_their_spelling(lorank, write):
    write("data", CLEAN + 'u4,"a ""b"", c\nd",1\nu4,12" single,1\n')
    lorank("train data -o model")
    ids = lorank.ids("model --user u1 --keep-seen")
    assert sorted(ids) == ["0002844", '12" single', "2844", 'a "b", c\nd', "café"]


@pytest.mark.parametrize("twin", ["Tea", "tea.", "\uff54ea"])
def test_ids_that_differ_only_in_spelling_are_named(lorank, write, twin):
    write("data", CLEAN + "u1,tea,1\n")
    assert not lorank.run("info --data data -q").stderr
    write("data", CLEAN + f"u1,tea,1\nu2,{twin},1\n")
    warning = lorank.run("info --data data -q").stderr.decode()
    assert '"tea"' in warning
    assert f'"{twin}"' in warning
    assert lorank("info --data data")["columns"] == 5


@pytest.mark.parametrize("count", [1, 3000])
def test_only_a_last_row_is_one_of_totals(lorank, write, count):
    rows = "user,item\n" + "u1,7\n" * count
    write("data", rows + "Total,7\n")
    assert lorank("info --data data")["total"] == count
    assert b"without its last row" in lorank.run("info --data data").stderr
    write("data", rows + "Total,7\nu2,7\n")
    assert lorank("info --data data")["total"] == count + 2


@pytest.mark.parametrize("packed", [False, True])
def test_standard_input(lorank, packed):
    content = gzip.compress(CLEAN.encode()) if packed else CLEAN.encode()
    assert lorank("info --data -", input=content)["total"] == 23


def test_a_line_end_across_two_reads_counts_once(lorank, write):
    write("data", "u,i\r\n" * 70_000 + "u\r\n")
    assert "line 70001:" in lorank.fails(3, "train data -o model")


def test_options_choose_columns_and_rows(lorank, write):
    write("data", table("+", ("a", "b", "c")))
    data = lorank("info --data data --separator + --user-column B --item-column 1 --min-rating 3")
    assert (data["first_row_id"], data["first_column_id"]) == ("2844", "u1")
    assert (data["entries"], data["total"]) == (3, 19.5)
    assert lorank("info --data data --separator + --value-column none")["total"] == 5
    assert '"a", "b", "c"' in lorank.fails(3, "info --data data --separator + --item-column d")


def test_pairs_of_numbers_are_not_taken_for_a_grid(lorank, write):
    write("data", ",u,i,r\n0,7,8,1\n1,9,8,2\n")
    result = lorank("info --data data")
    assert (result["first_row_id"], result["first_column_id"]) == ("7", "8")


def test_options_settle_the_header(lorank, write):
    write("data", "who,what\nx,tea\ny,milk\n")
    assert lorank("info --data data --header")["rows"] == 2
    write("data", "user,item\nx,tea\ny,milk\n")
    assert lorank("info --data data --no-header")["rows"] == 3


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("u4,tea,nan", "NaN"),
        ("u4,tea,inf", "infinite"),
        ("u4,tea,-1", "negative"),
        ("u4,tea,n/a", '"n/a" is not a number'),
        ("u4,tea,", '"rating" is empty'),
        ("u4,tea", "3 columns, but this row has 2"),
        ("u4,tea,1,234", "3 columns, but this row has 4"),
        ('u4,"tea,1', "not closed"),
        ("u4,t\0a,1", "UTF-8"),
        ("u4,t\udce9,1", "UTF-8"),
    ],
)
def test_a_bad_row_is_named(lorank, write, row, cause):
    write("data.csv", (CLEAN + "\n" + row + "\n").encode(errors="surrogateescape"))
    message = lorank.fails(3, "train data.csv --weighted -o model")
    assert "data.csv, line 8: " in message
    assert cause in message
    assert not Path("model").exists()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        (table(rows=[]), "no data"),
        ("17:\n501,3,2005-09-06\n502,5,2005-05-13\n", "line 1"),
        ('# Exported\n{"user":"u1","item":"tea"}\n', "line 1: this is not JSON"),
        ("one\ntwo\n", "no separator"),
        ("user,tea,milk,jam\nu1,1,0,1\nu2,0,1,1\n", "a column for each item"),
        ('{"user":"u1","item":"tea"}\n{"user":"u2","item":\n', "line 2: this is not JSON"),
        ("user,rating,date\nu1,4,2020-01-01\n", "--item-column"),
        ("u1;tea;1,234\n", "thousands"),
        ("12,tea\n12.0,milk\n", "but also 12.0"),
        ("u1;tea;1,5\nu2;tea;1.25\n", "decimal mark is ','"),
        ('[{"user":"u1","item":"tea"},', "JSON"),
        ("[\n1, 2]", "JSON"),
        (table(header=None) + "u4,tea,good\n", "line 6"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        (gzip.compress(CLEAN.encode())[:-9], "cut short"),
        (gzip.compress(CLEAN.encode())[:-8] + bytes(8), "damaged"),
    ],
)
def test_a_bad_file_is_named(lorank, write, content, cause):
    write("data", content)
    assert cause in lorank.fails(3, "train data -o model")


BANNER = "%%MatrixMarket matrix "
GENERAL = BANNER + "coordinate integer general\n"
SQUARE = GENERAL + "3 3 5\n1 1 4\n1 3 2\n2 3 1\n3 1 2\n3 2 1\n"
SAME_MATRICES = {
    "reals": SQUARE.replace("integer", "real").replace("1 4", "1 4.0e0"),
    "capitals": SQUARE.upper(),
    "comments": SQUARE.replace("\n", "\n% note\n\n"),
    "blanks": SQUARE.replace(" ", " \t").replace("\n", " \r\n "),
    "unsorted": GENERAL + "3 3 5\n3 2 1\n1 3 2\n2 3 1\n1 1 4\n3 1 2\n",
    "repeats and zeros": GENERAL + "3 3 7\n1 1 3\n1 3 2\n2 2 0\n2 3 1\n3 1 2\n3 2 1\n1 1 1\n",
    "symmetric": BANNER + "coordinate real symmetric\n3 3 3\n1 1 4\n3 1 2\n3 2 1\n",
    "array": BANNER + "array real general\n3 3\n4\n0\n2\n0\n0\n1\n2\n1\n0\n",
    "symmetric array": BANNER + "array real symmetric\n3 3\n4\n0\n2\n0\n1\n0\n",
    "pattern": BANNER + "coordinate pattern symmetric\n3 3 7\n" + "1 1\n" * 4 + "3 1\n3 1\n3 2\n",
    "uci": "3\n3\n5\n" + SQUARE.split("\n", 2)[2],
}


@pytest.mark.parametrize("name", SAME_MATRICES)
def test_matrices(image, name):
    assert image(SAME_MATRICES[name], "topics data -k 2") == image(SQUARE, "topics data -k 2")


def test_an_array_goes_down_its_columns(image):
    array = BANNER + "array real general\n2 3\n1\n0\n2\n0\n0\n3\n"
    assert image(array) == image(GENERAL + "2 3 3\n1 1 1\n1 2 2\n2 3 3\n")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (GENERAL + "2 2 1\n0 1 1\n", 'line 3: row "0" is out of range'),
        (GENERAL + "2 2 1\n1 3 1\n", 'line 3: column "3" is out of range'),
        (GENERAL + "2 2 1\n1 1 -2\n", "line 3: the value -2 is negative"),
        (GENERAL + "2 2 1\n1 1 NaN\n", "line 3: the value is NaN"),
        (GENERAL + "2 2 1\n1 1\n", "line 3: the entry has 2 fields"),
        (GENERAL + "2 2 2\n1 1 1\n", "ends after 1 of the 2"),
        (GENERAL + "2 2 1\n1 1 1\n2 2 1\n", "line 4: there are more entries"),
        (GENERAL + "-2 2 1\n", "not a number of rows"),
        (GENERAL + "3 3 0\n", "no entry"),
        (GENERAL, "ends before the size line"),
        (BANNER + "coordinate complex hermitian\n", '"complex"'),
        (BANNER + "coordinate real symmetric\n2 3 0\n", "square"),
        (BANNER + "coordinate real skew-symmetric\n2 2 1\n2 1 1\n", "negative"),
        (BANNER + "array pattern general\n1 1\n", "pattern"),
    ],
)
def test_a_bad_matrix_is_named(lorank, write, content, cause):
    write("data", content)
    assert cause in lorank.fails(3, "topics data")


def test_words(lorank, write):
    write("data", "The CAFÉ isn't open, in 2024.\n\nCafe\u0301\u00a0b2b a 茶水\n")
    words = lorank("topics data -k 1")["topics"][0]["words"]
    assert words[0] == "café"
    assert sorted(words[1:]) == ["b2b", "open", "水", "茶"]
    assert lorank("info --data data --stop-words none")["columns"] == 8
    write("stop", "Open\nthe\n")
    assert lorank("info --data data --stop-words stop")["columns"] == 6


@pytest.mark.parametrize(
    ("content", "format", "first_id"),
    [
        ("Stars shine, and the moon is up.\nBread bakes, while we wait.\n", "text", "1"),
        ("Well, that was a long day\nWell, we can try again tomorrow\n", "text", "1"),
        ("red green blue\nblue green red\n", "text", "1"),
        ('id,text\nd7,"Stars, stars"\nd8,"bread\nand butter"\n', "text", "d7"),
        ("7\tthe stars are out all night\n8\tthe bread is in the oven\n", "text", "7"),
        ("x,the stars are out all night\n8,the bread is in the oven\n", "text", "8"),
        ("movieId,title,genres\n7,Heat,Crime\n8,Up,Comedy\n", "text", "7"),
        ("d7 stars 2\nd8 bread 1\n", "table", "d7"),
        ("word,doc\nstars,d7\nbread,d8\n", "table", "d7"),
    ],
)
def test_text_is_told_from_tables(lorank, write, content, format, first_id):
    write("data", content)
    data = lorank("info --data data")
    assert (data["format"], data["rows"], data["first_row_id"]) == (format, 2, first_id)


@pytest.mark.parametrize(
    "labels",
    [
        "10,000 B.C.\n\nTea, green\n",
        'id,word\n3,"Tea, green"\n1,"10,000 B.C."\n9,other\n',
        "1::10,000 B.C.::Drama\n3::Tea, green::Comedy\n",
    ],
)
def test_labels(lorank, write, labels):
    write("data", SQUARE)
    write("labels", labels)
    lorank("train data --labels labels -o model")
    items = lorank("recommend model --user 1 --keep-seen")["items"]
    assert {i["id"]: i["label"] for i in items} == {"1": "10,000 B.C.", "2": "", "3": "Tea, green"}


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ("a\nb\n", "2 names"),
        ("word\na\nb\nc\n", "4 names"),
        ("0,a\n1,b\n2,c\n", "count from 1"),
        ("7,a\n8,b\n", "no id"),
    ],
)
def test_labels_that_do_not_fit(lorank, write, labels, cause):
    write("data", SQUARE)
    write("labels", labels)
    assert cause in lorank.fails(3, "topics data --vocab labels")


WITH_FEATURES = "train square --rank 2 --epochs 2 --features data"
TAGS = GENERAL + "3 2 4\n1 1 1\n2 1 1\n2 2 1\n3 2 1\n"
NUMBERS = BANNER + "array real general\n3 2\n1\n0.5\n-1\n0\n2\n3\n"


@pytest.mark.parametrize(
    ("features", "same"),
    [
        ("movieId,title,genres\n1,A,x\n2,B,X | y\n3,C,y\n9,D,x\n", TAGS),
        ("1::A (1990)::x\n2::B (1991)::x|y\n3::C (1992)::y\n", TAGS),
        ("userId,movieId,tag,timestamp\n7,1,x,99\n7,2,x,99\n8,2,y,99\n8,3,y,99\n", TAGS),
        ("1,50\n2,50\n2,60\n3,60\n", TAGS),
        ("1 50 1\n2 50 1\n2 60 1\n3 60 1\n", TAGS),
        ("item,title,f1,f2\n3,C,-1,3\n1,A,1,0\n2,B,0.5,2\n", NUMBERS),
        (",0,1\n1,1,0\n2,0.5,2\n3,-1,3\n", NUMBERS),
        ("1\t1\t0\n2\t0.5\t2\n3\t-1\t3\n", NUMBERS),
    ],
)
def test_features(image, write, features, same):
    write("square", SQUARE)
    assert image(features, WITH_FEATURES) == image(same, WITH_FEATURES) != image(SQUARE)


def test_graphs(image, lorank, write):
    write("square", SQUARE)
    line = "train square --rank 2 --epochs 2 --graph data"
    graph = image(GENERAL + "3 3 2\n1 2 1\n2 3 2\n", line)
    assert image("source,target,weight\n2,3,2\n1,2,1\n8,9,1\n", line) == graph
    assert image("1 3\n", line) != graph
    write("data", GENERAL + "4 4 1\n1 2 1\n")
    assert "4 x 4, but the items need 3 x 3" in lorank.fails(3, line + " -o model")
    write("data", "x,y\nz,y\n")
    assert "nothing of any item" in lorank.fails(3, line + " -o model")
