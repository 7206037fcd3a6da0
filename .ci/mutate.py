"""Flips the sign of each piece of vector arithmetic in the kernels, and sees whether a test fails.

    mutate.py plant TREE    rewrites a copy of the tree, so that $MUTANT picks the sign to flip
    mutate.py hunt BUILD    runs that copy's suites once for each mutant

One build serves every mutant. Some flips change nothing that matters, such as the sign of a square
root's reciprocal that is squared again, so the rule is that each function has one that is caught.
The hunt leaves a function at its first such flip, unless EVERY_MUTANT is set.
"""

import os
import re
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

KERNELS = Path(__file__).resolve().parents[1] / "lib/kernels"
ARITHMETIC = re.compile(r"(?<![\w.>:])(?:mul_add|add|sub|mul|div)\((?![^\n]*\{$)", re.MULTILINE)
FUNCTION = re.compile(r"^\w[^(=\n]*?(\w+)\(", re.MULTILINE)
FLIP = """
inline Floats flip(int mutant, Floats x) {
  return mutant == chosen_mutant ? mul(x, splat(-1)) : x;
}
"""
CHOICE = """#include <cstdlib>
inline const int chosen_mutant = std::atoi(std::getenv("MUTANT"));
"""


def sites() -> Iterator[tuple[Path, str, int]]:
    """Each call's file, that file's text, and where its first operand starts."""
    for path in sorted(KERNELS.glob("*.inc")):
        text = path.read_text()
        yield from ((path, text, call.end()) for call in ARITHMETIC.finditer(text))


def operand_end(text: str, position: int) -> int:
    depth = 0
    while depth > 0 or text[position] not in ",)":
        depth += (text[position] == "(") - (text[position] == ")")
        position += 1
    return position


def plant(tree: Path) -> None:
    for mutant, (path, _, start) in reversed(list(enumerate(sites()))):
        copy = tree / "lib/kernels" / path.name
        text = copy.read_text()
        end = operand_end(text, start)
        copy.write_text(f"{text[:start]}flip({mutant}, {text[start:end]}){text[end:]}")
    with (tree / "lib/simd/highway.inc").open("a") as vocabulary:
        vocabulary.write(FLIP)
    targets = tree / "lib/simd/each_target.hpp"
    targets.write_text(targets.read_text().replace("#pragma once\n", f"#pragma once\n{CHOICE}", 1))


def hunt(build: Path) -> int:
    def suite_fails(suite: Path, mutant: int) -> bool:
        command = ["timeout", "120", str(suite), "--abort-after=1"]
        environment = os.environ | {"MUTANT": str(mutant)}
        return subprocess.call(command, env=environment, stdout=subprocess.DEVNULL) != 0

    def seconds_to_pass(suite: Path) -> float:
        start = time.monotonic()
        if suite_fails(suite, -1):
            sys.exit(f"{suite.name} fails with no sign flipped.")
        return time.monotonic() - start

    def verdicts(mutants: list[tuple[int, str]]) -> list[bool]:
        caught: list[bool] = []
        for mutant, place in mutants:
            caught.append(any(suite_fails(suite, mutant) for suite in suites))
            if not caught[-1]:
                print(f"figure: no test sees a flip at {place}")
            elif "EVERY_MUTANT" not in os.environ:
                break
        return caught

    # The kernels' own suite is the likeliest to notice. The quick ones follow.
    suites = [path.with_suffix("") for path in build.resolve().glob("tests/test_*.p")]
    suites.sort(key=lambda suite: seconds_to_pass(suite) * (suite.name != "test_kernels"))
    functions = defaultdict(list)
    for mutant, (path, text, start) in enumerate(sites()):
        line = text.count("\n", 0, start) + 1
        name = f"{path.name} {FUNCTION.findall(text, 0, start)[-1]}"
        functions[name].append((mutant, f"{path.name}:{line}"))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        flips = dict(zip(functions, pool.map(verdicts, functions.values()), strict=True))
    untested = [name for name in flips if not any(flips[name])]
    caught, tried = sum(map(sum, flips.values())), sum(map(len, flips.values()))
    print(f"figure: {caught} of {tried} flips caught, in {len(flips)} functions")
    print("Functions with none caught:", untested)
    return int(bool(untested) or not flips)


if __name__ == "__main__":
    sys.exit({"plant": plant, "hunt": hunt}[sys.argv[1]](Path(sys.argv[2])))
