"""Turns the kernels' timings and counts into kernels.md and kernels.svg, and prints the first.

Usage: chart.py TIMINGS COUNTS FOLDER
"""

import json
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

SHOWN_RANK = 64
TOLERANCE = 1.05  # The default instruction set may take this many times as long as another.
PANELS_IN_A_ROW = 5

Runs = dict[str, Any]  # By target: a back end and an instruction set.
Kernels = dict[str, dict[int, Runs]]  # By name and rank.


def fastest_runs(timings: Any) -> Kernels:
    """For each kernel, rank and target, the fastest run: a busy machine only ever adds time."""
    runs = [run for run in timings["benchmarks"] if run["run_type"] == "iteration"]
    best: Kernels = defaultdict(lambda: defaultdict(dict))
    for run in sorted(runs, key=lambda run: (run["family_index"], -run["ns"])):
        kernel, rank, back_end, isa = run["name"].split("/")[:4]
        best[kernel][int(rank)][f"{back_end} {isa}"] = run
    return best


def read_counts(text: str) -> Kernels:
    """The same for the microcontrollers, from the lines of board.cpp."""
    counts: Kernels = defaultdict(lambda: defaultdict(dict))
    for name, count, label in (line.split(maxsplit=2) for line in text.splitlines()):
        kernel, rank, chip, isa = name.split("/")
        counts[kernel][int(rank)][f"{chip} {isa}"] = {"count": float(count), "label": label}
    return counts


def shown(ranks: dict[int, Runs]) -> Runs:
    return ranks.get(SHOWN_RANK) or ranks[max(ranks)]


def table(best: Kernels, key: str, default: str | None = None) -> str:
    """With a default target, the last column is its share of the machine's limit."""
    targets = list(dict.fromkeys(target for ranks in best.values() for target in shown(ranks)))
    heads = [*targets, "Share of the limit"] if default else targets
    lines = [["Kernel", "For one", *heads], ["---", "---", *["--:"] * len(heads)]]
    for kernel, ranks in best.items():
        runs = shown(ranks)
        cells = [f"{float(f'{runs[one][key]:.3g}'):,g}" if one in runs else "-" for one in targets]
        if default:
            cells.append(f"{runs[default]['limit_%']:.0f}%" if default in runs else "-")
        lines.append([f"`{kernel}`", next(iter(runs.values()))["label"], *cells])
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def losses(best: Kernels, default: str) -> Iterator[str]:
    """Where another instruction set of the same back end beats the default."""
    back_end = default.split()[0]
    for kernel, ranks in best.items():
        for rank, runs in ranks.items():
            for target, run in runs.items():
                ratio = runs[default]["ns"] / run["ns"] if default in runs else 0
                if target.startswith(back_end) and ratio > TOLERANCE:
                    yield f"- `{kernel}` at rank {rank} takes {ratio:.2f} times as long as {target}"


def draw(best: Kernels, counts: Kernels, path: Path) -> None:
    """Counts are dashed. They share the times' axis, as if each instruction took a nanosecond."""
    row_count = -(-len(best) // PANELS_IN_A_ROW)
    chart = Figure(figsize=(11, 0.8 + 1.9 * row_count), layout="constrained")
    colours: dict[str, str] = {}
    lines = {}
    for place, kernel in enumerate(best, 1):
        axes = chart.add_subplot(row_count, PANELS_IN_A_ROW, place)
        for ranks, key, style in (best[kernel], "ns", ".-"), (counts[kernel], "count", ".--"):
            for target in shown(ranks) if ranks else ():
                line = {rank: runs[target][key] for rank, runs in ranks.items() if target in runs}
                colour = colours.setdefault(target, f"C{len(colours)}")
                [lines[target]] = axes.loglog(list(line), list(line.values()), style, color=colour)
        axes.set_title(kernel, fontsize=10)
        axes.set_xticks(list(best[kernel]), map(str, best[kernel]))
        axes.yaxis.set_major_formatter("{x:g}")
        axes.minorticks_off()
        axes.tick_params(labelsize=8)
    chart.supxlabel("rank")
    chart.supylabel("CPU nanoseconds, or emulated instructions where dashed")
    chart.suptitle(" \n ")  # Room for the legend.
    chart.legend(lines.values(), lines, loc="upper center", ncol=4, frameon=False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "lorank"}):
        chart.savefig(path, metadata={"Date": None, "Creator": None})


def main() -> None:
    source, counted, folder = map(Path, sys.argv[1:])
    timings = json.loads(source.read_text() or sys.exit("No case has such a name."))
    best, context = fastest_runs(timings), timings["context"]
    counts = read_counts(counted.read_text())
    default = context["default"]
    limits = f"{float(context['GFLOP/s']):.0f} GFLOP/s and {float(context['GB/s']):.0f} GB/s"
    slower = "\n".join(losses(best, default)) or "- Nowhere."
    text = (
        f"CPU nanoseconds at rank {SHOWN_RANK}, or else the highest that ran. The limits are "
        f"{limits}.\n\n{table(best, 'ns', default)}\n"
        f"Where the default, {default}, is slower:\n\n{slower}\n\n"
        f"Instructions under qemu, which are counts and not timings:\n\n{table(counts, 'count')}"
    )
    (folder / "kernels.md").write_text(text)
    draw(best, counts, folder / "kernels.svg")
    print(text)


if __name__ == "__main__":
    main()
