"""Images, overlays, profiles and recommenders that a release saved give the answers that it gave.

LORANK_SHOW is the command that runs show.c, which may be another system's under an emulator.
"""

import os
import re
import subprocess
from pathlib import Path

import pytest

SCORE = re.compile(r"~(\S+)")
CASES = [
    pytest.param(path.parent, files, answer, id=f"{path.parent.name} {files}")
    for path in sorted(Path(__file__).parent.glob("*/answers.txt"))
    for files, answer in re.findall(r"^\$ (.*)\n([^$]*)", path.read_text("utf-8"), re.MULTILINE)
]


def scores(text):
    return [float(score) for score in SCORE.findall(text)]


@pytest.mark.parametrize(("folder", "files", "answer"), CASES)
def test_it_opens_whole(folder, files, answer):
    command = f"{os.environ['LORANK_SHOW']} {files}"
    shown = subprocess.check_output(command, shell=True, cwd=folder, encoding="utf-8")
    assert SCORE.sub("", shown) == SCORE.sub("", answer)
    # The order of a sum depends on the instruction set.
    assert scores(shown) == pytest.approx(scores(answer), rel=1e-4, abs=1e-4)
