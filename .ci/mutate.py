"""Flips the sign of each piece of vector arithmetic in the kernels, and sees whether a test fails.

    mutate.py plant TREE    rewrites a copy of the tree, so that $MUTANT picks the sign to flip
    mutate.py hunt BUILD    runs that copy's suites once for each mutant

One build serves every mutant. Some flips change nothing that matters, such as the sign of a square
root's reciprocal that is squared again, so the rule is that each function has one that is caught.
"""

import os
import re
import subprocess
import sys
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
    for name, addition in ("highway.inc", FLIP), ("isa.hpp", CHOICE):
        with (tree / "lib/simd" / name).open("a") as file:
            file.write(addition)


def hunt(build: Path) -> int:
    names = ["kernels", "serving", "evaluation", "graph", "topics", "ranking"]

    def is_caught(mutant: int) -> bool:
        environment = os.environ | {"MUTANT": str(mutant)}
        return any(
            subprocess.call(
                ["timeout", "300", build / f"tests/test_{name}", "--abort-after=1"],
                env=environment,
                stdout=subprocess.DEVNULL,
            )
            for name in names
        )

    if is_caught(-1):
        sys.exit("The suites fail with no sign flipped.")
    functions = defaultdict(list)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        verdicts = list(pool.map(is_caught, range(len(list(sites())))))
    for (path, text, start), caught in zip(sites(), verdicts, strict=True):
        functions[f"{path.name} {FUNCTION.findall(text, 0, start)[-1]}"].append(caught)
        if not caught:
            line = text.count("\n", 0, start) + 1
            print(f"figure: no test sees a flip at {path.name}:{line}")
    untested = [name for name, flips in functions.items() if not any(flips)]
    print(f"figure: {sum(verdicts)} of {len(verdicts)} flips caught, in {len(functions)} functions")
    print("Functions with none caught:", untested)
    return int(bool(untested) or not verdicts)


if __name__ == "__main__":
    sys.exit({"plant": plant, "hunt": hunt}[sys.argv[1]](Path(sys.argv[2])))
