"""A model saved by C, the command or Python opens in all three and gives the same lists."""

import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import lorank

BUILD = os.environ.get("LORANK_BUILD")
HERE = Path(__file__).parent
SAMPLE = HERE.parents[1] / "tools/sample"
pytestmark = pytest.mark.skipif(not BUILD, reason="set LORANK_BUILD to a build with the command")


def command(*arguments):
    return json.loads(subprocess.check_output([f"{BUILD}/tools/lorank", *arguments, "--json"]))


@pytest.fixture(scope="module")
def c_program(tmp_path_factory):
    program = tmp_path_factory.mktemp("c") / "exchange"
    inputs = HERE / "exchange.c", f"{BUILD}/lib/liblorank.a", "-lm"
    subprocess.check_call(["cc", "-I", HERE.parents[1] / "include", *inputs, "-o", program])
    return program


@pytest.fixture
def from_command(likes, tmp_path):
    table, titles, model = tmp_path / "likes.csv", tmp_path / "titles.csv", tmp_path / "trained"
    rows = (f"u{user},{item:04}\n" for user, item in zip(*likes.nonzero(), strict=True))
    table.write_text("user,item\n" + "".join(rows))
    titles.write_text("item,title\n" + "".join(f"{item:04},Film {item}\n" for item in range(60)))
    command("train", table, "--labels", titles, "-o", model)
    return model


@pytest.mark.parametrize("writer", ["c", "command", "python", "python-int8"])
def test_the_same_lists_everywhere(writer, c_program, from_command, bpr, tmp_path):
    path = tmp_path / "model"
    if writer == "c":
        subprocess.check_call([c_program, "write", path])
    elif writer == "command":
        path = from_command
    else:
        bpr.save(path, int8=writer == "python-int8")

    model = lorank.load(path)
    rows = model.recommend(np.arange(len(model.user_factors)), N=5)[0].ravel().tolist()
    assert list(map(int, subprocess.check_output([c_program, "list", path]).split())) == rows
    listed = command("recommend", path, "--all-users", "-n", "5")["items"]
    assert [model.find_item(item["id"]) for item in listed] == rows


def test_the_same_events_give_the_same_image_everywhere(c_program, tmp_path):
    random = np.random.default_rng(3)
    frame = pd.DataFrame(
        {
            "user": random.integers(200, size=3000),
            "item": random.choice(
                [f"{kind}{n}" for kind in ("", "0", "é") for n in range(30)], 3000
            ),
            "time": 1_700_000_000 + random.integers(30 * 86400, size=3000),
        }
    )
    lines = frame.to_csv(sep=" ", index=False, header=False).encode()
    subprocess.run([c_program, "learn", tmp_path / "c"], input=lines, check=True)
    frame.sample(frac=1, random_state=1).to_csv(tmp_path / "events.csv", index=False)
    command("train", tmp_path / "events.csv", "--half-life", "5", "-o", tmp_path / "command")
    lorank.BPR().fit(lorank.Events(frame[::-1], time="time", half_life=5)).save(tmp_path / "python")
    assert len({(tmp_path / name).read_bytes() for name in ("c", "command", "python")}) == 1


@pytest.mark.parametrize(("user_count", "timed"), [(1, True), (200, True), (200, False)])
def test_the_same_events_give_the_same_lists_through_the_front_door(c_program, user_count, timed):
    random = np.random.default_rng(4)
    frame = pd.DataFrame(
        {
            "user": [f"u{user}" for user in random.integers(user_count, size=3000)],
            "item": [f"i{int(item)}" for item in 90 * random.random(3000) ** 2],
            "time": 1_700_000_000 + random.integers(2000, size=3000) if timed else np.nan,
        }
    )
    model = lorank.BPR().fit(lorank.Events(frame, time=timed and "time"))
    script = [f"add {user} {item} {time}" for user, item, time in frame.itertuples(index=False)]
    script.append("learn")
    lists = []
    # One user alone has had every item. With no times, the door's repeats follow the events' order.
    for keep_seen in [True] * timed + [False] * (user_count > 1):
        for user in model.user_ids[:20]:
            script.append(f"top {user} {keep_seen:d}")
            lists.append(model.recommend_ids(user, N=5, keep_seen=keep_seen))
    for user in ("u0", "visitor")[: min(user_count, 2)]:
        for second, item in enumerate(["i7", "i3", "i7"]):
            script.append(f"add {user} {item} {1_800_000_000 + second if timed else 'nan'}")
        script.append(f"top {user} {timed:d}")
        known = user if user in model.user_ids else None
        lists.append(model.recommend_ids(known, history=["i7", "i3", "i7"], N=5, keep_seen=timed))

    printed = subprocess.check_output(
        [c_program, "door"], input="\n".join(script), text=True
    ).split()
    assert printed[::2] == [item for ids in lists for item in ids]
    rows = np.arange(min(user_count, 20))
    scores = model.recommend(rows, N=5, filter_already_liked_items=not timed)[1].ravel()
    assert_allclose(np.array(printed[1::2], float)[: len(scores)], scores, atol=1e-4)


