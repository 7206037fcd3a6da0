"""The firmware's budgets, on the microcontroller that CHIP names.

LORANK_BUILD and LORANK_BOARD_BUILD name the workstation's build folder and the chip's.
For the Cortex-M55, LORANK_M4_BUILD names the Cortex-M4's.
"""

import json
import os
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest

RUNNER = Path(__file__).resolve().parents[2] / "tools/cross/run-firmware"
HOST = Path(os.environ["LORANK_BUILD"], "examples/firmware")
BOARD = Path(os.environ["LORANK_BOARD_BUILD"], "examples/firmware")
CHIP = os.environ.get("CHIP", "cortex-m4")
# The most thousands of instructions for a click, for a top 10, and for one under the fixed weights.
COSTS = {"cortex-m4": (30, 240, 320), "cortex-m7": (30, 240, 320), "cortex-m55": (30, 120, 185)}
COSTS_WITH_NO_FPU = 300, 1000, 1500
# The most bytes of code, RAM and stack. With no FPU, arithmetic is code too, and brings in errno.
SIZES = dict.fromkeys(COSTS, (16384, 4096, 1024))
SIZES_WITH_NO_FPU = 26624, 4352, 1152
SCORE_TOLERANCE = 100  # Millionths.


def output(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True, timeout=300).stdout


def reported(name, text):
    return [int(number) for number in re.findall(rf"^{name} (-?\d+)$", text, re.MULTILINE)]


def code_constants_and_ram(path):
    listing = output("size", "-A", path)
    sizes = Counter({name: int(size) for name, size in re.findall(r"\n\.(\w+) +(\d+)", listing)})
    return sizes["text"], sizes["rodata"], sizes["data"] + sizes["bss"]


def measure(name, model_size=0):
    """Runs a program, and returns its code with its constants, its RAM with its stack, and that."""
    code, constants, ram = code_constants_and_ram(BOARD / name)
    text = output(RUNNER, BOARD / name)
    [stack], [thousands] = reported("stack", text), reported("thousand_instructions", text)
    sizes = code + constants - model_size, ram + stack, stack
    print(
        "\nfigure: {}: code {:,}, RAM {:,}, stack {:,};".format(f"{CHIP} {name}", *sizes), end=" "
    )
    print(f"{thousands / 1000:,.2f} million instructions")
    return text, *sizes


def test_serving_fits_its_budgets():
    header = (BOARD / "model.h").read_text()
    facts = {name: int(value) for name, value in re.findall(r"CATALOGUE_(\w+) (\d+)", header)}
    assert (facts["ITEMS"], facts["RANK"]) == (5000, 16)
    _, *sizes = measure("serve", facts["SIZE"])
    for size, most in zip(sizes, SIZES.get(CHIP, SIZES_WITH_NO_FPU), strict=True):
        assert size <= most


def test_a_click_and_a_list_are_cheap():
    text = output(RUNNER, BOARD / "costs")
    clicks, lists = reported("click", text), reported("list", text)
    print(f"\nfigure: thousand instructions: clicks {clicks}, lists {lists[:4]} and {lists[4:]}")
    assert [reported(f"has_{part}", text) for part in ("links", "habits", "biases")] == [[1, 1]] * 3
    assert (len(clicks), len(lists)) == (2, 8)
    limits = COSTS.get(CHIP, COSTS_WITH_NO_FPU)
    for counts, most in zip((clicks, lists[:4], lists[4:]), limits, strict=True):
        assert 0 < min(counts) <= max(counts) < most  # The counts are rounded down.


if CHIP == "cortex-m55":

    def test_helium_halves_the_instructions_of_training():
        on_m4 = Path(os.environ["LORANK_M4_BUILD"], "examples/firmware/train")
        texts = output(RUNNER, BOARD / "train"), output("env", "CHIP=cortex-m4", RUNNER, on_m4)
        for key in ("thousand_instructions",):
            [helium], [scalar] = (reported(key, text) for text in texts)
            print(f"\nfigure: {key}: {helium:,}, against {scalar:,} on the Cortex-M4")
            assert 0 < helium <= scalar / 2


def test_serving_links_no_heap_printf_or_double_precision():
    kept = (BOARD / "serve.map").read_text().partition("Linker script and memory map")[2]
    assert "stack_top" in kept
    assert (
        re.findall(r"\w*(?:malloc|sbrk|printf|__aeabi_d|__aeabi_\w+2d|__\w+df[23]\b)\w*", kept)
        == []
    )


def lists_in(text):
    """Each list of ten, as its items' scores."""
    pairs = list(zip(reported("item", text), reported("millionths", text), strict=True))
    return [dict(pairs[first : first + 10]) for first in range(0, len(pairs), 10)]


@pytest.mark.parametrize(("name", "count"), [("serve", 1), ("costs", 8)])
def test_the_board_gives_the_lists_of_the_host(name, count):
    boards, hosts = lists_in(output(RUNNER, BOARD / name)), lists_in(output(HOST / name))
    assert [len(host) for host in hosts] == [10] * count
    for board, host in zip(boards, hosts, strict=True):
        scores = list(host.values())
        assert list(board.values()) == pytest.approx(scores, abs=SCORE_TOLERANCE)
        # An item may move only among near ties. One that the host lacks ties with its last.
        moved = [host.get(item, scores[-1]) for item in board]
        assert moved == pytest.approx(scores, abs=SCORE_TOLERANCE)
        assert len(host.keys() & board.keys()) >= 9


def test_both_models_train_on_the_board():
    text, _, ram, _ = measure("train")
    assert reported("plsa_hits", text) == reported("bpr_hits", text) == [10]
    assert ram <= 256 * 1024


def test_the_board_learns_from_events_alone():
    text, _, ram, _ = measure("learn")
    [hits] = reported("hits", text)
    rules = {rule: int(count) for rule, count in re.findall(r"^(\w+)_hits (\d+)$", text, re.M)}
    print(f"figure: learn: {hits} hits, against {rules}")
    assert hits > 1.3 * rules["most_used"]
    assert hits > max(rules["most_recent"], rules["frecency"])
    assert hits > 0.95 * rules["follow_counts"]
    assert min(reported("models_before_cut", text) + reported("models_after_cut", text)) >= 2
    assert ram <= 128 * 1024
    kept = (BOARD / "learn.map").read_text().partition("Linker script and memory map")[2]
    assert re.findall(r"malloc|sbrk", kept) == []


def test_only_a_program_that_reads_text_links_the_unicode_tables():
    assert "compositions" in output("nm", BOARD / "words")
    for name in "serve", "train", "learn":
        assert re.findall("compositions|kind_runs|case_runs", output("nm", BOARD / name)) == []


def test_the_board_finds_the_topics_that_the_command_does(tmp_path):
    text, *_ = measure("words")
    (tmp_path / "notes").write_text("".join(re.findall(r"^text (.*\n)", text, re.MULTILINE)))
    line = HOST / "../../tools/lorank", "infer", BOARD / "topics.lorank", tmp_path / "notes"
    documents = json.loads(output(*line, "--json"))["documents"]
    expected = [1e6 * share for document in documents for share in document["mixture"]]
    assert len(expected) == 8
    assert all(abs(share - 500_000) > 1000 for share in expected)  # No text is taken as empty.
    assert reported("millionths", text) == pytest.approx(expected, abs=SCORE_TOLERANCE)
