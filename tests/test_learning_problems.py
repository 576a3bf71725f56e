import gymnasium as gym
import numpy as np
import pytest
from scipy import stats

from bandit_baselines import available, make
from bandit_envs import evaluate, reference
from helpers import (
    ADS,
    BERNOULLI,
    GAUSSIAN,
    INSTANCES,
    LEARNING_IDS,
    MARKOV,
    SEARCH,
    THREE_STATES,
    Rule,
    assert_mean,
    regret_of,
    view,
)

LEARNING = [name for name, (env_id, _) in INSTANCES.items() if env_id in LEARNING_IDS]


def always(*arms):
    return Rule(
        lambda rows: np.tile(arms, (len(rows), 1)).squeeze(axis=1 if len(arms) == 1 else ())
    )


@pytest.mark.parametrize("instance", LEARNING)
def test_the_observation_is_that_of_the_history(instance):
    env_id, keywords = INSTANCES[instance]
    horizon, unit = 100, 128
    env = gym.make(env_id, **keywords | {"action": "arms", "horizon": horizon})
    env.action_space.seed(0)
    observation, info = env.reset(seed=0)
    n_arms, n_plays, model = (
        env.features.n_arms,
        env.problem.description.n_plays,
        env.problem.description.model,
    )
    values = view(env, observation).get("value", np.ones(n_arms)) * max(keywords.get("values", [1]))
    samples = [[] for _ in range(n_arms)]  # (weight, sample) for each one given
    shown, clicks = np.zeros((2, n_plays, n_arms))
    for t in range(horizon):
        action = env.action_space.sample()
        observation, reward, terminated, truncated, info = env.step(action)
        seen, arms = view(env, observation), np.atleast_1d(action)
        assert (terminated, truncated, info) == (t == horizon - 1, False, {})
        assert observation in env.observation_space
        assert reward == pytest.approx(values @ seen["sample"], abs=1e-5)
        played = np.zeros(n_arms)
        for place, arm in enumerate(arms):
            played[arm] = (n_plays - place) / n_plays if model.ordered else 1
            shown[place, arm] += 1
            clicks[place, arm] += seen["sample"][arm]
            if not (model.stops_at_click and seen["sample"][arms[:place]].any()):
                samples[arm].append(
                    (model.slot_factors[place] if model.slot_factors else 1, seen["sample"][arm])
                )
        count, total = np.array([np.reshape(own, (-1, 2)).sum(axis=0) for own in samples]).T
        mean = total / np.maximum(count, 1e-9)
        expected = {
            "count": count / unit,
            "mean": np.minimum(mean, 1) if model.slot_factors else mean,
            "width": 1 / np.sqrt(1 + count),
            "played": played,
            "sample": seen["sample"] * (played > 0),
            "time_left": [(horizon - t - 1) / unit],
            "reward": [reward],
        }
        for place in range(n_plays if model.ordered else 0):
            expected[f"count_{place}"] = shown[place] / unit
            expected[f"mean_{place}"] = clicks[place] / np.maximum(shown[place], 1)
        for x, pays in enumerate(model.state_rewards or ()):
            paths = [np.float32([sample for _, sample in own]) for own in samples]
            expected[f"state_{x}"] = [path[-1:].tolist() == [np.float32(pays)] for path in paths]
            for y, next_pays in enumerate(model.state_rewards):
                expected[f"moves_{x}_{y}"] = [
                    ((path[:-1] == pays) & (path[1:] == next_pays)).sum() / unit for path in paths
                ]
        assert set(seen) - set(expected) <= {"value"}
        for name, feature in expected.items():
            assert seen[name] == pytest.approx(np.array(feature, float), abs=1e-6), name


def test_the_order_of_the_features():
    own = {
        MARKOV: "state_0 state_1 moves_0_0 moves_0_1 moves_1_0 moves_1_1",
        SEARCH: "count_0 count_1 count_2 mean_0 mean_1 mean_2",
    }
    own[ADS] = own[SEARCH] + " value"
    for env_id in LEARNING_IDS:
        assert (
            list(gym.make(env_id).features)
            == f"count mean width {own.get(env_id, '')} played sample time_left reward".split()
        )


