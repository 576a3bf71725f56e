"""Selection, random streams, features and the compile cache."""

import math
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from bandit_envs.core.elementary import exp, log
from bandit_envs.core.features import Feature, Features
from bandit_envs.core.sampling import betas, normals
from bandit_envs.core.selection import best_arms
from bandit_envs.core.streams import MOVE, START, episode_keys, root_key, uniforms


def keys(count, seed=0, purpose=0, owner="world"):
    return episode_keys(np.full(count, root_key(seed, owner)), purpose, np.arange(count))


@given(
    st.integers(1, 40) | st.integers(65, 200), st.integers(1, 40), st.integers(2, 200), st.data()
)
def test_the_best_arms_come_in_falling_order_whatever_the_batch(n_arms, n_rows, levels, data):
    count = data.draw(st.just(1) | st.integers(1, n_arms))
    generator = np.random.default_rng(levels)
    values = np.concatenate([[-np.inf, np.inf], generator.normal(size=levels)])
    scores, second = (
        generator.choice(values, (n_arms, n_rows)),
        generator.choice([0.0, 1], (n_arms, n_rows)),
    )
    key, t = keys(n_rows), np.arange(n_rows)
    arms = best_arms(scores, second, count, key, t)
    for row in range(n_rows):
        pairs = list(zip(scores[:, row], second[:, row], strict=True))
        assert len(set(arms[:, row])) == count
        assert [pairs[arm] for arm in arms[:, row]] == sorted(pairs, reverse=True)[:count]
        alone = best_arms(scores[:, [row]], second[:, [row]], count, key[[row]], t[[row]])
        assert (alone[:, 0] == arms[:, row]).all()


@pytest.mark.parametrize("over", ["episodes", "time"])
def test_every_order_of_tied_arms_is_as_likely(over):
    draws = 12_000
    scores = np.tile([[1.0], [0], [1], [1], [1]], draws)
    key, t = keys(draws), np.zeros(draws, np.int64)
    if over == "time":
        key, t = np.full(draws, key[0]), np.arange(draws)
    orders, counts = np.unique(best_arms(scores, scores, 2, key, t), axis=1, return_counts=True)
    assert orders.shape == (2, 12)
    assert stats.chisquare(counts).pvalue > 1e-3


def test_draws_are_uniform_and_unrelated_along_every_coordinate():
    count = 50_000
    zero = np.zeros(count, np.int64)
    base = uniforms(keys(count), MOVE, zero, 2)
    neighbours = [
        base[1],
        np.roll(base[0], 1),
        uniforms(keys(count), MOVE, zero + 1, 1)[0],
        uniforms(keys(count), START, zero, 1)[0],
        *(
            uniforms(other, MOVE, zero, 1)[0]
            for other in (keys(count, 1), keys(count, 0, 1), keys(count, 0, 0, "agent"))
        ),
    ]
    assert stats.kstest(base.ravel(), "uniform").pvalue > 1e-3
    for other in neighbours:
        cells = np.histogram2d(base[0], other, 10, [[0, 1], [0, 1]])[0]
        assert stats.chisquare(cells.ravel()).pvalue > 1e-3


def test_the_vectorised_log_and_exp_match_the_c_librarys():
    for value in np.concatenate(
        [np.geomspace(1e-300, 1e300, 2001), 1 + np.linspace(-0.4, 0.5, 2000), [1, 1 + 1e-15]]
    ):
        assert log(value) == pytest.approx(math.log(value), rel=1e-15, abs=0)
    for value in np.linspace(-700, 700, 4001):
        assert exp(value) == pytest.approx(math.exp(value), rel=1e-15, abs=0)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (1, 1),
        (2, 8),
        (0.5, 0.5),
        (0.05, 3),
        (40, 0.3),
        (1, 2e4),
        (1.001, 1.001),
        (9e6, 1e6),
        (1e9, 1e9),
    ],
)
def test_beta_draws_follow_the_beta_law(a, b):
    shape = (5, 20_000)
    draws = betas(
        np.full(shape, float(a)),
        np.full(shape, float(b)),
        keys(shape[1]),
        START,
        np.zeros(shape[1], np.int64),
    )
    assert stats.kstest(draws.ravel(), stats.beta(a, b).cdf).pvalue > 1e-3
    assert np.abs(stats.spearmanr(draws.T).statistic - np.eye(5)).max() < 4 / np.sqrt(shape[1])


def test_normal_draws_follow_the_normal_law():
    draws = normals(keys(50_000), START, np.zeros(50_000, np.int64), 4)
    assert stats.kstest(draws.ravel(), "norm").pvalue > 1e-3
    assert np.abs(np.corrcoef([*draws, *draws**2]) - np.eye(8)).max() < 4 / np.sqrt(50_000)


def test_features_name_the_parts_of_an_observation():
    features = Features(3, (Feature("a"), Feature("b", -1)), (Feature("time"),))
    observation = np.arange(7)
    assert list(features) == ["a", "b", "time"]
    assert (observation[features["b"]].tolist(), observation[features["time"]].tolist()) == (
        [3, 4, 5],
        [6],
    )
    assert features.per_arm(observation).tolist() == [[0, 3], [1, 4], [2, 5]]
    assert features.per_arm(np.stack([observation] * 4)).shape == (4, 3, 2)
    assert features.space().low.tolist() == [0, 0, 0, -1, -1, -1, 0]
    with pytest.raises(ValueError, match="unknown feature 'c'"):
        features["c"]


def python(code, folder=None):
    command = [sys.executable, "-B", "-c", code]
    return subprocess.run(
        command, cwd=folder, capture_output=True, text=True, check=True
    ).stdout.strip()


def test_a_cached_kernel_notices_an_edit_to_one_that_it_calls(tmp_path):
    header = "from bandit_envs.core.jit import kernel\n"
    (tmp_path / "outer.py").write_text(f"{header}from inner import f\n@kernel\ndef g(): return f()")
    code = "from outer import g; print(g(), sum(g.stats.cache_hits.values()))"
    outputs = []
    for value in 1, 1, 2:
        (tmp_path / "inner.py").write_text(f"{header}@kernel\ndef f(): return {value}")
        outputs.append(python(code, tmp_path))
    assert outputs == ["1 0", "1 1", "2 0"]


def test_importing_loads_nothing_heavy():
    heavy = "{'torch', 'pandas', 'matplotlib', 'numba', 'scipy'}"
    assert (
        python(f"import sys, bandit_envs, bandit_baselines.cli; print({heavy} & set(sys.modules))")
        == "set()"
    )
