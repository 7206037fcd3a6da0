"""A table that describes items by id: their labels, and what makes them alike."""

import json
import random
from pathlib import Path

import pytest
from conftest import SAMPLE, rows_of

HOBBY = {item: tags.split("|")[0] for item, _, tags in rows_of(SAMPLE / "items.csv")}
WORDS = {"camping": "Outdoors", "baking": "Kitchen", "gardening": "Plants", "cycling": "Wheels"}
NEW = {"yurt": "camping", "a-" + "very-" * 10 + "long-id": "baking"}
ITEMS = HOBBY | NEW
CELLS = {
    "tags": lambda hobby, draw: f"{hobby}|on sale",
    "description": lambda hobby, draw: f"Good for {hobby} since 19{draw.randrange(10, 99)}",
    "price": lambda hobby, draw: 30 ** sorted(WORDS).index(hobby) * draw.uniform(1, 1.2),
    "price,mass": lambda hobby, draw: ",".join(
        str(30 ** sorted(WORDS).index(hobby) * draw.uniform(1, 1.2)) for _ in range(2)
    ),
    "x,y,z,w": lambda hobby, draw: ",".join(
        f"{draw.gauss(hobby == one, 0.1):.4f}" for one in WORDS
    ),
}


@pytest.fixture
def catalogue(write):
    def write_catalogue(name, heading="tags", items=ITEMS, seed=None):
        draw = random.Random(1)
        lines = [
            f"{item},{WORDS[hobby]} {item},{CELLS[heading](hobby, draw)}\n"
            for item, hobby in items.items()
        ]
        if seed is not None:
            random.Random(seed).shuffle(lines)
        write(name, f"item,title,{heading}\n" + "".join(lines))

    return write_catalogue


def assert_placed(lorank, model):
    for item, hobby in NEW.items():
        nearest = lorank(f"similar {model} {item} -n 3")["similar"]
        assert {ITEMS[one["id"]] for one in nearest} == {hobby}
        liked = ",".join([one for one in HOBBY if HOBBY[one] == hobby][:3])
        [best] = lorank(f"recommend {model} -n 1 --items {liked} --only", ",".join(NEW))["items"]
        assert (best["id"], best["label"]) == (item, f"{WORDS[hobby]} {item}")


@pytest.mark.parametrize("heading", CELLS)
def test_a_fit_places_items_that_no_one_has(lorank, catalogue, heading):
    catalogue("table", heading)
    catalogue("shuffled", heading, seed=1)
    assert lorank("train timed.csv -k 8 --catalogue table -o model")["items"] == len(ITEMS)
    lorank("train timed.csv -k 8 --catalogue shuffled -o same")
    assert Path("model").read_bytes() == Path("same").read_bytes()
    lorank("export model --items-only --int8 -o small")
    lorank("train timed.csv --catalogue shuffled --warm-start model -o warm")
    for model in "model", "small", "warm":
        assert_placed(lorank, model)


@pytest.mark.parametrize("form", ["", "--items-only --int8"])
@pytest.mark.parametrize("heading", CELLS)
def test_an_export_adds_items(lorank, shop, catalogue, heading, form):
    catalogue("table", heading)
    catalogue("shuffled", heading, seed=1)
    lorank(f"export shop {form} -o old")
    lorank("export old --catalogue table -o new")
    lorank("export old --catalogue shuffled -o same")
    assert Path("new").read_bytes() == Path("same").read_bytes()
    assert_placed(lorank, "new")
    assert lorank("info new")["id"] == lorank("info old")["id"]
    line = "--items tent,flour -n 50 --exclude", ",".join(NEW)
    assert lorank.ids("new " + line[0], line[1]) == lorank.ids("old " + line[0], line[1])


def test_new_items_alone_are_placed_by_the_models_labels(lorank, catalogue, write):
    catalogue("table", items=HOBBY)
    lorank("train timed.csv -k 8 --labels table -o old")
    write("new", "item,title\n" + "".join(f"{i},{WORDS[hobby]} {i}\n" for i, hobby in NEW.items()))
    lorank("export old --catalogue new -o model")
    assert_placed(lorank, "model")
    write("new", "item,title\nyurt,Felt dwelling\n")
    assert "nothing in common" in lorank.fails(3, "export old --catalogue new -o model")


def test_json_has_arrays_of_tags(lorank, write):
    rows = [{"item": i, "title": f"{WORDS[h]} {i}", "tags": [h, "all"]} for i, h in ITEMS.items()]
    write("table", json.dumps(rows))
    lorank("train timed.csv -k 8 --catalogue table -o model")
    assert_placed(lorank, "model")


def test_cold_items_stay_when_events_are_added(lorank, catalogue, write):
    catalogue("table")
    write("today", "user,item,rating,time\nu1,tarp,5,2025-01-01\n")
    lorank("train timed.csv -k 8 --catalogue table -o model")
    for more in "", "--catalogue table":
        lorank(f"train today --warm-start model --add {more} -o new")
        assert_placed(lorank, "new")


def test_a_catalogue_does_not_bring_a_retired_item_back(lorank, shop, catalogue):
    catalogue("table")
    lorank("export shop --catalogue table --retire tent,yurt -o retired")
    lorank("export retired --catalogue table -o again")
    lorank("train timed.csv --catalogue table --warm-start again -o warm")
    for model in "retired", "again", "warm":
        listed = lorank.ids(model + " --items tarp -n 50")
        assert set(listed) == ITEMS.keys() - {"tarp", "tent", "yurt"}