def test_counts_and_successes_stay_exact_over_a_long_episode():
    env = gym.make(BERNOULLI, means=[0.37, 0.5], horizon=2**24 - 1, shuffle=False)
    env.reset(seed=0)
    wins = sum(env.step(0)[1] for _ in range(300_000))
    seen = {name: float(values[0]) for name, values in view(env, env.step(1)[0]).items()}
    assert (seen["count"] * 2**24, seen["time_left"] * 2**24) == (300_000, 2**24 - 300_002)
    assert round(seen["mean"] * 300_000) == wins


@pytest.mark.parametrize(
    ("env_id", "keywords", "arms", "mean", "best"),
    [
        (BERNOULLI, {}, (2, 8), 1.2, 1.7),
        (GAUSSIAN, {"sigma": 3}, (0,), 0.1, 0.9),
        (MARKOV, {}, (3, 6), 1.1, 1.7),
        (SEARCH, {}, (2, 0, 1), 1 - 0.4 * 0.1 * 0.2 * 0.3 - 0.6 * 0.98**3, 1638.8896 / 2000),
        (
            ADS,
            {"means": [0.5] * 8},
            (7, 0, 1),
            0.5 * (0.3 + 0.6 + 0.3 * 0.9),
            0.5 * (1 + 0.54 + 0.24),
        ),
    ],
)
def test_a_fixed_action_earns_its_mean_and_its_regret_is_exact(env_id, keywords, arms, mean, best):
    env = gym.make(env_id, n_plays=len(arms), action="arms", shuffle=False, horizon=50, **keywords)
    result = evaluate(always(*arms), env, 4000)
    assert_mean(result.returns, 50 * mean)
    assert result.regret == pytest.approx(np.full(4000, 50 * (best - mean)))
    assert result.regret_curve.mean == pytest.approx(result.regret_curve.steps * (best - mean))


def test_the_most_clicked_documents_are_a_poor_list():
    env = gym.make(SEARCH, action="arms", shuffle=False, horizon=1)
    assert reference(env).value - evaluate(always(0, 1, 2), env, 1).regret == pytest.approx(
        [0.433], abs=5e-4
    )
    assert_mean(reference(env).value - regret_of("random", env, 100_000), 0.542, 3e-4)
    assert evaluate(always(6, 0, 3), env, 1).regret == pytest.approx([0], abs=1e-12)


def test_gaussian_samples_have_their_noise():
    returns = evaluate(
        always(1), gym.make(GAUSSIAN, means=[0, -5], sigma=3, horizon=4, shuffle=False), 20_000
    ).returns
    assert stats.kstest(returns, stats.norm(-20, 6).cdf).pvalue > 1e-3


def test_a_sample_belongs_to_its_step_and_arm():
    def samples(n_plays, actions):
        env = gym.make(GAUSSIAN, n_plays=n_plays)
        env.reset(seed=0)
        return np.array([view(env, env.step(action)[0])["sample"] for action in actions])

    arms = np.random.default_rng(0).integers(9, size=30)
    assert (samples(1, arms).sum(axis=1) == samples(9, np.zeros((30, 9)))[range(30), arms]).all()


def test_a_markov_arm_follows_its_chain_and_is_frozen_between_plays():
    def path(arms):
        env = gym.make(MARKOV, P=THREE_STATES, shuffle=False, horizon=len(arms))
        env.reset(seed=0)
        return np.array([2 * env.step(arm)[1] for arm in arms], int)[np.equal(arms, 2)]

    alone = path([2] * 20_000)
    assert (path([2, 0, 1, 1] * 100) == alone[:100]).all()
    for before, after in np.ndindex(3, 3):
        assert_mean(alone[1:][alone[:-1] == before] == after, THREE_STATES[2][before][after])


@pytest.mark.parametrize("instance", LEARNING)
def test_regret_is_never_negative_and_is_the_reference_minus_the_return(instance):
    env_id, keywords = INSTANCES[instance]
    env = gym.make(env_id, horizon=60, **keywords)
    result = evaluate(make("random" if env_id == MARKOV else "kl-ucb", env), env, 4000)
    assert result.regret.min() >= 0
    assert_mean(result.returns + result.regret, reference(env).value)


