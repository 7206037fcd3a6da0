"""A section's table and bounds as Markdown, and the chart of speed-ups."""

import json
import os
import platform
import re
import subprocess
from collections.abc import Mapping, Sequence
from importlib import metadata
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import lorank


def figure(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:#.3g}".rstrip(".")
    return "-" if value is None else str(value)


def table(rows: Sequence[dict[str, object]]) -> str:
    headings = list(dict.fromkeys(heading for row in rows for heading in row))
    cells = [[figure(row.get(heading)) for heading in headings] for row in rows]
    lines = [headings, ["---"] * len(headings), *cells]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


class Report:
    def __init__(self, title: str) -> None:
        self.title = title.rstrip(".")
        self.method = ""
        self.rows: list[dict[str, object]] = []
        self.missed: list[str] = []
        self.curves: dict[str, Mapping[str, Sequence[tuple[float, float]]]] = {}  # By set and side.
        self._bounds: list[dict[str, object]] = []
        self._speed_ups: dict[str, Sequence[float]] = {}

    def at_least(self, name: str, value: float, bound: float) -> None:
        self._judge(name, value, f"at least {bound}", value >= bound)

    def at_most(self, name: str, value: float, bound: float) -> None:
        self._judge(name, value, f"at most {bound}", value <= bound)

    def _judge(self, name: str, value: float, bound: str, met: bool) -> None:
        shown = f"{value:.4g}"
        verdict = "met" if met else "**missed**"
        self._bounds.append({"figure": name, "measured": shown, "target": bound, "": verdict})
        if not met:
            self.missed.append(f"{self.title}: {name} is {shown}, not {bound}")

    def mean_at_least(self, name: str, values: Sequence[float], count: int, bound: float) -> None:
        """A bound on the geometric mean of `count` cases says nothing about fewer."""
        if len(values) == count:
            self.at_least(f"{name}, mean", geometric_mean(values), bound)

    def chart(self, label: str, speed_ups: Sequence[float]) -> None:
        if speed_ups:
            self._speed_ups[label] = speed_ups

    def markdown(self) -> str:
        parts = [f"### {self.title}\n", self.method + "\n", table(self.rows)]
        return "\n".join([*parts, table(self._bounds)] if self._bounds else parts)

    def save(self, folder: Path, name: str, machine: str) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "machine.md").write_text(machine + "\n")
        (folder / f"{name}.md").write_text(self.markdown())
        (folder / f"{name}.json").write_text(json.dumps(self._speed_ups))
        if self.curves:
            self._draw_curves(folder / f"{name}.svg")

    def _draw_curves(self, path: Path) -> None:
        from matplotlib.figure import Figure

        chart = Figure(figsize=(9, 2.4 * -(-len(self.curves) // 4)), layout="constrained")
        lines = {}
        for place, (name, sides) in enumerate(self.curves.items(), 1):
            axes = chart.add_subplot(-(-len(self.curves) // 4), 4, place, title=name, xscale="log")
            for (side, points), marker in zip(sides.items(), "os^Dv", strict=False):
                [lines[side]] = axes.plot(*zip(*points, strict=True), marker=marker, markersize=4)
            axes.xaxis.set_major_formatter("{x:g}")
            axes.minorticks_off()
        chart.supxlabel("CPU seconds of a whole fit")
        chart.supylabel("NDCG@20")
        chart.legend(lines.values(), lines, loc="outside upper center", ncols=len(lines))
        save_chart(chart, path)


def save_chart(chart: Any, path: Path) -> None:
    """The same figures give the same bytes."""
    from matplotlib import rc_context

    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "lorank"}):
        chart.savefig(path, metadata={"Date": None, "Creator": None})


def describe_machine(buffalo: Path | None) -> str:
    cpu_info = Path("/proc/cpuinfo")
    name = cpu_info.exists() and re.search(r"model name\s*: (.*)", cpu_info.read_text())
    built = lorank.library()
    parts = [
        f"{name[1] if name else platform.machine()}, {os.cpu_count()} cores",
        f"lorank {built.version} on {built.back_end} with {built.instruction_sets[0]}",
        f"Python {platform.python_version()}",
    ]
    installed = {each.name: each.version for each in metadata.distributions()}
    packages: tuple[str, ...]
    packages = "numpy", "scipy", "scikit-learn", "implicit", "enstop", "numba", "pandas"
    packages += "faiss-cpu", "scann", "irspack"
    parts += [f"{package} {installed[package]}" for package in packages if package in installed]
    if buffalo:
        query = "from importlib.metadata import version; print('buffalo', version('buffalo'))"
        parts.append(subprocess.check_output([buffalo, "-c", query], text=True).strip())
    return "; ".join(parts) + "."


def draw_chart(folder: Path) -> None:
    """Charts the latest speed-ups of every section that has been run into this folder."""
    bars: dict[str, list[float]] = {}
    for path in sorted(folder.glob("*.json")):
        bars.update(json.loads(path.read_text()))
    if not bars:
        return
    from matplotlib.figure import Figure

    chart = Figure(figsize=(7.5, 0.8 + 0.3 * len(bars)), layout="constrained")
    axes = chart.subplots()
    for place, (label, cases) in enumerate(bars.items()):
        mean = geometric_mean(cases)
        axes.barh(label, mean - 1, left=1, color="#8db8dd")
        axes.plot([min(cases), max(cases)], [place, place], "k|-", linewidth=0.8)
        axes.text(max(*cases, 1) * 1.1, place, f"{figure(mean)}x", va="center")
    axes.set(xscale="log", xlabel="times as fast, one thread: mean and range")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.minorticks_off()
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    save_chart(chart, folder / "speed.svg")
