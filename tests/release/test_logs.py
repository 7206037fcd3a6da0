"""A log that a release saved keeps its ids, values and times, alone and in a pickle."""

import pickle
from pathlib import Path

import pytest

import lorank
from lorank._abi import ffi, lib
from lorank._calls import bytes_needed, call

LOGS = sorted(Path(__file__).parent.glob("*/events.saved-log"))
pytestmark = pytest.mark.parametrize("path", LOGS, ids=[path.parent.name for path in LOGS])
# Release 0.2.0 added up one user's ratings of an item. Since then the latest counts.
TENT = {"0.2.0": 8, "0.3.0": 5}
LATE = {("42", "7"): 2, ("x" * 80, "007"): 4}


def pairs(events):
    entries = events.matrix.todok().items()
    return {(events.user_ids[row], events.item_ids[column]): n for (row, column), n in entries}


def test_the_log_opens_whole(path):
    saved = path.read_bytes()
    source, size = (ffi.NULL, ffi.from_buffer(saved), len(saved)), ffi.new("uint64_t*")
    memory = ffi.new("uint64_t[]", bytes_needed(lib.lorank_log_open, ffi.NULL, 0, *source) // 8 + 1)
    log, again = ffi.cast("lorank_log*", memory), ffi.new("char[]", len(saved))
    call(lib.lorank_log_open, log, ffi.sizeof(memory), *source)
    call(lib.lorank_log_save, log, again, len(again), size)
    after_version = slice(20, None)
    assert ffi.buffer(again, size[0])[after_version] == saved[after_version]


def test_its_pickle_gives_the_same_events(path):
    pickled = path.with_name("events.pickle").read_bytes()
    assert path.read_bytes() in pickled
    events = pickle.loads(pickled)
    early = {("ann", "tent"): TENT[path.parent.name], ("42", "thé, vert"): 2.5}
    assert pairs(events) == early | LATE
    assert events.item_ids == ("7", "007", "stove", "tent", "thé, vert")
    assert "1 rows left out" in repr(pickle.loads(pickle.dumps(events)))
    assert tuple(map(pairs, lorank.split(events, last=0.4))) == (early, LATE)
    assert "stove" not in lorank.BPR(2).fit(events).recommend_ids("ann")