@pytest.mark.parametrize(
    ("env_id", "n_plays"), [(BERNOULLI, 9), (GAUSSIAN, 9), (MARKOV, 9), (SEARCH, 12)]
)
def test_the_best_action_in_any_order_has_no_regret_at_all(env_id, n_plays):
    assert not regret_of("random", gym.make(env_id, n_plays=n_plays, horizon=50), 50).any()


def test_markov_arms_get_left_in_bad_states_so_the_two_differ():
    result = evaluate(make("kl-ucb", MARKOV), MARKOV, 2000)
    assert_mean(result.regret, 71.725, 0.653)
    assert_mean(900 - result.returns, 58, 1)


@pytest.mark.parametrize(
    ("env_id", "keywords"),
    [
        *((env_id, {}) for env_id in LEARNING_IDS),
        (BERNOULLI, {"prior": [1, 1]}),
        (GAUSSIAN, {"prior": [0, 1]}),
        (ADS, {"means": np.linspace(0.1, 0.5, 8)}),
    ],
)
def test_the_best_arm_is_anywhere_and_nothing_shows_where(env_id, keywords):
    envs = gym.make_vec(env_id, 12_000, **keywords)
    observations, info = envs.reset(seed=0)
    best = envs._lanes.state.means.argmax(axis=0)
    assert stats.chisquare(np.bincount(best, minlength=envs.features.n_arms)).pvalue > 1e-3
    for name, feature in view(envs, observations).items():
        assert name == "value" or np.ptp(feature) == 0
    assert info == envs.step(envs.action_space.sample())[4] == {}


@pytest.mark.parametrize(
    ("env_id", "hidden"),
    [
        (BERNOULLI, {"means": [0.5] * 9}),
        (GAUSSIAN, {"means": [50] * 9}),
        (MARKOV, {"P": np.full((9, 2, 2), 0.5)}),
        (SEARCH, {"user_shares": [1], "relevance": [[0.5] * 12]}),
        (ADS, {"means": [0.5] * 8}),
    ],
)
def test_the_public_description_does_not_depend_on_what_is_hidden(env_id, hidden):
    other = gym.make(env_id, **({"means": [0.9] * 8} if env_id == ADS else {}))
    assert gym.make(env_id, **hidden).problem.description == other.problem.description


def test_an_ad_keeps_its_value_and_rate_together_in_a_shuffle():
    envs = gym.make_vec(ADS, 200, values=[1, 2, 4], means=[1, 0, 1], slot_factors=[1, 1, 1])
    envs.reset(seed=0)
    observations, rewards, *_ = envs.step(envs.action_space.sample())
    seen = view(envs, observations)
    assert set(rewards) == {5}
    assert (seen["sample"] == (seen["value"] != 0.5)).all()


@pytest.mark.parametrize(
    ("env_id", "keywords"),
    [
        (BERNOULLI, {"means": [0, 1, 1, 0]}),
        (BERNOULLI, {"means": [0, 0], "n_plays": 2}),
        (BERNOULLI, {"prior": [1e-3, 1e-3]}),
        (BERNOULLI, {"prior": [1e9, 1], "horizon": 1}),
        (GAUSSIAN, {"means": [-1e20, 1e20], "sigma": 1e20}),
        (GAUSSIAN, {"prior": [0, 1e-20], "sigma": 1e-20}),
        (MARKOV, {"P": [[[0, 1], [1, 0]]] * 2, "r": [1, 1]}),
        (SEARCH, {"n_plays": 12}),
        (ADS, {"values": [1e-20, 1e20], "slot_factors": [1e-20, 1e-20], "means": [1, 1]}),
    ],
)
def test_every_baseline_survives_the_extremes(env_id, keywords):
    env = gym.make(env_id, **{"horizon": 30} | keywords)
    for name in available(env):
        result = evaluate(make(name, env), env, 20)
        assert np.isfinite([result.returns, result.regret]).all()
        assert result.regret.min() >= 0


TRANSPOSED = [[[0.9, 0.3], [0.1, 0.7]]] * 2


