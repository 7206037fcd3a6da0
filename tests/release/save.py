"""save.py SHOW FOLDER: saves files of every kind from made-up data, and the answers that they give.

Run it once for each release, with that release's package, and with show.c built on its library.
"""

import json
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
from describe import describe
from scipy import sparse

import lorank
from lorank._abi import ffi, lib
from lorank._calls import call, sized

USERS, ITEMS, RANK = 10, 16, 3
SHOWN = [
    *(f"{name}.lorank" for name in ["bpr", "bpr-int8", "bpr-items", "climf", "climf-published"]),
    *(f"{name}.lorank" for name in ["plsa", "plsa-int8", "retired", "sketched", "prior"]),
    *(f"{name}.lorank" for name in ["timed", "timed-items", "text"]),
    "--door door.saved",
    "timed.lorank - timed.profile",
    "bpr.lorank bpr.overlay",
    "bpr-int8.lorank bpr.overlay",
    "bpr.lorank - bpr.profile",
    "bpr-items.lorank - bpr.profile",
    "bpr.lorank - bpr.profile reversed.lorank",
    "climf.lorank - climf.profile",
]

show = Path(sys.argv[1]).resolve()
os.chdir(sys.argv[2])
random = np.random.default_rng(0)
shared = np.arange(USERS)[:, None] % 2 == np.arange(ITEMS) % 2
counts = sparse.csr_matrix(random.poisson(np.where(shared, 1.2, 0.2)))
# Numbers and text are keyed differently.
item_ids = ["7", "007", "thé, vert", "1234567890", *(f"item-{row}" for row in range(4, ITEMS))]

bpr = lorank.BPR(RANK, iterations=20, random_state=3).fit(counts, show_progress=False)
bpr.item_ids, bpr.item_labels = item_ids, ["", *(f"Label {row} ☕" for row in range(1, ITEMS))]
bpr.user_ids, bpr.user_labels = [f"u{row}" for row in range(USERS)], list("ABCDEFGHIJ")
climf = lorank.CLiMF(RANK, climf_weight=0.5).fit(counts, show_progress=False)
published = lorank.CLiMF(RANK, published=True).fit(counts, show_progress=False)
plsa = lorank.PLSA(RANK, doc_topic_prior=0.2).fit(counts)
plsa.term_ids, plsa.term_labels, plsa.document_ids = item_ids, bpr.item_labels, bpr.user_ids
backwards = lorank.BPR.from_factors(None, bpr.item_factors[::-1])
backwards.item_ids = item_ids[::-1]
# The fewest values that get a sketch. Few levels keep the file small under compression.
levels = random.choice([-1, 0, 0, 0, 0, 0, 0, 1], (1024, 128)) * random.uniform(1, 2, (1024, 1))
large = lorank.BPR.from_factors(random.normal(size=(USERS, 128)), levels)
# Enough users for a prior with every direction.
crowd = lorank.BPR(8).fit(random.poisson(0.4, (160, ITEMS)), show_progress=False)

# Enough events for a fit to choose its weights. Some are baskets, repeats, or only seen.
VALUES = {"view": 1, "buy": 4, "dislike": 0}
people = random.integers(USERS, size=400)
events = {
    "user": [f"u{user}" for user in people],
    "item": [f"i{item}" for item in 3 * people + random.geometric(0.3, 400).clip(1, 12)],
    "time": 1.7e9 + 3600 * np.sort(random.integers(300, size=400)),
    "action": random.choice(list(VALUES), 400, p=[0.7, 0.2, 0.1]),
}
tags = {"item": ["i3", "i4", "new"], "title": ["Tent", "Stove", "Lamp"], "tags": ["a", "b", "a|b"]}
log = lorank.Events(events, value="action", values=VALUES, half_life=9)
timed = lorank.BPR(RANK).fit(log, items=tags)
WORDS = "tent stove lamp the camp tea milk cup a café secret rain boots"
texts = [
    " ".join(random.choice(WORDS.split(), 30, p=random.dirichlet([1] * 13))) for _ in range(USERS)
]
topics = lorank.PLSA(RANK, more_stop_words=["secret"], max_iter=4).fit(texts)

