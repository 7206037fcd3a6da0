"""Input past a limit is refused in bounded memory, with the limit named."""

import gzip
import os
import resource
from pathlib import Path

import pytest

GENERAL = "%%MatrixMarket matrix coordinate real general\n"


def cap_memory():
    if not os.environ.get("LORANK_SANITIZED"):  # A sanitizer reserves terabytes of addresses.
        resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))


@pytest.fixture
def refusal(lorank):
    def message(line="train data -o model", code=5):
        text = lorank.fails(code, line, preexec_fn=cap_memory)
        assert "out of memory" not in text
        return text

    return message


@pytest.mark.parametrize(
    ("content", "limit"),
    [
        (GENERAL + f"{10**12} 5 1\n1 1 1\n", "rows are past the limit of 268435456"),
        (GENERAL + f"5 5 {10**30}\n1 1 1\n", "entries are past the limit of 2147483647"),
        (f"5\n{10**12}\n1\n1 1 1\n", "columns are past the limit of 268435456"),
        (GENERAL + f"{2**28} {2**28} 1\n1 1 1\n", "for a file of its size"),
        (f"{10**7}\n5\n1\n1 1 1\n", "for a file of its size"),
        (f"%%MatrixMarket matrix array real general\n{2**28} 0\n", "for a file of its size"),
        ("u1,tea,1e16\n", "limit of 1e+15"),
        ("a,b\n" * 3 + "," * 2_000_000, "fields than the limit of 1048576"),
    ],
    ids=range(8),
)
def test_sizes(refusal, write, content, limit):
    write("data", content)
    assert limit in refusal()


@pytest.mark.parametrize(
    "content",
    [
        GENERAL + f"9 9 {2**31 - 1}\n1 1 1\n",
        f"%%MatrixMarket matrix array real general\n{2**28} {2**28}\n1\n",
    ],
)
def test_entries_that_are_not_there(refusal, write, content):
    write("data", content)
    assert "ends after 1 of" in refusal(code=3)


def test_a_line_with_no_end(refusal, write):
    write("data", "a" * 70_000_000)
    assert "line 1: the line is longer than the limit of 64 MiB" in refusal("topics data")


def test_a_quote_with_no_end(refusal, write):
    write("data", 'user,item\nu1,a\nu1,"b\n' + ("x,y" * 10_000 + "\n") * 2400)
    assert "from line 3 is longer than the limit of 64 MiB" in refusal()


@pytest.mark.parametrize(
    ("verb", "start", "repeated"),
    [
        ("train", "", "\n"),
        ("train", "", "1,1\n"),
        ("train", GENERAL + "9 9 2000000000\n", "1 1 1\n"),
        ("topics", "", "ab\n"),
    ],
)
def test_a_gzip_bomb(refusal, write, verb, start, repeated):
    # The reader stops long before the end, so 1 GB stands for any larger size.
    part = gzip.compress(repeated.encode() * (12_000_000 // len(repeated)))
    write("data", gzip.compress(start.encode()) + part * 85)
    assert "200 times the packed size" in refusal(f"{verb} data -o model")


def test_large_files_below_the_limits(lorank, write):
    write("data", GENERAL + f"2 {2**20} 1\n1 1 1\n")
    assert lorank("info --data data")["columns"] == 2**20
    write("data", gzip.compress(b"word " * 2_000_000))
    assert lorank("info --data data")["total"] == 2_000_000


def test_rank(refusal):
    assert "1024" in refusal("train interactions.csv --rank 1025 -o model", 2)


@pytest.mark.skipif(bool(os.environ.get("LORANK_SANITIZED")), reason="needs a memory cap")
def test_out_of_memory(lorank, write):
    write("data", GENERAL + f"{10**6} 2 1\n1 1 1\n")
    line = "train data --rank 1024 -o model"
    assert "out of memory" in lorank.fails(5, line, preexec_fn=cap_memory)
    assert not Path("model").exists()