@pytest.mark.parametrize(
    ("env_id", "keywords", "message"),
    [
        (BERNOULLI, {"means": [0.5, 1.2]}, r"means\[1\] must be a probability .* 1.2"),
        (BERNOULLI, {"means": 0.5}, "means must be a flat list"),
        (BERNOULLI, {"means": [0.5]}, r"number of arms \(n_arms, means\) must be at least 2"),
        (BERNOULLI, {"means": [0.1, 0.2], "n_arms": 3}, "means has 2 entries, but n_arms is 3"),
        (BERNOULLI, {"means": [0.1, 0.2], "prior": [1, 1]}, "means or prior, not both"),
        (BERNOULLI, {"prior": [1, 0]}, r"prior\[1\] must be positive .* 0"),
        (BERNOULLI, {"prior": [1, 2, 3]}, r"prior must be a Beta law's \[a, b\], not \[1, 2, 3\]"),
        (BERNOULLI, {"n_plays": 10}, "n_plays is 10"),
        (BERNOULLI, {"horizon": 2**24 + 1}, "horizon"),
        (BERNOULLI, {"shuffle": 1}, "shuffle must be True or False"),
        (BERNOULLI, {"discount": 0.9}, "keyword 'discount'"),
        (GAUSSIAN, {"means": [0, float("nan")]}, r"means\[1\] .* nan"),
        (GAUSSIAN, {"means": [1e8, 1e8 + 1]}, "means puts the arms near 1e.08"),
        (GAUSSIAN, {"prior": [0, -1]}, r"prior\[1\] must be positive.* -1"),
        (GAUSSIAN, {"means": [0, 1e4, 1e4 + 4e-4], "sigma": 1e-5}, "too far from 0"),
        (MARKOV, {"P": [TRANSPOSED[0], THREE_STATES[0]]}, "P must have parts of equal length"),
        (GAUSSIAN, {"sigma": 0}, "sigma must be positive"),
        (GAUSSIAN, {"sigma": [1, 2]}, "sigma must be a number"),
        (MARKOV, {"P": TRANSPOSED}, r"P\[0, 0\] must sum to 1, not 1.2.*transposed"),
        (MARKOV, {"P": TRANSPOSED[0]}, r"P must have shape \(arms, states, states\), not \(2, 2\)"),
        (MARKOV, {"P": [[[0.5, 0.5]] * 2, [[1.5, -0.5]] * 2]}, r"P\[1, 0, 0\] .* 1.5"),
        (
            MARKOV,
            {"P": [[[0.5, 0.5]] * 2, [[0.5, 0.5], [0, 1]]]},
            r"P\[1\] is reducible: state 1 never leads to state 0",
        ),
        (MARKOV, {"P": THREE_STATES, "n_arms": 9}, "P has 4 entries, but n_arms is 9"),
        (MARKOV, {"r": [0, 2]}, r"r\[1\] must be a reward from 0 to 1, not 2"),
        (MARKOV, {"r": [0, 0.5, 1]}, "r has 3 entries, but there are 2 states"),
        (SEARCH, {"user_shares": [0.5, 0.4]}, "user_shares must sum to 1, not 0.9"),
        (SEARCH, {"user_shares": [1.5, -0.5]}, r"user_shares\[0\] .* 1.5"),
        (
            SEARCH,
            {"relevance": np.zeros((12, 4))},
            r"relevance must have a row for each of the 4 .* \(12, 4\)",
        ),
        (SEARCH, {"user_shares": [1], "relevance": [[0, 0, 7]]}, r"relevance\[0, 2\] .* 7"),
        (
            SEARCH,
            {"user_shares": [1], "relevance": np.zeros((1, 10**6)), "n_plays": 200},
            "size of an observation",
        ),
        (ADS, {"values": [1, 0, 1]}, r"values\[1\] must be positive"),
        (ADS, {"slot_factors": [0.5, 0.7]}, r"slot_factors\[1\] must be at most .* 0.7"),
        (ADS, {"slot_factors": [1.5]}, r"slot_factors\[0\] must be at most 1.* 1.5"),
        (ADS, {"values": [1, 2]}, "2 values, so give at most that many slot_factors"),
        (ADS, {"means": [0.1, 0.2]}, "means has 2 entries, but values has 8"),
        (ADS, {"n_plays": 2}, "n_plays is 2, so give that many slot_factors, not 3"),
    ],
)
def test_a_bad_keyword_is_named(env_id, keywords, message):
    with pytest.raises(ValueError, match=message):
        gym.make(env_id, **keywords)
