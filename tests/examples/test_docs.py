"""Runs the examples of the README and docs/. LORANK_BUILD names the build folder.

A page's sh, c and cpp blocks run in order in one empty folder, and then its python blocks as one
script. Blocks in any other language, such as console or text, are only shown.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["LORANK_BUILD"]).resolve()
LIBRARIES = f"{BUILD}/lib/threads/liblorank_threads.a {BUILD}/lib/liblorank.a -lm -pthread"
COMPILE_AND_RUN = f"-Wall -Werror -I{ROOT}/include -o example {LIBRARIES} && ./example"
COMMANDS = {
    "sh": "bash -e -o pipefail example.sh",
    "c": f"cc -std=c99 example.c {COMPILE_AND_RUN}",
    "cpp": f"c++ -std=c++17 example.cpp {COMPILE_AND_RUN}",
    "python": f"{sys.executable} example.python",
}


def examples(page):
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    script = "".join(code for language, code in blocks if language == "python")
    others = [block for block in blocks if block[0] in ("sh", "c", "cpp")]
    return others + ([("python", script)] if script else [])


PAGES = [page for page in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]) if examples(page)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path):
    (tmp_path / "tools").symlink_to(ROOT / "tools")
    environment = os.environ | {"PATH": f"{BUILD}/tools:{os.environ['PATH']}"}
    for language, code in examples(page):
        (tmp_path / f"example.{language}").write_text(code)
        status = subprocess.call(COMMANDS[language], shell=True, cwd=tmp_path, env=environment)
        assert status == 0, code
