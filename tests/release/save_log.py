"""save_log.py FOLDER: saves a log and a pickle of made-up events, with the release's package."""

import pickle
import sys
from pathlib import Path

import lorank

EVENTS = [
    ("ann", "tent", 5, 1_700_000_300),
    ("42", "thé, vert", 2.5, 1_700_000_100.25),
    ("ann", "tent", 3, 1_700_000_000),
    ("ann", "stove", 1, 1_700_000_200),
    ("x" * 80, "007", 4, 1_700_000_600),
    ("", "tent", 4, 1_700_000_400),
    ("42", "7", 2, 1_700_000_500),
]

users, items, values, times = zip(*EVENTS, strict=True)
events = lorank.Events(user=users, item=items, value=values, time=times, min_value=2)
Path(sys.argv[1], "events.saved-log").write_bytes(events._log.__getstate__())
Path(sys.argv[1], "events.pickle").write_bytes(pickle.dumps(events))
