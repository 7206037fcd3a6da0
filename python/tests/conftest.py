import numpy as np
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