def test_the_same_text_gives_the_same_image_and_mixtures_everywhere(path):
    firmware = Path(BUILD, "examples/firmware")
    notes = (HERE.parents[1] / "examples/firmware/notes.txt").read_text("utf-8").splitlines()
    plsa = lorank.PLSA(2).fit(notes)
    plsa.save(path)
    assert path.read_bytes() == (firmware / "topics.lorank").read_bytes()
    printed = subprocess.check_output(firmware / "words", encoding="utf-8")
    shares = [int(share) / 1e6 for share in re.findall(r"millionths (\d+)", printed)]
    assert_allclose(plsa.transform(re.findall("text (.*)", printed)).ravel(), shares, atol=1e-5)


@pytest.mark.parametrize("columns", ["", "time", "rating time"])
def test_a_random_split_gives_the_same_image_from_both(columns, path, tmp_path):
    frame = pd.read_csv(SAMPLE / "interactions.csv")[["user", "item", *columns.split()]]
    frame.to_csv(tmp_path / "events.csv", index=False)
    least = 4 if "rating" in columns else None
    threshold = ["--min-rating", "4"] if least else []
    command("train", tmp_path / "events.csv", *threshold, "--hold-out", "0.2", "-o", path)
    train, _ = lorank.split(lorank.Events(frame, min_value=least), 0.2)
    assert lorank.BPR().fit(train)._fitted.image().tobytes() == path.read_bytes()


def test_a_catalogue_gives_the_same_image_from_both(likes, path, tmp_path):
    """Item 3 is retired, 60 has no vector, 5 has no new title, and 99 and 100 are new."""
    users, items = likes.nonzero()
    model = lorank.BPR(8).fit(lorank.Events(user=[*users, 0], item=[*items, 60]))
    model.item_labels = [f"Old {item}" for item in model.item_ids]
    model.retire([3])
    model.save(path, items_only=True)
    ids = [100, 99, *range(61)]
    titles = [None if item == 5 else f"Film {item}" for item in ids]
    frame = pd.DataFrame({"item": ids, "title": titles, "tags": [f"t{item % 8}" for item in ids]})
    frame.to_csv(tmp_path / "items.csv", index=False)
    command("export", path, "--catalogue", tmp_path / "items.csv", "-o", tmp_path / "grown")
    model = lorank.load(path)
    model.add_items(frame)
    assert model.item_factors[60:].any(axis=1).all()
    assert model._fitted.image().tobytes() == (tmp_path / "grown").read_bytes()


def test_stop_words_go_both_ways(path, tmp_path):
    documents = (SAMPLE / "documents.txt").read_text().splitlines()
    plsa = lorank.PLSA(4, stop_words=["dough"]).fit(documents)
    plsa.save(path)
    command("topics", SAMPLE / "documents.txt", "--warm-start", path, "-o", tmp_path / "warm")
    warm = lorank.load(tmp_path / "warm")
    assert (warm.term_ids, warm.stop_words) == (plsa.term_ids, ["dough"])
    assert (
        plsa.fit(documents, start=plsa)._fitted.image().tobytes() == warm._fitted.image().tobytes()
    )


def test_the_commands_ids_and_labels_survive_python(from_command, tmp_path):
    model = lorank.load(from_command)
    assert model.item_labels[model.find_item("0007")] == "Film 7"
    assert set(model.user_ids) == {f"u{user}" for user in range(120)}
    model.save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == from_command.read_bytes()

    history = np.isin(model.item_ids, ["0001", "0005"])
    model.partial_fit_users([120], history, ids=["newcomer"])
    model.save(tmp_path / "grown")
    listed = command("recommend", tmp_path / "grown", "--user", "newcomer")["items"]
    assert [item["label"] for item in listed] == [
        model.item_labels[item] for item in model.recommend(120, history)[0]
    ]


