"""The oracles and the Lai-Robbins constants."""

import itertools
import math

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from bandit_baselines import make
from bandit_envs import evaluate, reference
from bandit_envs.theory import lai_robbins_constant, markov_lai_robbins_constant
from bandit_envs.theory.lai_robbins import kl_divergence
from bandit_envs.theory.markov_chains import stationary_laws
from helpers import ADS, BERNOULLI, GAUSSIAN, MARKOV, SEARCH, THREE_STATES, assert_mean, chances

MEANS = np.arange(1, 10) / 10


def oracle(env_id, **keywords):
    return reference(gym.make(env_id, horizon=1, **keywords)).value


@pytest.mark.parametrize(
    ("env_id", "keywords", "value"),
    [
        (BERNOULLI, {}, 900),
        (BERNOULLI, {"n_plays": 3}, 2400),
        (GAUSSIAN, {}, 900),
        (GAUSSIAN, {"prior": [0, 1], "n_arms": 10, "n_plays": 2}, 2540.109775),
        (MARKOV, {}, 900),
        (SEARCH, {}, 1638.8896),
        (ADS, {}, 465.496015),
        (ADS, {"values": [3, 1, 2], "means": [0.2, 1, 0.4], "slot_factors": [0.9, 0.5]}, 1300),
    ],
)
def test_reference_values(env_id, keywords, value):
    best = reference(gym.make(env_id, **keywords))
    assert (best.value, best.kind) == (pytest.approx(value, abs=1e-6), "oracle")


def test_reference_constants():
    chains = [[[1 - 0.2 * m, 0.2 * m], [0.2 - 0.2 * m, 0.8 + 0.2 * m]] for m in MEANS]
    for n_plays, independent, markov in (1, 7.5165155, 65.4764641), (3, 11.1564457, 100.3186217):
        assert lai_robbins_constant(MEANS, n_plays) == pytest.approx(independent, abs=1e-6)
        assert markov_lai_robbins_constant(chains, [0, 1], n_plays) == pytest.approx(
            markov, abs=1e-6
        )
        assert gym.make(MARKOV, n_plays=n_plays).problem.regret_constant() == pytest.approx(markov)
    assert gym.make(MARKOV, P=THREE_STATES).problem.regret_constant() is None


def test_constants_at_the_edges():
    assert lai_robbins_constant([0, 1, 3], sigma=2) == pytest.approx(8 / 3 + 8 / 2)
    assert lai_robbins_constant([0, 0.5, 0.5]) == pytest.approx(0.5 / math.log(2))
    assert lai_robbins_constant([0.3, 1]) == lai_robbins_constant([0.4, 0.4]) == 0
    assert lai_robbins_constant(MEANS, n_plays=9) == 0
    assert lai_robbins_constant([0.5, 0.5 + 2**-24]) == pytest.approx(2**23, rel=1e-6)
    assert lai_robbins_constant([0, 0.1 + 0.2 - 0.3, -1], sigma=1) == pytest.approx(2)
    slow, quick, worse = [[0.9, 0.1], [0.1, 0.9]], [[0.5, 0.5]] * 2, [[0.9, 0.1], [0.5, 0.5]]
    assert (
        len(
            {
                markov_lai_robbins_constant(P, [0, 1])
                for P in ([slow, quick, worse], [quick, slow, worse])
            }
        )
        == 1
    )
    memoryless = [[[1 - mean, mean]] * 2 for mean in MEANS]
    assert markov_lai_robbins_constant(memoryless, [0, 1], 2) == pytest.approx(
        lai_robbins_constant(MEANS, 2)
    )


@given(chances, chances)
def test_kl_has_0_ln_0_as_0_and_is_infinite_at_the_ends(x, y):
    expected = special.rel_entr(x, y) + special.rel_entr(1 - x, 1 - y)
    assert kl_divergence(np.array(x), np.array(y)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("n_arms", "n_plays"), [(2, 1), (2, 2), (9, 4), (1000, 1), (10**6, 1), (10**5, 5000)]
)
@pytest.mark.parametrize("a", [1e-3, 0.3, 1, 7, 1e6])
def test_beta_priors_against_the_closed_form_for_b_1(n_arms, n_plays, a):
    # Such a draw is U**(1/a), and the k-th smallest uniform is Beta(k, N + 1 - k).
    ranks = np.arange(n_arms, n_arms - n_plays, -1)
    expected = np.cumprod(ranks / (ranks + 1 / a)).sum()
    assert oracle(BERNOULLI, prior=[a, 1], n_arms=n_arms, n_plays=n_plays) == pytest.approx(
        expected, rel=1e-8
    )
    if n_arms <= 1000:
        ads = oracle(ADS, prior=[a, 1], values=[2.0] * n_arms, slot_factors=[0.5] * n_plays)
        assert ads == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize("prior", list(itertools.product([1e-3, 0.4, 30, 1e9], repeat=2)))
