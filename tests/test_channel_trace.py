import gymnasium as gym
import numpy as np
import pandas as pd
import pytest

from bandit_baselines import make
from bandit_envs import evaluate, reference
from bandit_envs.core.streams import Purpose
from bandit_envs.evaluation.playthrough import Playthrough
from bandit_envs.problems.channels.trace import load_trace
from helpers import TRACE, Rule, assert_mean, returns_of

HALVES = np.repeat([[1, 0], [0, 1]], 10, axis=0)


def every_window(name, env):
    """The mean return over all windows of the test part, each played once."""
    problem = env.unwrapped.problem
    keys = np.random.default_rng(0).integers(2**64, size=60_000, dtype=np.uint64)
    starts, first = np.unique(problem.start(keys, Purpose.TEST).cursor, return_index=True)
    run, agent = Playthrough(problem, keys[first], Purpose.TEST), make(name, env)
    while not run.finished:
        run.step(agent.predict(run.observe())[0])
    return len(starts), run.block.so_far[0, -1].mean()


def test_the_built_in_trace():
    assert load_trace(None).sum(axis=0).tolist() == [2740, 2796, 3158, 3438, 3438, 5463, 5060, 4898]
    env = gym.make(TRACE)
    assert (reference(env).value, reference(env).kind) == (
        pytest.approx(978.9107723069),
        "upper bound",
    )
    assert every_window("whittle", env) == (4001, pytest.approx(681.07723069, abs=1e-6))
    assert_mean(returns_of("whittle", env, 2000), 681.07723069)
    assert_mean(returns_of("queue", env, 2000), 642, 0.5)


def test_the_measured_trace(measured_trace):
    env = gym.make(TRACE, trace=measured_trace, n_plays=4)
    assert reference(env).value == pytest.approx(3953.773891318, abs=1e-6)
    assert every_window("whittle", env) == (1601, pytest.approx(3073.810743285, abs=1e-6))
    assert_mean(returns_of("random", env, 2000), 1629.336664585)
    assert_mean(returns_of("queue", env, 2000), 2153, 0.5)
    all_sensed = gym.make(TRACE, trace=measured_trace, n_plays=16)
    assert every_window("random", all_sensed)[1] / 4 == pytest.approx(1629.336664585, abs=1e-6)
    env = gym.make(TRACE, trace=measured_trace)
    assert reference(env).value == pytest.approx(1000, abs=0.05)
    for name in "best-fixed", "myopic", "whittle":
        assert every_window(name, env)[1] == pytest.approx(861.4, abs=0.05)


@pytest.mark.parametrize(
    ("split", "stepped", "validated", "tested"),
    [(None, 1, 10, 0), ("train", 1, 10, 10), ("test", 0, 0, 0)],
)
def test_only_evaluation_replays_the_test_part(split, stepped, validated, tested):
    env = gym.make(TRACE, trace=HALVES, split=split)
    first_channel = Rule(lambda rows: np.zeros(len(rows), int))
    env.reset(seed=0)
    assert {env.step(0)[1] for _ in range(10)} == {stepped}
    assert set(evaluate(first_channel, env, 5, purpose="validate").returns) == {validated}
    assert set(evaluate(first_channel, env, 5).returns) == {tested}


def test_the_model_is_fitted_on_the_training_part_alone():
    observation, _ = gym.make(TRACE, trace=HALVES, split="test").reset(seed=0)
    p01, p11 = np.array([1 / 2, 1 / 11]), np.array([10 / 11, 1 / 2])
    assert observation[:6] == pytest.approx([*(p01 / (1 + p01 - p11)), *p01, *p11])


def test_episodes_are_windows_drawn_evenly_and_the_reference_is_their_mean():
    trace = np.random.default_rng(0).integers(2, size=(25, 6))
    keywords = {"trace": trace, "train_fraction": 0.6, "horizon": 4, "discount": 0.5}
    weights = 0.5 ** np.arange(4)
    windows = [trace[start : start + 4].sum(axis=1) for start in range(15, 22)]
    returns = returns_of("random", gym.make(TRACE, n_plays=6, **keywords), 7000)
    values, counts = np.unique(returns, return_counts=True)
    expected, copies = np.unique([window @ weights for window in windows], return_counts=True)
    assert values.tolist() == expected.tolist()
    assert (np.abs(counts - 1000 * copies) < 4 * np.sqrt(1000 * copies)).all()
    best = np.mean([np.minimum(window, 3) @ weights for window in windows])
    assert reference(gym.make(TRACE, n_plays=3, **keywords)).value == pytest.approx(best)


@pytest.mark.parametrize(
    "convert", [list, np.ndarray.tolist, pd.DataFrame, np.asfortranarray, np.float32, np.bool_]
)
def test_any_kind_of_table_is_a_trace(convert):
    assert (load_trace(convert(HALVES)) == HALVES).all()


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"trace": [[0, 1], [1, 2], [0, 0], [1, 1]]}, r"trace\[1, 1\] must be 0 or 1.* not 2"),
        ({"trace": np.full((9, 2), -91.5)}, "threshold .* dBm.* -91.5"),
        ({"trace": [[0, 1], [1, np.nan]] * 2}, r"trace\[1, 1\] .* nan"),
        ({"trace": [[0, 1], [1, "x"]] * 2}, r"trace\[1, 1\] .* 'x'"),
        ({"trace": [[0, 1], [1]]}, "same number of channels"),
        ({"trace": np.ma.masked_equal(HALVES, 0)}, "masked"),
        ({"trace": [0, 1, 1, 0]}, "slots by channels"),
        ({"trace": np.zeros((8, 500))}, "transposed"),
        ({"trace": HALVES, "train_fraction": 0.05}, "into 1 and 19"),
        ({"train_fraction": 1}, "each part needs at least 2"),
        ({"train_fraction": 50}, "train_fraction"),
        ({"trace": HALVES, "horizon": 11}, "horizon is 11.* 10 rows"),
        ({"trace": HALVES, "horizon": 11, "train_fraction": 0.75}, "test part has 5 rows"),
        ({"split": "validation"}, "split 'validation'"),
        ({"n_arms": 4}, "keyword 'n_arms'"),
    ],
)
def test_a_bad_keyword_is_named(keywords, message):
    with pytest.raises(ValueError, match=message):
        gym.make(TRACE, **keywords)