def test_the_command_matches_a_start_whose_ids_are_spelt_another_way(bpr, path, tmp_path):
    bpr.user_ids = [f"zoe\u0308{user}" for user in range(120)]
    bpr.item_ids = [f"{item} " for item in range(60)]
    bpr.save(path)
    (today := tmp_path / "today.csv").write_text("user,item\nzo\u00eb1,2\n", encoding="utf-8")
    added = command("train", today, "--warm-start", path, "--add", "-o", tmp_path / "new")
    assert (added["users"], added["items"]) == (120, 60)


def test_topic_models_go_both_ways(plsa, tmp_path):
    text, path = tmp_path / "text.txt", tmp_path / "topics"
    text.write_text("apple pear plum apple\npear plum apple\nsteel iron zinc\nzinc iron iron\n" * 5)
    topics = command("topics", text, "--topics", "2", "-n", "3", "-o", path)["topics"]
    loaded = lorank.load(path)
    for shown, topic in zip(topics, loaded.topics(3, text.read_text().splitlines()), strict=True):
        assert (shown["topic"] - 1, shown["words"]) == (topic.number, topic.words)
        assert shown["documents"] == [loaded.document_ids[row] for row in topic.documents]
        figures = [shown["size"], shown["coherence"], *shown["probabilities"]]
        assert_allclose(figures, [topic.size, topic.coherence, *topic.probabilities], rtol=1e-5)

    plsa.term_ids = [f"w{term}" for term in range(80)]
    plsa.save(path)
    nearest = command("similar", path, "w1", "-n", "3")["similar"]
    assert {plsa.term_ids.index(term["id"]) % 4 for term in nearest} == {1}


def test_the_command_serves_known_scores(tmp_path):
    def listed(factors, verb, *options):
        lorank.BPR.from_factors([[1] * len(factors[0])], factors).save(tmp_path / "model")
        (rows,) = command(verb, tmp_path / "model", *options).values()
        return [(int(row["id"]), round(row["score"], 5)) for row in rows]

    falling, user = [[5], [4], [3], [2], [1]], ("--user", "0")
    assert listed(falling, "recommend", *user, "--exclude", "0,4", "-n", "2") == [(1, 4), (2, 3)]
    assert listed([[1], [2], [2]], "recommend", *user) == [(1, 2), (2, 2), (0, 1)]
    assert listed([[3, 4], [6, 8], [0, 0]], "similar", "0") == [(1, 1), (2, 0)]


def exported_by_command(model, folder):
    model.save(folder / "whole")
    command("export", folder / "whole", "--items-only", "-o", folder / "device")
    return lorank.load(folder / "device")


def test_the_commands_export_does_not_take_a_popularity_of_one_for_one_user(tmp_path):
    model = lorank.BPR.from_factors(None, np.eye(3), popularity=np.array([2, 8, 4]) / 8)
    assert exported_by_command(model, tmp_path).recommend_ids(history=[]) == ["1", "2", "0"]


def test_the_commands_export_leaves_out_an_item_folded_in_from_one_user(bpr, tmp_path):
    bpr.partial_fit_items([60, 61], np.array([np.arange(120) == 1, np.arange(120) % 40 == 1]))
    device = exported_by_command(bpr, tmp_path)
    assert device.item_factors[60:].any(axis=1).tolist() == [False, True]


def test_the_command_lists_new_items_as_like_each_other(bpr, path):
    tags = np.eye(4)[np.arange(60) % 4]
    bpr.partial_fit_items([60, 61], neighbours=lorank.item_graph(tags, 15, newcomers=tags[[1, 1]]))
    bpr.save(path)
    assert "61" in [item["id"] for item in command("similar", path, "60", "-n", "2")["similar"]]


def test_the_command_matches_text_to_ids_and_not_to_labels(tmp_path):
    plsa = lorank.PLSA(2).fit(["apple pear plum apple", "steel iron zinc iron"] * 5)
    expected = plsa.transform(["apple pear"])[0]
    plsa.term_labels = [f"Term {term}" for term in range(len(plsa.term_ids))]
    plsa.save(tmp_path / "topics")
    (tmp_path / "new.txt").write_text("apple pear\n")
    (document,) = command("infer", tmp_path / "topics", tmp_path / "new.txt")["documents"]
    assert_allclose(document["mixture"], expected, atol=1e-4)
