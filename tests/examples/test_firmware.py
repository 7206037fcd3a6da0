"""The budgets of a Cortex-M4. LORANK_BUILD and LORANK_BOARD_BUILD name the two build folders."""

import os
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest

RUNNER = Path(__file__).resolve().parents[2] / "tools/cross/run-cortex-m4"
HOST = Path(os.environ["LORANK_BUILD"], "examples/firmware")
BOARD = Path(os.environ["LORANK_BOARD_BUILD"], "examples/firmware")
SCORE_TOLERANCE = 100  # Millionths.


def output(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True, timeout=300).stdout


def reported(name, text):
    return [int(number) for number in re.findall(rf"^{name} (-?\d+)$", text, re.MULTILINE)]


def code_constants_and_ram(path):
    listing = output("arm-none-eabi-size", "-A", path)
    sizes = Counter({name: int(size) for name, size in re.findall(r"\n\.(\w+) +(\d+)", listing)})
    return sizes["text"], sizes["rodata"], sizes["data"] + sizes["bss"]


def within(budget_in_kb, name, size):
    print(f"\nfigure: {name} {size} bytes, of {budget_in_kb} KB")
    return size <= budget_in_kb * 1024


def test_serving_fits_its_budgets():
    code, constants, ram = code_constants_and_ram(BOARD / "serve")
    header = (BOARD / "model.h").read_text()
    facts = {name: int(value) for name, value in re.findall(r"CATALOGUE_(\w+) (\d+)", header)}
    assert (facts["ITEMS"], facts["RANK"]) == (5000, 16)
    [stack] = reported("stack", output(RUNNER, BOARD / "serve"))
    fits = [
        within(12, "serving code and constants", code + constants - facts["SIZE"]),
        within(4, "serving RAM, stack included", ram + stack),
        within(1, "serving stack", stack),
    ]
    assert all(fits)


def test_serving_links_no_heap_printf_or_double_precision():
    kept = (BOARD / "serve.map").read_text().partition("Linker script and memory map")[2]
    assert "stack_top" in kept
    assert re.findall(r"\w*(?:malloc|sbrk|printf|__aeabi_d|__aeabi_\w+2d|df[23]\b)\w*", kept) == []


def test_the_board_gives_the_list_of_the_host():
    board, host = output(RUNNER, BOARD / "serve"), output(HOST / "serve")
    scores = reported("millionths", host)
    assert len(scores) == 10
    assert reported("millionths", board) == pytest.approx(scores, abs=SCORE_TOLERANCE)
    # An item may move only among near ties. One that is not in the host's list ties with its last.
    score_of = dict(zip(reported("item", host), scores, strict=True))
    moved = [score_of.get(item, scores[-1]) for item in reported("item", board)]
    assert moved == pytest.approx(scores, abs=SCORE_TOLERANCE)
    assert len(score_of.keys() & reported("item", board)) >= 9


def test_both_models_train_on_the_board():
    text = output(RUNNER, BOARD / "train")
    assert reported("plsa_hits", text) == reported("bpr_hits", text) == [10]
    [stack] = reported("stack", text)
    _, _, ram = code_constants_and_ram(BOARD / "train")
    assert within(256, "training RAM, stack included", ram + stack)
