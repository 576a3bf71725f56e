import json

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given

from helpers import (
    CHANNELS,
    DEFAULT_P01,
    DEFAULT_P11,
    assert_mean,
    channels,
    law,
    small_instances,
    view,
)


def all_states(episodes, **keywords):
    """(slots, episodes, channels), seen by sensing every channel."""
    n_arms = channels(**keywords).unwrapped.features.n_arms
    envs = gym.make_vec(CHANNELS, episodes, n_plays=n_arms, **keywords)
    envs.reset(seed=0)
    steps = [envs.step(envs.action_space.sample())[0] for _ in range(keywords["horizon"])]
    return view(envs, np.array(steps))["seen_idle"]


@given(small_instances(most_arms=5, longest=12))
def test_the_observation_and_reward_follow_the_model(keywords):
    env = channels(**keywords, action="arms")
    env.action_space.seed(0)
    observation, info = env.reset(seed=0)
    belief, bandwidth = np.array(keywords["initial_belief"]), np.array(keywords["bandwidth"])
    played = idle = np.zeros(len(belief))
    for t in range(keywords["horizon"]):
        p01, p11 = np.array(law(keywords, t))
        expected = np.concatenate([belief, p01, p11, bandwidth / bandwidth.max(), played, idle])
        assert observation == pytest.approx(expected, abs=1e-7)
        action = env.action_space.sample()
        observation, reward, terminated, truncated, info = env.step(action)
        played, idle = np.isin(range(len(belief)), action), view(env, observation)["seen_idle"]
        assert reward == pytest.approx(bandwidth @ idle)
        assert (idle <= played).all()
        assert (terminated, truncated, info) == (False, t == keywords["horizon"] - 1, {})
        belief = p01 + (p11 - p01) * np.where(played, idle, belief)


def test_channels_move_by_their_laws_and_independently():
    states = all_states(2000, horizon=60)
    for arm in range(8):
        before, after = states[:-1, :, arm], states[1:, :, arm]
        assert_mean(states[0, :, arm], DEFAULT_P01[arm] / (1 + DEFAULT_P01[arm] - DEFAULT_P11[arm]))
        assert_mean(after[before == 0], DEFAULT_P01[arm])
        assert_mean(after[before == 1], DEFAULT_P11[arm])
    surprises = states[1:] - np.where(states[:-1], DEFAULT_P11, DEFAULT_P01)
    across = np.corrcoef(surprises.reshape(-1, 8).T) - np.eye(8)
    assert np.abs(across).max() < 4 / np.sqrt(59 * 2000)
    assert_mean((surprises[:, 1:] * surprises[:, :-1]).ravel(), 0)


@pytest.mark.parametrize("known_model", [True, False])
def test_a_change_governs_the_move_out_of_its_slot(known_model):
    changes = [{"slot": 2, "p01": 1}, {"slot": 5, "p11": 1}]
    states = all_states(
        3, p01=0, p11=0, n_arms=2, horizon=8, changes=changes, known_model=known_model
    )
    assert (states.T == [0, 0, 0, 1, 0, 1, 1, 1]).all()


def test_the_channels_do_not_depend_on_what_is_sensed():
    states, env = all_states(1, horizon=100)[:, 0], channels()
    env.reset(seed=0)
    arms = np.random.default_rng(0).integers(8, size=100)
    assert [env.step(arm)[1] for arm in arms] == states[np.arange(100), arms].tolist()


def test_hidden_features_are_those_of_the_history():
    horizon = 200
    env = channels(known_model=False, n_plays=2, action="arms", n_arms=5, horizon=horizon)
    env.action_space.seed(0)
    observation, _ = env.reset(seed=3)
    history = [{} for _ in range(5)]
    for t in range(horizon + 1):
        expected = []
        for seen in history:
            pairs = [(seen[slot], seen[slot + 1]) for slot in seen if slot + 1 in seen]
            n00, n01, n10, n11 = (pairs.count((a, b)) for a in (0, 1) for b in (0, 1))
            p01, p11 = (n01 + 1) / (n00 + n01 + 2), (n11 + 1) / (n10 + n11 + 2)
            idle, age = p01 / (1 + p01 - p11), t - max(seen, default=0)
            last = seen[max(seen)] if seen else 0.5
            counts = [n00, n01, n10, n11, sum(seen.values()), len(seen) - sum(seen.values()), age]
            *logs, log_age = np.log1p(counts) / np.log1p(horizon)
            belief = idle + (last - idle) * (p11 - p01) ** age
            expected.append(
                [
                    belief,
                    p01,
                    p11,
                    1,
                    *logs,
                    2 * last - 1,
                    log_age,
                    t - 1 in seen,
                    seen.get(t - 1, 0),
                ]
            )
        assert env.unwrapped.features.per_arm(observation) == pytest.approx(
            np.array(expected), abs=1e-6
        )
        if t < horizon:
            action = env.action_space.sample()
            observation, *_ = env.step(action)
            for arm in action:
                history[arm][t] = int(view(env, observation)["seen_idle"][arm])