timed.save("timed.lorank")
timed.save("timed-items.lorank", int8=True, items_only=True)
topics.save("text.lorank")
bpr.save("bpr.lorank")
bpr.save("bpr-int8.lorank", int8=True)
bpr.save("bpr-items.lorank", int8=True, items_only=True)
climf.save("climf.lorank")
published.save("climf-published.lorank")
plsa.save("plsa.lorank")
plsa.save("plsa-int8.lorank", int8=True, items_only=True)
backwards.save("reversed.lorank")
crowd.save("prior.lorank", int8=True, items_only=True)
large.save("sketched.lorank", int8=True)

for name, model in ("bpr", bpr), ("climf", climf), ("timed", timed):
    profile = lorank.Profile(model)
    profile.like([2, 0, 9])
    profile.dislike(5)
    profile.like([3, 1, 2])
    Path(f"{name}.profile").write_bytes(bytes(profile))

# The package has no overlays, so this goes through its binding.
edited = lorank.load("bpr.lorank")
model = edited._model.c
memory, saved, size = ffi.new("uint64_t[512]"), ffi.new("char[4096]"), ffi.new("uint64_t*")
room = sized("lorank_overlay_options", item_capacity=4, user_capacity=4, retired_capacity=4)
overlay = ffi.cast("lorank_overlay*", memory)
call(lib.lorank_overlay_open, overlay, ffi.sizeof(memory), model, room, ffi.NULL, 0)
for side, name in (0, b"new"), (0, b"x" * 40), (0, b"gone"), (1, b"newcomer"):
    text, vector = ffi.from_buffer(name), random.normal(size=RANK).tolist()
    call(lib.lorank_overlay_add, model, side, (text, len(name)), vector, 0, ffi.NULL)
for item in 4, ITEMS + 2:
    call(lib.lorank_overlay_retire, model, item)
call(lib.lorank_overlay_save, overlay, saved, len(saved), size)
Path("bpr.overlay").write_bytes(ffi.buffer(saved, size[0]))
edited.save("retired.lorank")

room = 400, USERS, 40, 16, RANK
memory = ffi.new("uint64_t[]", lib.lorank_recommender_size(*room) // 8)
door, saved = ffi.cast("lorank_recommender*", memory), ffi.new("char[]", 1 << 16)
assert lib.lorank_recommender_open(door, ffi.sizeof(memory), *room, ffi.NULL, 0, ffi.NULL, 0) == 0
for user, item, time, action in zip(*events.values(), strict=True):
    assert lib.lorank_recommender_add(door, user.encode(), item.encode(), time, VALUES[action]) == 0
assert lib.lorank_recommender_learn(door, 2**64 - 1, ffi.NULL) == 0
assert lib.lorank_recommender_save(door, 0, saved, len(saved), size) == 0
Path("door.saved").write_bytes(ffi.buffer(saved, size[0]))

train, test = lorank.split(counts)
evaluation = lorank.evaluate(lorank.BPR(RANK).fit(train, show_progress=False), train, test, K=5)
objects = {
    "bpr": bpr,
    "bpr-int8": lorank.load("bpr-int8.lorank"),
    "retired": lorank.load("retired.lorank"),
    "timed": timed,
    "text": topics,
    "profile": profile,
    "unfitted": lorank.BPR(7, step_size=0.1),
    "climf": climf,
    "climf-published": published,
    "plsa": plsa,
    "streamed": lorank.PLSA(RANK).partial_fit(counts),
    "coclusters": lorank.cocluster(counts, 2),
    "curve": lorank.information_curve(counts, [1, 2]),
    "evaluation": evaluation,
    "metrics": evaluation.popularity,
    "library": lorank.library(),
}
for name, thing in objects.items():
    Path(f"{name}.pickle").write_bytes(pickle.dumps(thing))
lines = [f"{json.dumps(name)}: {json.dumps(describe(thing))}" for name, thing in objects.items()]
Path("pickles.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
answers = {files: subprocess.check_output([show, *files.split()], text=True) for files in SHOWN}
Path("answers.txt").write_text("".join(f"$ {files}\n{text}" for files, text in answers.items()))
