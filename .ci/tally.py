"""Adds up the test cases in the logs that .ci/jobs.sh keeps, and fails if any failed."""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path

DOCTEST = re.compile(r"test cases: +\d+ \| +(\d+) passed \| +(\d+) failed")
PYTEST = re.compile(r"^(?:=+ )?(?:(\d+) failed, )?(\d+) passed\b.* in [\d.]+s", re.MULTILINE)


def runs(folder: Path) -> Iterator[tuple[bool, str]]:
    """Whether each program succeeded, and what it printed."""
    for log in folder.iterdir():
        text = log.read_text(errors="replace")
        if log.suffix == ".json":
            for test in map(json.loads, text.splitlines()):
                if test["result"] != "SKIP":
                    yield test["result"] in ("OK", "EXPECTEDFAIL"), test["stdout"]
        elif log.suffix in (".passed", ".failed"):
            yield log.suffix == ".passed", text


def cases(succeeded: bool, output: str) -> tuple[int, int]:
    """Passed and failed cases. A program that reports none is one case."""
    reports = DOCTEST.findall(output) + [pair[::-1] for pair in PYTEST.findall(output)]
    if not reports:
        return int(succeeded), int(not succeeded)
    passed = sum(int(count) for count, _ in reports)
    failed = sum(int(count or 0) for _, count in reports)
    return passed, max(failed, int(not succeeded))


def main(folder: Path) -> int:
    counts = [cases(*run) for run in runs(folder)]
    passed = sum(count for count, _ in counts)
    # A job that stopped is a failure even if no test is to blame.
    failed = max(sum(count for _, count in counts), len(list(folder.glob("*.stopped"))))
    print(f"{passed} passed, {failed} failed")
    return int(failed > 0 or passed == 0)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
