#!/usr/bin/env python3
"""bundle.py MODULE OUTPUT: writes the page as one file, which a browser opens with no server."""

import base64
import csv
import json
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
SAMPLE = HERE.parents[1] / "tools/sample"


def rows_of(name: str) -> list[list[str]]:
    return list(csv.reader((SAMPLE / name).read_text("utf-8").splitlines()[1:]))


module, output = map(Path, sys.argv[1:])
bundle = {
    "module": base64.b64encode(module.read_bytes()).decode(),
    "items": rows_of("items.csv"),
    "likes": rows_of("interactions.csv"),
    "documents": (SAMPLE / "documents.txt").read_text("utf-8"),
}
literal = json.dumps(bundle).replace("<", r"\u003c")  # So that no text can end the script.
script = f"const bundle = {literal};\n{(HERE / 'page.js').read_text('utf-8')}"
page = (HERE / "page.html").read_text("utf-8")
output.write_text(page.replace("/* bundle.py puts the script here. */", script), "utf-8")
