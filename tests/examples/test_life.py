"""No call of a model's life on a Cortex-M4 passes the header's bounds, with a budget of 1.

LORANK_BOARD_BUILD names the chip's build folder. The figures are counts under qemu, not timings.
"""

import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ["LORANK_BOARD_BUILD"], "tests/life")
SHAPES = [(200, 320, 4000), (32, 1000, 6400), (1000, 500, 10000)]  # Rows, items and events.
RANK = 16
ANY_CALL = 250_000
VIEWS = {"ranker_view": 20_000, "plsa_view": 20_000}
# The rows of the header's table that a plain pass is held to, by the program's name for it.
PASSES = {
    "log_reopen": ["lorank_log_open"],
    "log_make_room": ["lorank_log_add"],
    "log_remove": ["lorank_log_remove"],
    "view_first": ["lorank_log_view"],
    "view_first_warm": ["lorank_log_view", "The same"],
    "plsa_init": ["lorank_plsa_init"],
    "ranker_init": ["lorank_ranker_init"],
    "image_first": ["lorank_image_write"],
}
STEPS = ["log_open", "log_add", "view_step", "plsa_step", "dataset_apply", "save_step"]
STEPS += ["image_step", "verify_step", "model_open", "model_top"]
STEPS += ["ranker_step_first", "ranker_step", "ranker_step_last"]


@pytest.fixture(scope="module")
def lives():
    """For each shape, the most instructions that each kind of call took."""
    command = ROOT / "tools/cross/run-firmware", PROGRAM
    text = subprocess.run(command, check=True, capture_output=True, text=True, timeout=900).stdout
    found = {}
    for part in re.split(r"^(?=rows )", text, flags=re.MULTILINE)[1:]:
        counts = {name: int(count) for name, count in re.findall(r"^(\w+) (\d+)$", part, re.M)}
        shape = tuple(counts.pop(name) for name in ("rows", "items", "events"))
        print(f"\nfigure: thousand instructions at {shape}: {counts}")
        found[shape] = {name: 1000 * count for name, count in counts.items()}
    return found


def stated(row, rows, items, events):
    """What a row of the header's table allows."""
    header = (ROOT / "include/lorank.h").read_text()
    [costs] = re.findall(rf"^ \*     {row}\b.*?  +(\d+) +(\d+) +(\d+)$", header, re.MULTILINE)
    amounts = events, rows + items, RANK * (rows + items)
    return sum(int(cost) * amount for cost, amount in zip(costs, amounts, strict=True))


@pytest.mark.parametrize("shape", SHAPES)
def test_steps_and_views_are_short(lives, shape):
    limits = dict.fromkeys(STEPS, ANY_CALL) | VIEWS
    assert {call: lives[shape][call] for call in limits if lives[shape][call] > limits[call]} == {}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("call", PASSES)
def test_a_plain_pass_costs_what_the_header_states(lives, shape, call):
    limit = sum(stated(row, *shape) for row in PASSES[call])
    assert limit / 3 < lives[shape][call] <= limit