def test_extreme_priors_when_every_arm_is_played(prior):
    mean = prior[0] / sum(prior)
    assert oracle(BERNOULLI, prior=prior, n_plays=9) == pytest.approx(9 * mean, rel=1e-7, abs=0)
    ads = oracle(ADS, prior=prior, values=[1, 20, 0.3], slot_factors=[1, 1, 1])
    assert ads == pytest.approx(21.3 * mean, rel=1e-7, abs=0)


@pytest.mark.parametrize("prior", [(2, 8), (0.7, 0.9), (2, 0.2), (3000, 7000)])
def test_many_different_ads_against_simulation(prior):
    generator = np.random.default_rng(0)
    values = 0.05 + generator.random(60)
    best = np.sort(values * generator.beta(*prior, (100_000, 60)))[:, -3:] @ [0.3, 0.6, 1]
    assert_mean(best, oracle(ADS, prior=prior, values=values))


def test_gaussian_priors_against_closed_forms():
    for n_arms, largest in (2, 1), (3, 1.5):
        assert oracle(GAUSSIAN, prior=[-4, 3], n_arms=n_arms) == pytest.approx(
            -4 + 3 * largest / math.sqrt(math.pi), rel=1e-9
        )
    assert oracle(GAUSSIAN, prior=[2, 3], n_plays=9) == 18
    upper_half = oracle(GAUSSIAN, prior=[0, 1], n_arms=10**5, n_plays=50_000)
    assert upper_half == pytest.approx(10**5 * stats.norm.pdf(0), rel=1e-4)


@given(st.integers(1, 3), st.integers(2, 7), st.data())
def test_the_best_list_is_that_of_every_set(kinds, n_arms, data):
    row = st.lists(chances, min_size=n_arms, max_size=n_arms)
    relevance = np.array(data.draw(st.lists(row, min_size=kinds, max_size=kinds)))
    shares, length = (
        np.random.default_rng(0).dirichlet(np.ones(kinds)),
        data.draw(st.integers(1, n_arms)),
    )
    rates = (
        1 - shares @ (1 - relevance[:, list(documents)]).prod(axis=1)
        for documents in itertools.combinations(range(n_arms), length)
    )
    assert oracle(SEARCH, user_shares=shares, relevance=relevance, n_plays=length) == pytest.approx(
        max(rates)
    )


def test_adding_the_most_useful_document_is_not_always_best():
    relevance = [[0.6, 1, 0], [0.6, 0, 1]]
    assert oracle(SEARCH, user_shares=[0.5, 0.5], relevance=relevance, n_plays=2) == 1  # not 0.8


def test_too_many_lists_give_a_bound_and_no_regret():
    relevance = np.linspace(0.001, 0.04, 400)
    env = gym.make(SEARCH, user_shares=[1], relevance=[relevance], horizon=10)
    greedy = 1 - (1 - relevance[-3:]).prod()
    assert (reference(env).value, reference(env).kind) == (
        pytest.approx(10 * greedy / (1 - 1 / math.e)),
        "upper bound",
    )
    assert evaluate(make("ucb", env), env, 2).regret is None


@pytest.mark.parametrize(
    ("env_id", "prior"), [(BERNOULLI, [0.4, 0.7]), (GAUSSIAN, [-1, 3]), (ADS, [0.4, 0.7])]
)
def test_episodes_draw_from_the_prior_that_the_reference_assumes(env_id, prior):
    env = gym.make(env_id, prior=prior, horizon=1, n_plays=3)
    result = evaluate(make("random", env), env, 100_000)
    assert_mean(result.returns + result.regret, reference(env).value)


def test_stationary_laws_even_of_chains_that_barely_mix():
    chains = np.array(THREE_STATES)
    assert stationary_laws(chains) == pytest.approx(np.linalg.matrix_power(chains, 500)[:, 0])
    assert stationary_laws(np.array([[[1, 1e-30], [3e-30, 1]]]))[0] == pytest.approx([0.75, 0.25])
