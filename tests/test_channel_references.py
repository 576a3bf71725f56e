"""The bounds and the exact optimum."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize_scalar

from bandit_envs import reference
from bandit_envs.theory import ChannelModel, channel_bound, channel_long_run_bound, channel_optimum
from helpers import brute_force_optimum, chances, channels, law, small_instances

NEGATIVE = {"p01": 0.95, "p11": 0.05, "initial_belief": [0.95, 0.9, 0.9, 0.9], "horizon": 4}
CHANGE = {"p01": 0.1, "p11": 0.6, "n_arms": 4, "horizon": 10, "known_model": False}
CHANGE["changes"] = [{"slot": 5, "p01": 0.4, "p11": 0.9}]


def split(keywords):
    objective = {name: keywords[name] for name in ("n_plays", "horizon", "discount")}
    model = {name: value for name, value in keywords.items() if name not in objective}
    return ChannelModel(**model), objective


@pytest.mark.parametrize(
    ("keywords", "value", "tolerance", "kind"),
    [
        ({}, 705.6379510215, 1e-7, "upper bound"),
        ({"known_model": False}, 705.6379510215, 1e-7, "upper bound"),
        ({"n_plays": 2}, 1301.374, 5e-4, "upper bound"),
        ({"n_plays": 3}, 1851.746, 5e-4, "upper bound"),
        ({"initial_belief": 1, "horizon": 20}, 19.27045877974, 1e-8, "upper bound"),
        (NEGATIVE, 2.4495593325, 1e-9, "optimum"),
        (CHANGE, 4.93766934215, 1e-9, "upper bound"),
    ],
)
def test_reference_values(keywords, value, tolerance, kind):
    best = reference(channels(**keywords))
    assert (best.value, best.kind) == (pytest.approx(value, abs=tolerance), kind)


def test_long_run_reference_values():
    average = [channel_long_run_bound(ChannelModel(), n_plays) for n_plays in (1, 2, 3)]
    assert average == pytest.approx([0.7057639598892, 1.30155943661, 1.851934192873], abs=1e-9)
    talk = ChannelModel(
        [0.2, 0.5, 0.8, 0.1, 0.6, 0.2, 0.3, 0.8], [0.4, 0.1, 0.3, 0.6, 0.2, 0.8, 0.7, 0.6]
    )
    expected = [3.437648174523, 6.659112836812, 9.56291550783, 12.05342233325]
    expected += [13.96285616398, 15.41344056588, 16.50872641964, 17.1785714287]
    discounted = [channel_long_run_bound(talk, n_plays, 0.8) for n_plays in range(1, 9)]
    assert discounted == pytest.approx(expected, abs=1e-8)


@given(small_instances(most_arms=4, longest=4))
def test_the_optimum_is_that_of_a_recursion_over_beliefs_and_within_the_bound(keywords):
    model, objective = split(keywords)
    optimum = channel_optimum(model, **objective)
    assert optimum == pytest.approx(brute_force_optimum(keywords), abs=1e-10)
    assert optimum <= channel_bound(model, **objective) + 1e-10


def value_alone(keywords, arm, price):
    """The best time of the next sensing, searched in full for every slot."""
    horizon, discount = keywords["horizon"], keywords["discount"]
    laws = [[column[arm] for column in law(keywords, t)] for t in range(horizon)]
    after = np.zeros((horizon + 1, 2))

    def from_slot(start, belief):
        best = 0.0
        for t in range(start, horizon):
            now = discount**t * (keywords["bandwidth"][arm] * belief - price)
            best = max(best, now + belief * after[t + 1, 1] + (1 - belief) * after[t + 1, 0])
            belief = laws[t][0] + (laws[t][1] - laws[t][0]) * belief
        return best

    for t in range(horizon - 1, 0, -1):
        after[t] = [from_slot(t, chance) for chance in laws[t - 1]]
    return from_slot(0, keywords["initial_belief"][arm])


@settings(max_examples=40)
@given(small_instances(most_arms=4, longest=30))
def test_the_bound_is_the_least_over_prices_of_a_full_search(keywords):
    model, objective = split(keywords)
    budget = keywords["n_plays"] * sum(
        keywords["discount"] ** t for t in range(keywords["horizon"])
    )

    def bound_at(price):
        return price * budget + sum(
            value_alone(keywords, arm, price) for arm in range(model.n_arms)
        )

    search = minimize_scalar(bound_at, bounds=(-1, 4), options={"xatol": 1e-10})
    assert channel_bound(model, **objective) == pytest.approx(search.fun, rel=1e-7, abs=1e-7)


@given(st.lists(st.tuples(chances, chances, chances, chances), min_size=1, max_size=5), st.data())
def test_the_long_run_bound_is_the_limit_of_the_finite_one(rows, data):
    p01, p11, belief, share = np.array(rows).T
    model = ChannelModel(p01, p11, initial_belief=belief, bandwidth=0.5 + share)
    n_plays = data.draw(st.integers(1, len(rows)))
    finite = channel_bound(model, n_plays, 300, 0.9)
    assert channel_long_run_bound(model, n_plays, 0.9) == pytest.approx(finite, abs=1e-8)
    growth = (
        channel_bound(model, n_plays, 20_000) - channel_bound(model, n_plays, 10_000)
    ) / 10_000
    assert channel_long_run_bound(model, n_plays) == pytest.approx(growth, abs=1e-3)


def test_slow_channels_over_a_long_horizon():
    model = ChannelModel([0.001, 0.002, 0.004], [0.999, 0.997, 0.995])
    per_slot = channel_bound(model, 1, 50_000) / 50_000
    assert per_slot == pytest.approx(channel_long_run_bound(model, 1), rel=1e-4)


@pytest.mark.parametrize("scale", [1e-15, 1e15])
def test_the_bound_follows_the_bandwidths_scale(scale):
    assert reference(channels(bandwidth=scale)).value == pytest.approx(
        705.6379510215 * scale, rel=1e-9, abs=0
    )


@pytest.mark.parametrize(("n_arms", "n_plays", "longest"), [(2, 1, 1118), (3, 2, 645), (4, 1, 19)])
def test_the_reference_is_exact_up_to_the_size_limit(n_arms, n_plays, longest):
    inside, outside = (
        reference(channels(n_arms=n_arms, n_plays=n_plays, horizon=horizon))
        for horizon in (longest, longest + 1)
    )
    assert (inside.kind, outside.kind) == ("optimum", "upper bound")
    assert inside.value < outside.value


def test_what_cannot_be_solved_is_refused():
    with pytest.raises(ValueError, match=r"too large.*10,000,000"):
        channel_optimum(ChannelModel(), 1, 1000)
    with pytest.raises(ValueError, match="without changes"):
        channel_long_run_bound(ChannelModel(changes=[{"slot": 1, "p01": 0.5}]), 1)
    with pytest.raises(ValueError, match="limit"):
        channel_long_run_bound(ChannelModel(1e-9, 1 - 1e-9), 1)
