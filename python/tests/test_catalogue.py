"""A table of items, by id."""

import pickle

import numpy as np
import pandas as pd
import pytest

import lorank

ITEMS = np.arange(68)  # No one has the last eight.
KINDS = np.array(["tent", "whisk", "novel", "guitar"])[ITEMS % 4]
NOISE = np.random.default_rng(0).normal(0, 0.1, (68, 4))
FORMS = {
    "description": {"description": [f"A fine {kind}, model x{n}" for n, kind in enumerate(KINDS)]},
    "title": {"title": [f"{kind} {n}" for n, kind in enumerate(KINDS)]},
    "tags": {"title": "Thing", "tags": [f"{kind}|sale" for kind in KINDS]},
    "lists": {"genres": [[kind, "sale"] for kind in KINDS]},
    "codes": {"category_id": np.where(ITEMS == 0, np.nan, 1000 + ITEMS % 4)},
    "flags": {kind: kind == KINDS for kind in KINDS[:4]},
    "price": {"price": 30.0 ** (ITEMS % 4) + NOISE[:, 0]},
    "measures": {"price": 30.0 ** (ITEMS % 4), "mass": 30.0 ** (ITEMS % 4) * (2 + NOISE[:, 0])},
    "numbers": dict(zip("wxyz", (np.eye(4)[ITEMS % 4] - 0.25 + NOISE).T, strict=True)),
    "vectors": {"embedding": list(np.eye(4)[ITEMS % 4] - 0.25 + NOISE)},
}


def catalogue(form="description"):
    return pd.DataFrame({"item_id": ITEMS, **FORMS[form]})


@pytest.fixture(scope="module")
def events(likes):
    users, items = likes.nonzero()
    return lorank.Events(user=users, item=items)


def places_cold_items(model):
    lists = (model.recommend_ids(history=[n, n + 4], N=2, only=ITEMS[60:]) for n in range(4))
    return [sorted(items) for items in lists] == [[f"{60 + n}", f"{64 + n}"] for n in range(4)]


def image(model):
    return model._fitted.image().tobytes()


@pytest.mark.parametrize("form", FORMS)
def test_cold_items_are_placed_whatever_the_order_of_the_rows(events, form, path):
    frame = catalogue(form)
    shuffled = frame.sample(frac=1, random_state=0)
    model = lorank.BPR(8).fit(events, items=frame)
    assert places_cold_items(model)
    assert image(lorank.BPR(8).fit(events, items=shuffled)) == image(model)
    model.save(path, int8=True, items_only=True)
    assert places_cold_items(lorank.load(path))

    lorank.BPR(8).fit(events).save(path, int8=True, items_only=True)
    first, second = lorank.load(path), lorank.load(path)
    first.add_items(frame)
    second.add_items(shuffled)
    assert places_cold_items(first)
    assert image(first) == image(second)


def test_new_rows_are_enough_where_the_old_items_are_known(events, path):
    old, new = catalogue("tags")[:60], catalogue("tags")[60:]
    model = lorank.BPR(8).fit(events, items=old)
    model.save(path)
    model = pickle.loads(pickle.dumps(model))
    model.add_items(new)
    assert places_cold_items(model)
    with pytest.raises(ValueError, match="describes those too"):
        lorank.load(path).add_items(new)

    lorank.BPR(8).fit(events, items=catalogue()[:60]).save(path, items_only=True)
    labelled = lorank.load(path)
    labelled.add_items(catalogue()[60:])
    assert places_cold_items(labelled)
    assert labelled.item_labels == tuple(catalogue().description)


def test_a_catalogue_survives_a_warm_start(events):
    model = lorank.BPR(8).fit(events, items=catalogue()[:60])
    model.add_items(catalogue()[60:].iloc[::-1])
    today = lorank.Events(user=[0], item=[4])
    for warm in (
        lorank.BPR(8).fit(events, items=catalogue(), start=model),
        lorank.BPR(8).fit(today, start=model, add=True),
    ):
        assert places_cold_items(warm)
        assert warm.item_labels == tuple(catalogue().description)


def test_adding_changes_no_item_that_has_a_vector_and_brings_back_none(events):
    model = lorank.BPR(8).fit(events, items=catalogue()[:64])
    model.retire([1, 61])
    before = model.item_factors
    model.add_items(catalogue())
    assert np.array_equal(model.item_factors[:64], before)
    warm = lorank.BPR(8).fit(events, items=catalogue(), start=model)
    for each in model, warm:
        assert set(each.item_ids) - set(each.recommend_ids(history=[], N=99)) == {"1", "61"}


def test_an_item_that_a_fit_left_with_no_vector_is_placed(likes):
    users, items = likes.nonzero()
    events = lorank.Events(
        user=[*users, *[0] * 8], item=[*items, *ITEMS[60:]], time=[0] * len(users) + [1] * 8
    )
    model = lorank.BPR(8).fit(lorank.split(events, last="each")[0])
    model.add_items(catalogue())
    assert places_cold_items(model)


def test_the_ids_may_be_an_index_a_plain_id_or_repeated(events):
    frame = catalogue("lists")
    expected = image(lorank.BPR(8).fit(events, items=frame))
    for other in (
        frame.set_index("item_id"),
        frame.rename(columns={"item_id": "id"}),
        frame.explode("genres"),
        frame.astype({"item_id": str}).to_dict("list"),
    ):
        assert image(lorank.BPR(8).fit(events, items=other)) == expected


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (catalogue().drop(columns="item_id"), 'name them "item"'),
        (catalogue()[["item_id"]], "no labels, tags"),
        (catalogue().assign(item_id=ITEMS + 1000), "none of the events' items"),
        (catalogue().assign(item_id=np.where(ITEMS == 3, np.nan, ITEMS)), "row 3"),
        (catalogue("numbers").assign(item_id=ITEMS // 2), "two rows"),
    ],
)
def test_a_bad_catalogue_is_named(events, frame, cause):
    with pytest.raises(ValueError, match=cause):
        lorank.BPR(8).fit(events, items=frame)


def test_a_catalogue_needs_ids_to_match(bpr, likes):
    with pytest.raises(TypeError, match="Events"):
        bpr.fit(likes, items=catalogue())
    with pytest.raises(ValueError, match="item_ids"):
        bpr.add_items(catalogue())
