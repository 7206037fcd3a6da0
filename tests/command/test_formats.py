"""Files shaped like public ones are read rightly, or refused with the option that settles it."""

import bz2
import gzip
import io
import lzma
import re
import shutil
import struct
import tarfile
import zipfile
from pathlib import Path

import pytest
from conftest import DATA

TRAIN = "train -k 2 --epochs 1 -o model "


@pytest.fixture(autouse=True)
def cases(lorank):
    shutil.copytree(DATA / "cases", ".", dirs_exist_ok=True)


@pytest.fixture
def shape(lorank):
    def shape_of(line):
        """Of the last file that was read: its rows, columns and entries."""
        done = lorank.run(line)
        assert done.returncode == 0, done.stderr
        found = re.findall(r": (\d+) x (\d+), (\d+) entries", done.stderr.decode())
        return tuple(map(int, found[-1]))

    return shape_of


@pytest.mark.parametrize(
    ("line", "documents", "terms"),
    [
        ("kind-and-text.csv", 5, 26),
        ("class-and-headline.csv", 4, 22),
        ("class-title-body.csv", 4, 22),
        ("class-title-body.csv --text-column 3", 4, 22),
        ("class-title-body.csv --text-column 3 --document-column 1", 2, 22),
        ("mallet-repeated-ids.tsv", 4, 20),
        ("open-quote.tsv", 3, 15),
        ("counts.ldac", 3, 5),
        ("words.svmlight", 3, 8),
        ("folder", 2, 8),
        ("folder/a.txt folder/b.txt", 4, 8),
        ("segmented-zh.txt --tokens spaces", 4, 9),
        ("phrases.txt --tokens spaces", 3, 7),
        ("persian.txt", 2, 5),
        ("reviews.jsonl", 2, 4),
    ],
)
def test_documents(lorank, line, documents, terms):
    result = lorank("topics -k 2 " + line)
    assert (result["documents"], result["terms"]) == (documents, terms)


def test_counts_are_kept(lorank, shape):
    assert shape("topics counts.ldac -k 2") == (3, 5, 9)
    topic = lorank("topics words.svmlight -k 1 --textbook")["topics"][0]
    assert topic["probabilities"][topic["words"].index("water")] == pytest.approx(5 / 20)


def test_a_model_remembers_how_its_text_is_split(lorank):
    lorank("topics phrases.txt --tokens spaces -k 2 -o model")
    assert lorank("infer model -", input=b"New_York subway")["unknown_tokens"] == 0


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("product-first.csv", (2, 3, 4)),
        ("recbole-item-first.inter", (2, 3, 4)),
        ("source-first.csv", (3, 3, 4)),
        ("orders.csv", (2, 3, 4)),
        ("clicked.csv", (3, 3, 3)),
        ("retail.csv --min-rating 1", (2, 3, 3)),
        ("reviews.jsonl", (2, 1, 2)),
        ("same-id.csv", (2, 1, 2)),
        ("one-percent.mtx", (4, 5, 3)),
        ("likes.csv clicked.csv --value-column none", (6, 7, 11)),
        ("likes.csv --features comma-tags.csv", (3, 4, 6)),
    ],
)
def test_interactions(shape, line, expected):
    assert shape(TRAIN + line) == expected


@pytest.mark.parametrize(
    ("name", "option", "expected"),
    [
        ("adjacency.txt", "--format lists", (5, 6, 12)),
        ("baskets.csv", "--format baskets", (5, 6, 12)),
        ("baskets-padded-numbered.csv", "--format lists", (4, 6, 10)),
        ("time-second.tsv", "--user-column 1 --item-column 3", (2, 2, 3)),
        ("plays-missing-id.tsv", "--user-column 1 --item-column 2", (2, 2, 3)),
        ("zero-means-read.csv", "--value-column none", (3, 3, 5)),
        ("minus-one-means-watched.csv", "--value-column none", (3, 3, 5)),
        ("likes.csv --labels latin1.item", "--encoding latin1", (3, 4, 6)),
    ],
)
def test_a_doubt_is_settled_by_the_option_that_is_named(lorank, shape, name, option, expected):
    message = lorank.fails(3, TRAIN + name)
    assert all(word in message for word in re.findall(r"--format \w+|--[\w-]+", option))
    assert shape(f"{TRAIN}{name} {option}") == expected


