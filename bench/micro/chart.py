"""Turns the microbenchmarks' JSON into kernels.md and kernels.svg, and prints the first.

Usage: chart.py TIMINGS FOLDER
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


def shown(ranks: dict[int, Runs]) -> Runs:
    return ranks.get(SHOWN_RANK) or ranks[max(ranks)]


def table(best: Kernels, default: str) -> str:
    targets = list(dict.fromkeys(target for ranks in best.values() for target in shown(ranks)))
    lines = [["Kernel", "For one", *targets, "Share of the limit"]]
    lines.append(["---", "---", *["--:"] * (len(targets) + 1)])
    for kernel, ranks in best.items():
        runs = shown(ranks)
        times = [f"{runs[target]['ns']:.3g}" if target in runs else "-" for target in targets]
        share = f"{runs[default]['limit_%']:.0f}%" if default in runs else "-"
        lines.append([f"`{kernel}`", next(iter(runs.values()))["label"], *times, share])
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


def draw(best: Kernels, path: Path) -> None:
    row_count = -(-len(best) // PANELS_IN_A_ROW)
    chart = Figure(figsize=(11, 0.6 + 1.7 * row_count), layout="constrained")
    colours: dict[str, str] = {}
    lines = {}
    for place, (kernel, ranks) in enumerate(best.items(), 1):
        axes = chart.add_subplot(row_count, PANELS_IN_A_ROW, place)
        for target in shown(ranks):
            times = {rank: runs[target]["ns"] for rank, runs in ranks.items() if target in runs}
            colour = colours.setdefault(target, f"C{len(colours)}")
            [lines[target]] = axes.loglog(list(times), list(times.values()), ".-", color=colour)
        axes.set_title(kernel, fontsize=10)
        axes.set_xticks(list(ranks), map(str, ranks))
        axes.yaxis.set_major_formatter("{x:g}")
        axes.minorticks_off()
        axes.tick_params(labelsize=8)
    chart.supxlabel("rank")
    chart.supylabel("CPU nanoseconds")
    chart.suptitle(" ")  # Room for the legend.
    chart.legend(lines.values(), lines, loc="upper center", ncol=len(lines), frameon=False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "lorank"}):
        chart.savefig(path, metadata={"Date": None, "Creator": None})


def main() -> None:
    source, folder = map(Path, sys.argv[1:])
    timings = json.loads(source.read_text() or sys.exit("No case has such a name."))
    best, context = fastest_runs(timings), timings["context"]
    default = context["default"]
    limits = f"{float(context['GFLOP/s']):.0f} GFLOP/s and {float(context['GB/s']):.0f} GB/s"
    slower = "\n".join(losses(best, default)) or "- Nowhere."
    text = (
        f"CPU nanoseconds at rank {SHOWN_RANK}, or else the highest that ran. The limits are "
        f"{limits}.\n\n{table(best, default)}\n"
        f"Where the default, {default}, is slower:\n\n{slower}\n"
    )
    (folder / "kernels.md").write_text(text)
    draw(best, folder / "kernels.svg")
    print(text)


if __name__ == "__main__":
    main()