def test_hidden_channels_are_shuffled_evenly_with_all_that_is_theirs():
    keywords = {
        "p01": [1, 0, 0],
        "p11": [1, 0, 0],
        "initial_belief": [0, 1, 0],
        "bandwidth": [1, 2, 4],
    }
    changes = [{"slot": 1, "p01": [0, 0, 1], "p11": 0}]
    envs = gym.make_vec(CHANNELS, 6000, known_model=False, n_plays=3, changes=changes, **keywords)
    bandwidth = view(envs, envs.reset(seed=0)[0])["bandwidth"] * 4
    orders, counts = np.unique(bandwidth, axis=0, return_counts=True)
    assert len(orders) == 6
    assert np.abs(counts - 1000).max() < 4 * np.sqrt(1000)
    assert [set(envs.step(np.zeros((6000, 3)))[1]) for _ in range(3)] == [{2}, {1}, {4}]


def test_nothing_hidden_is_public():
    env = channels(known_model=False)
    assert env.unwrapped.problem.description.model is None
    assert (env.reset(seed=0)[0] == env.reset(seed=1)[0]).all()
    assert env.step(0)[4] == {}


def test_the_number_of_channels():
    def p01(**keywords):
        env = channels(**keywords)
        return view(env, env.reset(seed=0)[0])["p01"]

    assert p01(n_arms=3) == pytest.approx(DEFAULT_P01[:3])
    assert p01(n_arms=10) == pytest.approx([*DEFAULT_P01, *DEFAULT_P01[:2]])
    assert p01(bandwidth=[1, 2]) == pytest.approx(DEFAULT_P01[:2])
    assert p01(p01=0.3) == pytest.approx([0.3] * 8)


def test_a_spec_survives_json_and_the_env_keeps_its_own_copy():
    p01 = [0.1, 0.2]
    env = channels(p01=p01, changes=[{"slot": 2, "p11": 0.1}])
    again = gym.make(
        gym.envs.registration.EnvSpec.from_json(json.dumps(json.loads(env.spec.to_json())))
    )
    p01[0] = 0.9
    assert (env.reset(seed=0)[0] == again.reset(seed=0)[0]).all()


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"p01": [0.1, 1.5]}, r"p01\[1\] must be a probability .* 1.5"),
        ({"p11": [float("nan"), 0.5]}, r"p11\[0\] .* nan"),
        ({"p11": [0.5, "high"]}, r"p11\[1\] must be a number, not 'high'"),
        ({"p01": [0.1, [0.2, 0.3]]}, r"p01\[1\] must be a number"),
        ({"p01": [[0.1], [0.2]]}, r"p01 .* shape \(2, 1\)"),
        ({"p01": []}, "length of p01"),
        ({"p01": [0.1, 0.2], "p11": [0.5] * 3}, "p11 has 3 entries, but p01 has 2"),
        ({"p01": [0.1], "n_arms": 4}, "p01 has 1 entries, but n_arms is 4"),
        ({"p01": 0, "p11": 1}, "initial_belief is required"),
        ({"initial_belief": -0.1}, "initial_belief .* -0.1"),
        ({"bandwidth": [1, 0]}, r"bandwidth\[1\] must be positive"),
        ({"bandwidth": float("inf")}, "bandwidth .* inf"),
        ({"bandwidth": 10**400}, "bandwidth"),
        ({"n_arms": 0}, "n_arms"),
        ({"n_arms": 10**9}, "n_arms must be from 1 to 1,000,000"),
        ({"n_plays": 9}, "n_plays is 9, but there are only 8"),
        ({"n_plays": 1.5}, "n_plays must be a whole number"),
        ({"n_plays": True}, "n_plays must be a whole number"),
        ({"horizon": 0}, "horizon"),
        ({"horizon": float("inf")}, "horizon"),
        ({"horizon": 2**24 + 1}, "horizon .* 16,777,216"),
        ({"discount": 0}, "discount"),
        ({"discount": "0.9"}, "discount"),
        ({"known_model": "no"}, "known_model must be True or False"),
        ({"action": "score"}, "did you mean 'scores'"),
        ({"n_play": 2}, "did you mean 'n_plays'"),
        ({"render_mode": "ansi", "changes": {"slot": 1, "p01": 0.5}}, "changes must be a list"),
        ({"changes": [{"p01": 0.5, "p11": 0.5}]}, r"changes\[0\] must give a slot"),
        ({"changes": [{"slot": 0, "p01": 0.5}]}, r"changes\[0\].slot"),
        ({"changes": [{"slot": 4, "p01": 0.5}] * 2}, r"changes\[1\].slot must come after slot 4"),
        ({"changes": [{"slot": 4, "p10": 0.5}]}, r"changes\[0\] key 'p10'"),
        ({"changes": [{"slot": 4, "p11": [0.5, 2]}]}, r"changes\[0\].p11\[1\] .* 2"),
        ({"changes": [{"slot": 4, "p11": None}]}, r"changes\[0\].p11"),
    ],
)
def test_a_bad_keyword_is_named(keywords, message):
    with pytest.raises(ValueError, match=message):
        channels(**keywords)
