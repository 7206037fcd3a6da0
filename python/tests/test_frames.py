"""Frames as people have them: their columns, ids, times and types of event."""

import io
import pickle
from datetime import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import lorank

LARGE = 2**53 + 1
COMPOSED, DECOMPOSED = "caf\u00e9", "cafe\u0301"
DAYS = pd.Series(pd.to_datetime(["2023-11-01", "2023-12-31", "2024-01-01", "2024-01-31"]))
SECONDS = (DAYS - datetime(1970, 1, 1)).dt.total_seconds().astype(int)


def csv(*lines, **settings):
    return pd.read_csv(io.StringIO("\n".join(lines)), **settings)


def pairs(events):
    entries = events.matrix.todok().items()
    return {(events.user_ids[row], events.item_ids[column]): n for (row, column), n in entries}


@pytest.mark.parametrize(
    "users",
    [
        pa.array([LARGE, None, LARGE - 1]),
        pa.chunked_array([[LARGE, None], [LARGE - 1]]),
        pa.chunked_array([pa.array([LARGE, None, LARGE - 1]).dictionary_encode()]),
        pa.chunked_array([pa.array([str(LARGE), None, str(LARGE - 1)]).dictionary_encode()]),
        pd.Series([LARGE, None, LARGE - 1], dtype="Int64"),
        pd.Series([LARGE, None, LARGE - 1], dtype="int64[pyarrow]"),
        pd.Series(pd.Categorical.from_codes([0, -1, 1], [LARGE, LARGE - 1])),
        np.ma.array([LARGE, LARGE, LARGE - 1], mask=[0, 1, 0]),
        [LARGE, np.nan, LARGE - 1],
    ],
    ids=lambda users: type(users).__name__,
)
def test_a_gap_among_ids_changes_no_other(users):
    frame = {"user": users, "item": ["a", "b", "c"]}
    events = lorank.Events(pa.table(frame) if isinstance(users, pa.ChunkedArray) else frame)
    assert pairs(events) == {(str(LARGE), "a"): 1, (str(LARGE - 1), "c"): 1}
    assert events.left_out_count == 1


def test_ids_that_look_the_same_are_one_and_are_found_in_any_spelling():
    items = [COMPOSED, DECOMPOSED, f" {COMPOSED}\u00a0", "tea", " "]
    events = lorank.Events(user=["ann", "ann ", "bob", "bob", "bob"], item=items)
    assert pairs(events) == {("ann", COMPOSED): 2, ("bob", COMPOSED): 1, ("bob", "tea"): 1}
    assert events.left_out_count == 1
    model = lorank.BPR(2).fit(events)
    assert model.find_item(DECOMPOSED) == model.find_item(COMPOSED) == 0
    assert model.recommend_ids(" ann") == ["tea"]


def test_a_model_whose_ids_are_spelled_otherwise_still_matches(likes):
    train, test = lorank.split(likes)
    model = lorank.BPR(8).fit(train)
    model.user_ids = [f" {user}" for user in range(120)]
    model.item_ids = [f"{DECOMPOSED} {item}" for item in range(60)]
    assert model.find_item(f"{DECOMPOSED} 7") == 7
    events, later = (
        lorank.Events(user=np.array(model.user_ids)[users], item=np.array(model.item_ids)[items])
        for users, items in (train.nonzero(), test.nonzero())
    )
    assert lorank.evaluate(model, events, later).ndcg > 0.5
    warm = lorank.BPR(8, iterations=1, step_size=1e-6).fit(events, start=model)
    assert len(warm.item_ids) == 60
    moved = warm.item_factors[warm.find_item(f"{DECOMPOSED} 7")]
    assert moved == pytest.approx(model.item_factors[7], abs=0.01)