@pytest.mark.parametrize(
    ("content", "option", "expected"),
    [
        ("user_id,artist_id,track_id\n1,a,x\n1,a,y\n", "--item-column track_id", (1, 2, 2)),
        ("user,item,bought\n1,a,1\n1,b,0\n2,a,1\n", "--value-column bought", (2, 1, 2)),
        ("0,u1,tea\n1,u1,jam\n2,u2,tea\n3,u2,oat\n", "--user-column 2 --item-column 3", (2, 3, 4)),
        ("u,i,r,t\n7,8,1,5\n9,8,2,6\n7,8,1,7\n", "--user-column u --item-column i", (2, 1, 2)),
        ("user,items\nu1,a1|b2\nu2,b2|c3|a1\n", "--format lists", (2, 3, 5)),
        ("u1\ti1 i2\nu2\ti2 i3 i1\n", "--format lists", (2, 3, 5)),
        ("tea,jam,oat\njam,tea,rye\noat,rye,jam\n", "--format baskets", (3, 4, 9)),
        ("0 1 2 3\n1 4 2 5\n2 1 4 9\n3 2 8 7\n", "--format lists", (4, 8, 12)),
        ("1365029107,u1,tea\n1365029999,u1,jam\n", "--user-column 2 --item-column 3", (1, 2, 2)),
    ],
)
def test_other_doubts(lorank, shape, write, content, option, expected):
    write("data", content)
    assert option.split()[0] in lorank.fails(3, TRAIN + "data")
    assert shape(f"{TRAIN}data {option}") == expected


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('{"user": 1, "items": ["a", "b"]}\n{"user": 2, "items": ["b"]}\n', (2, 2, 3)),
        ("user,item\n" + "".join(f"u,i{n}\n" for n in range(9)) + "u,A1;B2\n", (1, 10, 10)),
        ("7,tea,buy,0\n7,jam,buy,0\n8,tea,buy,0\n", (2, 2, 3)),
        ("u1 tea:2 jam:1\nu2 tea:1\n", (2, 2, 3)),
        ("user,item\n1,7\nNA,8\n2,\\N\n2,7\n3,7\n", (3, 1, 3)),
        ("user,item,rating\n1,a,4\n1,b,n/a\n2,a,\nuser,item,rating\n3,a,1\n", (3, 2, 4)),
        ("My ratings\nu1,a,4\nu1,b,5\nu2,a,1\n", (2, 2, 3)),
    ],
)
def test_other_files(shape, write, content, expected):
    write("data", content)
    assert shape(TRAIN + "data") == expected


def test_a_table_of_one_column_of_text(lorank, write):
    write("data", 'text\n"Water the ferns,\nand oil the chain"\nBake a loaf\n')
    assert lorank("topics data -k 1")["documents"] == 2


def test_no_character_splits_a_table_of_one_column(lorank, write):
    write("data", "text\nWater\x1fthe ferns\nBake\x1fa loaf\nOil the chain\n")
    assert lorank("topics data -k 1")["documents"] == 3


def test_a_header_may_stop_short(lorank, write):
    rows = "Water the ferns,a,b,c\nBake a loaf,d,e,f\n"
    for name, header in [("short", "text,\n"), ("whole", "text,,,\n")]:
        write("data", header + rows)
        lorank("topics data -k 1 -o", name)
    assert Path("short").read_bytes() == Path("whole").read_bytes()


def test_what_is_left_out_is_counted(lorank):
    assert b"1 row with no id left out" in lorank.run(TRAIN + "retail.csv --min-rating 1").stderr
    assert b"2 rows of value 0 left out" in lorank.run(TRAIN + "clicked.csv").stderr
    assert "needs values" in lorank.fails(3, TRAIN + "recbole-item-first.inter --weighted")
    info = lorank("info --data retail.csv --min-rating 1")
    assert [info[key] for key in ("rows", "columns", "entries", "left_out")] == [2, 3, 3, 2]


def test_what_cannot_be_read_is_refused(lorank):
    assert "segmented" in lorank.fails(3, "topics thai.txt")
    assert "JSON" in lorank.fails(3, TRAIN + "reviews-python-dicts.json")
    assert "but likes.csv is" in lorank.fails(3, TRAIN + "likes.csv one-percent.mtx")
    assert "no encoding" in lorank.fails(2, TRAIN + "likes.csv --encoding none-such")


@pytest.mark.parametrize(
    ("name", "expected"),
    [("comma-tags.csv", "4 x 8, 16"), ("recbole.item", "4 x 8, 12"), ("flags.item", "4 x 18, 30")],
)
def test_features(lorank, name, expected):
    """A tag also gives its words, and a flag that is set gives six ranges."""
    assert f"{expected} entries" in lorank.run(TRAIN + "likes.csv --features", name).stderr.decode()


