"""The tests run the program that the LORANK variable names, each in a folder of its own."""

import csv
import json
import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

SAMPLE = Path(__file__).resolve().parents[2] / "tools" / "sample"
DATA = Path(__file__).resolve().parent / "data"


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

    def ids(self, line, *more):
        return [item["id"] for item in self("recommend " + line, *more)["items"]]


@pytest.fixture
def lorank(tmp_path, monkeypatch):
    command = Command()
    shutil.copytree(SAMPLE, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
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
