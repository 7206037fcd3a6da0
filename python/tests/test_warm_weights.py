"""A warm start must not choose its weights on events that its vectors have seen."""

import numpy as np

import lorank


def chains(user_count, seed):
    """Each item is followed by the next, which links can tell and taste cannot."""
    random = np.random.default_rng(seed)
    firsts = random.integers(0, 300, user_count)
    items = (firsts[:, None] + np.arange(6)) % 300
    users, steps = np.divmod(np.arange(items.size), 6)
    return lorank.Events(user=users, item=items.ravel(), time=steps)


def test_a_warm_start_keeps_the_weights():
    events = chains(400, 0)
    first = lorank.BPR(16).fit(events)
    warm = lorank.BPR(16, random_state=1).fit(events, start=first)
    assert warm.mix == first.mix != lorank.BPR(16, random_state=1).fit(events).mix
    assert np.corrcoef(warm.item_factors.ravel(), first.item_factors.ravel())[0, 1] > 0.5


def test_data_that_has_outgrown_the_weights_is_fitted_afresh():
    first, more = lorank.BPR(16).fit(chains(400, 0)), chains(1000, 0)
    assert lorank.BPR(16).fit(more, start=first).mix == lorank.BPR(16).fit(more).mix != first.mix
    assert lorank.BPR(16, iterations=2).fit(more, start=first).mix == first.mix


def test_a_fit_that_is_stopped_early_has_a_mix(shop):
    events = lorank.Events(shop[shop.day < 10])
    model = lorank.BPR(8).fit(events, callback=lambda epoch, *_: epoch == 2)
    assert any(weight for part, weight in model.mix.items() if not part.endswith("taste"))
