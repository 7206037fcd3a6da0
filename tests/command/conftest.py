"""The tests run the program that the LORANK variable names, each in a folder of its own."""

import csv
import json
import os
import random
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

SAMPLE = Path(__file__).resolve().parents[2] / "tools" / "sample"
DATA = Path(__file__).resolve().parent / "data"
NEW_YEAR = 1704067200


def rows_of(name):
    return list(csv.reader(Path(name).read_text().splitlines()))[1:]


def compile_c(*arguments):
    subprocess.run([*shlex.split(os.environ.get("CC", "cc")), *arguments], check=True)


class Command:
    def __init__(self):
        self.program = str(Path(os.environ["LORANK"]).resolve())
        self.sanitized = bool(os.environ.get("LORANK_SANITIZED"))

    def run(self, line, *more, **how):
        """`line` is split at spaces, and each of `more` is one argument."""
        how = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 300, **how}
        return subprocess.run([self.program, *line.split(), *more], check=False, **how)

    def text(self, line, *more, **how):
        done = self.run(line, *more, **how)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode()

    def __call__(self, line, *more, **how):
        return json.loads(self.text(line, *more, "--json", **how))

    def fails(self, code, line, *more, **how):
        """Returns the message."""
        done = self.run(line, *more, **how)
        assert done.returncode == code, done.stderr
        assert not done.stdout
        return done.stderr.decode().splitlines()[-1]

    def ndcg(self, model, train="past", test="future"):
        return self("evaluate", model, train, test)["metrics"][0]["ndcg"]

    def ids(self, line, *more):
        return [item["id"] for item in self("recommend " + line, *more)["items"]]


@pytest.fixture
def lorank(tmp_path, monkeypatch):
    command = Command()
    shutil.copytree(SAMPLE, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    # The sample is `timed.csv` here, and `interactions.csv` is the same without its times.
    lines = Path("interactions.csv").rename("timed.csv").read_text().splitlines()
    Path("interactions.csv").write_text("".join(line.rpartition(",")[0] + "\n" for line in lines))
    return command


@pytest.fixture
def shop(lorank):
    """The sample's recommender, in the file `shop`."""
    lorank("train interactions.csv --labels items.csv --rank 8 -o shop")
    return Path("shop")


@pytest.fixture
def write(lorank):
    def write_file(name, content):
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())

    return write_file


@pytest.fixture
def matrix(write):
    def write_matrix(name, rows):
        entries = [
            f"{r} {c} {value}\n"
            for r, row in enumerate(rows, 1)
            for c, value in enumerate(row, 1)
            if value
        ]
        size = f"{len(rows)} {len(rows[0])} {len(entries)}\n"
        write(name, "%%MatrixMarket matrix coordinate real general\n" + size + "".join(entries))

    return write_matrix


@pytest.fixture
def events(write):
    def write_events(name, rows):
        """Each row is a user, an item and a day of 2024, from 0."""
        lines = (f"{user},{item},{NEW_YEAR + round(86400 * day)}\n" for user, item, day in rows)
        write(name, "user,item,time\n" + "".join(lines))

    return write_events


@pytest.fixture
def season(events):
    """A shop's rows in the order of time. Users keep to one of 8 tastes, and each item is in
    fashion for some weeks. The file `past` has 95 days, and `future` the next 5."""
    draw = random.Random(1)
    rows = []
    for day in sorted(100 * draw.random() for _ in range(12_000)):
        user, fashion = draw.randrange(1200), round(day / 2 + draw.gauss(0, 4))
        rows.append((f"u{user}", f"i{user % 8}-{fashion}", day))
    past = [row for row in rows if row[2] < 95]
    events("past", past)
    events("future", rows[len(past) :])
    return past