def zipped(content, names=("data.csv",)):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, content)
    return packed.getvalue()


def tarred(content, packing="gz"):
    packed, member = io.BytesIO(), tarfile.TarInfo("data.csv")
    member.size = len(content)
    with tarfile.open(fileobj=packed, mode="w:" + packing) as archive:
        archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def zstd_frame(content):
    """A frame with one block that is stored as it is."""
    block_header = struct.pack("<I", len(content) << 3 | 1)[:3]
    return b"\x28\xb5\x2f\xfd\xa0" + struct.pack("<I", len(content)) + block_header + content


def padded_gzip(content):
    return gzip.compress(content) + bytes(512)


@pytest.mark.parametrize(
    "pack", [bz2.compress, lzma.compress, zipped, tarred, zstd_frame, padded_gzip]
)
@pytest.mark.parametrize("name", ["orders.csv", "kind-and-text.csv", "one-percent.mtx"])
def test_packed_files(lorank, write, pack, name):
    write("packed", pack(Path(name).read_bytes()))
    assert lorank("info --data packed") == lorank("info --data", name)


EVENTS = "".join(f"u{n % 97},i{n % 89}\n" for n in range(20_000)).encode()


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, zstd_frame])
def test_every_member_is_read_or_the_file_is_refused(lorank, write, pack):
    first, second = pack(EVENTS[:50_000]), pack(EVENTS[50_000:])
    write("packed", first + second)
    assert lorank("info --data packed")["total"] == 20_000
    for rest in b"\0" + second[1:], b"?" + second[1:], second[:1], second[:-1]:
        write("packed", first + rest)
        assert "cannot be read" in lorank.fails(3, "info --data packed")


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress])
@pytest.mark.parametrize("padding", [0, 512 * 600])
def test_a_tar_is_read_to_the_checksum_of_its_packing(lorank, write, pack, padding):
    tar = tarred(EVENTS, "") + bytes(padding)
    sound, changed = pack(tar), pack(tar.replace(b"u5,i5\n", b"u5,i6\n", 1))
    write("packed", sound)
    assert lorank("info --data packed")["total"] == 20_000
    # gzip and xz put the checksum after the data, and bzip2 puts it after the block's mark.
    place = {gzip.compress: slice(-8, -4), lzma.compress: slice(-32, -24)}.get(pack, slice(10, 14))
    damaged = bytearray(changed)
    damaged[place] = sound[place]
    write("packed", bytes(damaged))
    assert "cannot be read" in lorank.fails(3, "info --data packed")


def test_a_folder_is_read_through_its_links_and_without_unfinished_work(lorank, write):
    for name in "parts/a.csv", "parts/_temporary/0/a.csv", "elsewhere/b.csv":
        Path(name).parent.mkdir(parents=True)
        write(name, f"user,item\n{name},tea\n")
    assert lorank("info --data parts")["rows"] == 1
    Path("parts/more").symlink_to("../elsewhere")
    Path("elsewhere/back").symlink_to("../parts")
    assert lorank("info --data parts")["total"] == 2
    assert b"2 names in the folder left out" in lorank.run("info --data parts").stderr
    Path("parts/c.csv").symlink_to("gone.csv")
    assert "parts/c.csv: No such file" in lorank.fails(3, "info --data parts")


def test_an_archive_of_several_files_is_refused(lorank, write):
    write("packed", zipped(b"user,item\n1,2\n", ["a.csv", "b.csv"]))
    assert "several files" in lorank.fails(3, "info --data packed")


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_encodings(lorank, write, encoding):
    write("data", ("user,item\n" + "zoë,café\n" * 20_000).encode(encoding))
    info = lorank("info --data data --encoding", encoding)
    assert (info["first_row_id"], info["first_column_id"], info["total"]) == ("zoë", "café", 20_000)


def test_pruning(lorank, write):
    write("data", "und rare pair\nund pair trio\nund trio\nund trio the\n")
    write("more", "Trio\n")

    def words(options):
        return sorted(lorank("topics data -k 1 " + options)["topics"][0]["words"])

    assert words("") == ["pair", "rare", "trio", "und"]
    assert words("--min-documents 2 --max-share 0.8") == ["pair", "trio"]
    assert words("--max-terms 2") == ["trio", "und"]
    assert words("--more-stop-words more") == ["pair", "rare", "und"]
    assert words("--stop-words more") == ["pair", "rare", "the", "und"]