@pytest.mark.parametrize(
    "times",
    [
        SECONDS.astype(str),
        SECONDS.astype(object),
        SECONDS.astype("Int64"),
        1000 * SECONDS,
        10**9 * SECONDS,
        pa.array(DAYS.dt.date),
        pa.array(DAYS.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")),
        list(DAYS.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")),
        DAYS.dt.strftime("%Y%m%d").astype(int),
        DAYS.dt.strftime("%Y%m%d").astype(float),
        DAYS.dt.strftime("%Y%m%d%H%M%S").astype(int),
        DAYS.dt.strftime("%Y-%m-%d %H:%M:%S UTC"),
        (DAYS - pd.Timedelta(hours=7)).dt.strftime("%Y-%m-%d %H:%M:%S -0700"),
        DAYS.dt.strftime("%Y/%m/%d"),
        DAYS.dt.strftime("%d.%m.%Y"),
        DAYS.dt.strftime("%m/%d/%Y"),
    ],
    ids=lambda times: str(times[0]),
)
def test_a_time_means_the_same_in_any_spelling(times):
    frame = {"user": list("abcd"), "item": list("wxyz")}
    events = lorank.Events(frame, time=times, half_life=30)
    assert pairs(events) == pairs(lorank.Events(frame, time=SECONDS, half_life=30))
    assert "from 2023-11-01 to 2024-01-31" in repr(pickle.loads(pickle.dumps(events)))


def test_ambiguous_times_need_a_format():
    frame = csv("user,item,date", "a,tea,03.09.2024", "b,tea,06.02.2024", ",tea,")
    with pytest.raises(ValueError, match=r"'date' cannot be read.*03.09.2024.*time=False"):
        lorank.Events(frame)
    with pytest.raises(ValueError, match="time_format"):
        lorank.Events(frame, half_life=30)
    assert "times" not in lorank.Events(frame, time=False).reading
    assert "from 2024-02-06 to 2024-09-03" in lorank.Events(frame, time_format="%d.%m.%Y").reading


def test_numbers_of_no_known_unit_give_only_an_order():
    frame = {"user": list("aaaa"), "item": list("wxyz"), "time": [3, 200_000, 2, 1]}
    assert pairs(lorank.split(lorank.Events(frame), last=0.25)[1]) == {("a", "x"): 1}
    with pytest.raises(ValueError, match='time_format="%s"'):
        lorank.Events(frame, half_life=1)
    assert "1970-01-03" in lorank.Events(frame, half_life=1, time_format="%s").reading


@pytest.mark.parametrize(
    ("header", "reading"),
    [
        ("userId,movieId,rating,timestamp", "'userId' by 'movieId' with ratings in 'rating' with"),
        ("StockCode,InvoiceNo,Quantity,Customer ID", "'Customer ID' by 'StockCode' with values"),
        ("movie_title,order_id,movie_id,price", "'order_id' by 'movie_id'"),
        ("user_id,user,item_id,item", "'user' by 'item'"),
        ("price,Kunde,Artikel,date", "'Kunde' by 'Artikel' with times in 'date'"),
    ],
)
def test_columns_are_found_by_their_names(header, reading):
    assert lorank.Events(csv(header, "1,2,3,4", "1,2,3,4")).reading.startswith(reading)


@pytest.mark.parametrize(
    ("lines", "cause", "cure", "shape"),
    [
        (["user,artist_id,track_id", "1,2,3"], "item= must choose", {"item": "track_id"}, (1, 1)),
        (["line_id,order_id,pie_id", "1,1,a", "2,1,b"], "pass item=", {"item": "pie_id"}, (1, 2)),
        (["id,user,price", "1,a,3", "2,a,3"], "'id' never repeats", {"item": "id"}, (1, 2)),
        (["user,size", "a,1.5", "a,2"], "'size' has fractions", {"item": "size"}, (1, 2)),
        (["user,isbn,rating", "a,x,0", "b,x,0", "c,x,9"], "have 0", {"value": False}, (3, 1)),
        (["session,user,item", "1,,a", "2,,a", "3,u,b"], "most rows", {"user": "session"}, (3, 2)),
    ],
)
def test_a_frame_that_could_be_misread_asks(lines, cause, cure, shape):
    with pytest.raises(ValueError, match=cause):
        lorank.Events(csv(*lines))
    assert lorank.Events(csv(*lines), **cure).matrix.shape == shape


def test_types_of_event_have_values_and_are_never_ignored_in_silence():
    frame = csv(
        "event_type,product_id,user_id,price",
        *["view,tent,u1,9", "buy,tent,u1,9", "dislike,stove,u1,5", "view,stove,u2,5"],
        *["buy,tarp,u2,2", ",tarp,,2"],
    )
    with pytest.raises(ValueError, match=r"'buy', 'dislike', 'view'.*values="):
        lorank.Events(frame)
    with pytest.warns(UserWarning, match="'event_type' has types"):
        lorank.Events(frame, value="price")
    assert pairs(lorank.Events(frame, value=False))["u1", "stove"] == 1
    for value in None, "event_type":
        events = lorank.Events(frame, value=value, values={"view": 1, "buy": 4, "dislike": 0})
        assert pairs(events) == {("u1", "tent"): 5, ("u2", "stove"): 1, ("u2", "tarp"): 4}
    assert lorank.BPR(2).fit(events).recommend_ids("u1") == ["tarp"]


def test_types_of_event_are_known_by_their_cells_too():
    frame = csv("51,901,pv", "51,902,buy", "62,901,pv", header=None)
    with pytest.raises(ValueError, match="values="):
        lorank.Events(frame, 0, 1)
    events = lorank.Events(frame, values={"pv": 1, "buy": 3})
    assert pairs(events) == {("51", "901"): 1, ("51", "902"): 3, ("62", "901"): 1}


def test_counts_add_up_under_a_threshold():
    frame = csv("user,item,plays", "a,song,5", "a,song,1", "a,song,7")
    assert pairs(lorank.Events(frame, min_value=4)) == {("a", "song"): 12}


def test_a_grid_has_a_column_for_each_item():
    lines = "user,oboe,harp,stars,drum", "11,1,0,0,1", "25,0,1,1,", "38,1,1,1,0", "47,0,0,1,1"
    frame = csv(*lines)
    for refused in lorank.Events, lorank.BPR().fit:
        with pytest.raises((TypeError, ValueError), match="from_grid"):
            refused(frame)
    events = lorank.Events.from_grid(frame)
    assert (events.matrix.shape, events.matrix.nnz) == ((4, 4), 9)
    assert pairs(lorank.Events.from_grid(frame.set_index("user"))) == pairs(events)
    foreign = frame.rename(columns={"user": "Kunde"})
    with pytest.raises(ValueError, match="user='Kunde'"):
        lorank.Events.from_grid(foreign)
    assert pairs(lorank.Events.from_grid(foreign, "Kunde")) == pairs(events)


def test_of_a_users_ratings_of_an_item_the_latest_counts():
    lines = (
        "a,tent,1,2024-01-01",
        "a,tent,5,2020-01-01",
        "b,stove,2,2020-01-01",
        "b,stove,4,2024-01-01",
    )
    frame = csv("user,item,rating,date", *lines)
    assert pairs(lorank.Events(frame)) == {("a", "tent"): 1, ("b", "stove"): 4}
    assert pairs(lorank.Events(frame, min_value=4)) == {("b", "stove"): 4}
    assert pairs(lorank.Events(frame, time=False)) == {("a", "tent"): 5, ("b", "stove"): 4}


def test_a_rating_of_zero_takes_back_an_earlier_one():
    frame = csv("user,item,rating,time", "ann,tea,5,1", "ann,tea,0,2", "ann,jam,4,3")
    assert pairs(lorank.Events(frame)) == {("ann", "jam"): 4}
