"""Runs sections of the benchmarks, and prints their tables and bounds as Markdown.

The exit status is 1 if a bound is missed.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

from . import door, features, fits, one_person, quality, scaling, score, speed, thin, topics
from .report import Report, describe_machine, draw_chart
from .setting import Setting

GROUPS = {
    "speed": [
        *fits.SECTIONS,
        *speed.SECTIONS,
        *score.SPEED_SECTIONS,
        *scaling.SECTIONS,
        *features.SECTIONS,
        *topics.PEER_SECTIONS,
    ],
    "quality": [
        *score.SECTIONS,
        *one_person.SECTIONS,
        *quality.SECTIONS,
        *thin.SECTIONS,
        *topics.SECTIONS,
    ],
    "front-door": door.SECTIONS,
    "untimed-peers": thin.PEER_SECTIONS,
}
SECTIONS = {section.__name__: section for group in GROUPS.values() for section in group}


def parse_arguments() -> argparse.Namespace:
    listing = "\n".join(
        f"{name}:\n" + "".join(f"  {each.__name__:20}{each.__doc__}\n" for each in group)
        for name, group in GROUPS.items()
    )
    parser = argparse.ArgumentParser(
        "bench/run", None, __doc__, listing, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("sections", nargs="*", default=list(GROUPS), help="sections or groups, as below [all]")
    add("--data", type=Path, required=True, help="has a folder for each set; see README.md")
    add("--libmf", type=Path, help="LIBMF's mf-train, built with AVX on")
    add("--buffalo", type=Path, help="a Python that has buffalo")
    add("--release", type=Path, help="a Python that has an earlier lorank, to compare with")
    add("--build", type=Path, help="a build folder with the command and the benchmarks")
    add("--out", type=Path, help="a folder for SECTION.md and speed.svg")
    add("--sets", nargs="+", help="only these; a bound on the mean needs all of its sets")
    add("--quick", action="store_true", help="the quality sections on small sets, as CI runs them")
    add("--rounds", type=int, default=3, help="timings of each side, or seeds [3]")
    arguments = parser.parse_args()
    if arguments.quick:
        arguments.sections, arguments.sets = ["quality"], quality.QUICK_SETS
    if unknown := set(arguments.sections) - {*GROUPS, *SECTIONS}:
        parser.error(f"there is no section {', '.join(unknown)}")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    chosen = [each for name in arguments.sections for each in GROUPS.get(name) or [SECTIONS[name]]]
    machine = describe_machine(arguments.buffalo)
    print(machine, end="\n\n")
    missed = []
    with tempfile.TemporaryDirectory() as scratch:
        programs = arguments.build, arguments.libmf, arguments.buffalo, arguments.release
        setting = Setting(
            arguments.data, Path(scratch), *programs, arguments.sets, arguments.rounds
        )
        for section in chosen:
            start = time.perf_counter()
            report = Report(section.__doc__ or "")
            section(setting, report)
            if not report.rows:
                continue
            print(report.markdown(), flush=True)
            print(f"{section.__name__} took {time.perf_counter() - start:.0f} s", file=sys.stderr)
            missed += report.missed
            if arguments.out:
                report.save(arguments.out, section.__name__, machine)
    if arguments.out:
        draw_chart(arguments.out)
    if missed:
        sys.exit("Missed:\n  " + "\n  ".join(missed))


if __name__ == "__main__":
    main()
