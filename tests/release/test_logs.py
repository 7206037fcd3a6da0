"""A log that release 0.2.0 saved keeps its ids, values and times, alone and in a pickle."""

import pickle
from pathlib import Path

import lorank
from lorank._abi import ffi, lib
from lorank._calls import bytes_needed, call

FOLDER = Path(__file__).parent / "0.2.0"
SAVED = (FOLDER / "events.saved-log").read_bytes()
EARLY = {("ann", "tent"): 8, ("42", "thé, vert"): 2.5}
LATE = {("42", "7"): 2, ("x" * 80, "007"): 4}


def pairs(events):
    entries = events.matrix.todok().items()
    return {(events.user_ids[row], events.item_ids[column]): n for (row, column), n in entries}


def test_the_log_opens_whole():
    source, size = (ffi.NULL, ffi.from_buffer(SAVED), len(SAVED)), ffi.new("uint64_t*")
    memory = ffi.new("uint64_t[]", bytes_needed(lib.lorank_log_open, ffi.NULL, 0, *source) // 8 + 1)
    log, again = ffi.cast("lorank_log*", memory), ffi.new("char[]", len(SAVED))
    call(lib.lorank_log_open, log, ffi.sizeof(memory), *source)
    call(lib.lorank_log_save, log, again, len(again), size)
    after_version = slice(20, None)
    assert ffi.buffer(again, size[0])[after_version] == SAVED[after_version]


def test_its_pickle_gives_the_same_events():
    pickled = (FOLDER / "events.pickle").read_bytes()
    assert SAVED in pickled
    events = pickle.loads(pickled)
    assert pairs(events) == EARLY | LATE
    assert events.item_ids == ("7", "007", "stove", "tent", "thé, vert")
    assert "1 rows left out" in repr(pickle.loads(pickle.dumps(events)))
    assert tuple(map(pairs, lorank.split(events, last=0.4))) == (EARLY, LATE)
    assert "stove" not in lorank.BPR(2).fit(events).recommend_ids("ann")
