import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import lorank


@pytest.fixture(scope="session")
def likes():
    """120 users x 60 items. User u and item i share a taste when u % 4 == i % 4."""
    same_taste = np.arange(120)[:, None] % 4 == np.arange(60) % 4
    chance = np.where(same_taste, 0.6, 0.01)
    return sparse.csr_matrix(np.random.default_rng(1).random(chance.shape) < chance, dtype="f")


@pytest.fixture(scope="session")
def counts():
    """160 documents x 80 terms. Document d draws 60 tokens from the terms t % 4 == d % 4."""
    topics = np.arange(160)[:, None] % 4 == np.arange(80) % 4
    return sparse.csr_matrix(np.random.default_rng(2).multinomial(60, topics / 20))


@pytest.fixture(scope="session")
def shop():
    """Sixty days of a shop, in which users and items come and go. No two events have one time.

    Each user has two of twelve tastes, and often goes on from an item to the next of its taste.
    """
    random = np.random.default_rng(3)
    user_count, item_count, taste_count, event_count = 1500, 480, 12, 45_000
    tastes = random.integers(taste_count, size=(user_count, 2))
    joins, arrivals = random.uniform(-30, 60, user_count), random.uniform(-40, 60, item_count)
    appeal = random.lognormal(0, 1, item_count)
    rows, latest = [], {}
    for day in range(60):
        ages = day - arrivals
        demand = (appeal * np.where(ages >= 0, 0.5 ** (abs(ages) / 25), 0)).reshape(-1, taste_count)
        shares = np.cumsum(demand / demand.sum(axis=0), axis=0)
        present = np.flatnonzero((joins <= day) & (day < joins + 45))
        for step, user in enumerate(random.choice(present, event_count // 60)):
            item = latest.get(user, item_count) + taste_count
            if item >= item_count or ages[item] < 0 or random.random() < 0.7:
                taste = tastes[user, random.integers(2)]
                item = taste + taste_count * np.searchsorted(shares[:, taste], random.random())
            latest[user] = item
            rows.append((f"u{user}", item, 1_700_006_400 + 86400 * day + 100 * step, day))
    return pd.DataFrame(rows, columns=["user", "item", "time", "day"])


@pytest.fixture
def bpr(likes):
    return lorank.BPR(8).fit(likes)


@pytest.fixture
def plain(likes):
    """Its scores are the dot products alone."""
    return lorank.BPR(8, mix=False).fit(likes)


@pytest.fixture
def plsa(counts):
    return lorank.PLSA(4).fit(counts)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.lrk"
