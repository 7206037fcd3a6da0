"""Runs the examples of the README and docs/, today's and each release's, on today's library.

LORANK_BUILD names the build folder.

A page's sh, c and cpp blocks run in order in one empty folder, and then its python blocks as one
script. Blocks in any other language, such as console or text, are only shown.
"""

import os
import re
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["LORANK_BUILD"]).resolve()
ARCHIVES = f"{BUILD}/lib/threads/liblorank_threads.a {BUILD}/lib/liblorank.a"
COMPILE_AND_RUN = f"-Wall -Werror -Iinclude -o example {ARCHIVES} -lm -lstdc++ && ./example"
COMMANDS = {
    "sh": "bash -e -o pipefail example.sh",
    "c": f"cc -std=c99 example.c {COMPILE_AND_RUN}",
    "cpp": f"c++ -std=c++17 example.cpp {COMPILE_AND_RUN}",
    "python": f"{sys.executable} example.python",
}


def examples(text):
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    script = "".join(code for language, code in blocks if language == "python")
    others = [block for block in blocks if block[0] in ("sh", "c", "cpp")]
    return others + ([("python", script)] if script else [])


def as_movielens(table):
    """The README reads MovieLens's file, whose ids are numbers."""
    numbers = {}
    lines = ["userId,movieId,rating,timestamp"]
    for user, item, rating, day in (line.split(",") for line in table.splitlines()[1:]):
        seconds = datetime.fromisoformat(f"{day}T00:00+00:00").timestamp()
        lines.append(f"{user[1:]},{numbers.setdefault(item, len(numbers))},{rating},{seconds:.0f}")
    return "\n".join(lines)


def pages():
    for page in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]):
        if blocks := examples(page.read_text()):
            yield pytest.param(blocks, id=page.name)
    for path in sorted(ROOT.glob("tests/release/*/examples.md")):
        for page in re.split("^## ", path.read_text(), flags=re.MULTILINE)[1:]:
            yield pytest.param(examples(page), id=f"{path.parent.name} {page.split()[0]}")


@pytest.mark.parametrize("blocks", list(pages()))
def test_the_examples_run(blocks, tmp_path):
    (tmp_path / "tools").symlink_to(ROOT / "tools")
    (tmp_path / "include").symlink_to(ROOT / "include")
    clicks = (ROOT / "tools/sample/interactions.csv").read_text()
    (tmp_path / "ratings.csv").write_text(as_movielens(clicks))
    environment = os.environ | {"PATH": f"{BUILD}/tools:{os.environ['PATH']}"}
    assert blocks
    for language, code in blocks:
        (tmp_path / f"example.{language}").write_text(code)
        status = subprocess.call(COMMANDS[language], shell=True, cwd=tmp_path, env=environment)
        assert status == 0, code
