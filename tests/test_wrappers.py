"""Users' wrappers and SB3 models, through the evaluator."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import wrappers
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnvWrapper, VecFrameStack, VecNormalize

from bandit_baselines import Entry, compare, load, make
from bandit_envs import evaluate, make_sb3_vec, reference
from helpers import CHANNELS, LEARNING_IDS, Rule, channels, returns_of
from toy_problem import TOY

SHORT = {"horizon": 25, "n_arms": 4}
QUICK = {"n_steps": 32, "batch_size": 32, "n_epochs": 1, "seed": 0}


def by_belief(beliefs_of):
    return Rule(lambda rows: beliefs_of(rows).argmax(axis=1))


def plain(episodes=12):
    return evaluate(by_belief(lambda rows: rows[:, :4]), channels(**SHORT), episodes).returns


def test_returns_are_counted_beneath_the_wrappers_on_the_same_episodes(tmp_path):
    env = wrappers.TransformReward(channels(**SHORT), lambda reward: 100 * reward)
    env = wrappers.TransformAction(env, lambda action: 3 - action, env.action_space)
    env = wrappers.FrameStackObservation(Monitor(env, str(tmp_path / "log")), 3)
    agent = by_belief(lambda stacks: stacks[:, -1, 3::-1])
    assert (evaluate(agent, env, 12).returns == plain()).all()
    assert (evaluate(agent, env, 12, n_jobs=2, batch_size=5).returns == plain()).all()
    assert (returns_of("myopic", env, 12) == plain()).all()
    env.close()
    assert len((tmp_path / "log.monitor.csv").read_text().splitlines()) == 2


def test_wrapped_episodes_may_differ_in_length():
    agent = Rule(lambda rows: np.zeros(len(rows), int))
    raw, stacked = (
        evaluate(agent, env, 30) for env in (TOY, wrappers.FrameStackObservation(gym.make(TOY), 2))
    )
    assert (raw.returns == stacked.returns).all()
    assert (raw.lengths == stacked.lengths).all()


@pytest.mark.parametrize("kind", ["single", "vector", "sb3", "sb3 over single"])
def test_statistics_are_frozen_and_the_users_env_is_untouched(kind):
    env = {
        "single": lambda: wrappers.NormalizeObservation(channels(**SHORT)),
        "vector": lambda: wrappers.vector.NormalizeObservation(gym.make_vec(CHANNELS, 2, **SHORT)),
        "sb3": lambda: VecNormalize(make_sb3_vec(CHANNELS, 2, **SHORT)),
        "sb3 over single": lambda: VecNormalize(make_vec_env(CHANNELS, 2, env_kwargs=SHORT)),
    }[kind]()
    env.obs_rms.mean[:], env.obs_rms.var[:] = np.arange(24) / 10, 4
    agent = by_belief(lambda rows: 2 * rows[:, :4] + np.arange(4) / 10)
    assert (evaluate(agent, env, 12).returns == plain()).all()
    assert (env.obs_rms.var == 4).all()
    assert env.training if "sb3" in kind else env.update_running_mean


def test_sb3s_frame_stack():
    seen = []
    env = VecFrameStack(make_sb3_vec(CHANNELS, 2, **SHORT), 2)
    agent = by_belief(lambda rows: seen.append(rows) or rows[:, 24:28])
    assert (evaluate(agent, env, 12, batch_size=7).returns == plain()).all()
    assert not seen[0][:, :24].any()
    assert (seen[5][:, :24] == seen[4][:, 24:]).all()
    assert not seen[25][:, :24].any()


def test_each_entry_may_have_its_own_wrappers_and_label():
    def stacked(env):
        return wrappers.FrameStackObservation(env, 2)

    agent = by_belief(lambda stacks: stacks[:, -1, :4])
    entries = {
        "made": Entry(agent, "learning", stacked),
        "copied": Entry(agent, wrappers=stacked(channels(**SHORT))),
        "raw": by_belief(lambda rows: rows[:, :4]),
    }
    frame = compare(channels(**SHORT), entries, [], 12).to_frame()
    assert frame["mean"].tolist() == [plain().mean()] * 3
    assert frame["label"].to_dict() == {
        "made": "learning",
        "copied": "undeclared",
        "raw": "undeclared",
    }


class GivesUp(gym.Wrapper):
    def step(self, action):
        observation, reward, _, truncated, info = self.env.step(action)
        return observation, reward, reward == 0, truncated, info


class StartsOver(gym.Wrapper):
    def step(self, action):
        outcome = self.env.step(action)
        self.env.reset()
        return outcome


class Unknown(VecEnvWrapper):
    reset = step_wait = None


def test_a_wrapper_that_changes_the_task_raises():
    agent, short = by_belief(lambda rows: rows[:, :4]), channels(max_episode_steps=10)
    for attempt in reference, compare, lambda env: returns_of("whittle", env, 2):
        with pytest.raises(ValueError, match=r"TimeLimit of 10 steps .* horizon=10"):
            attempt(short)
    for wrapper in GivesUp, StartsOver:
        with pytest.raises(ValueError, match="a wrapper changes the task"):
            evaluate(agent, wrapper(channels(**SHORT)), 4)
    with pytest.raises(ValueError, match="vector wrapper Unknown"):
        evaluate(agent, Unknown(make_sb3_vec(CHANNELS)), 4)
    assert (evaluate(agent, channels(max_episode_steps=25, **SHORT), 12).returns == plain()).all()


@pytest.mark.parametrize(
    ("algorithm", "policy", "options", "keywords"),
    [
        (PPO, "MlpPolicy", QUICK, {}),
        (PPO, "MlpPolicy", QUICK, {"n_plays": 2}),
        (PPO, "MlpPolicy", QUICK, {"known_model": False}),
        (A2C, "MlpPolicy", {"seed": 0}, {}),
        (DQN, "MlpPolicy", {"learning_starts": 10, "buffer_size": 100, "seed": 0}, {}),
        (MaskablePPO, "MlpPolicy", QUICK, {}),
        (RecurrentPPO, "MlpLstmPolicy", QUICK | {"policy_kwargs": {"lstm_hidden_size": 8}}, {}),
    ],
)
def test_stock_models_train_with_no_wrapper_and_are_compared(
    tmp_path, algorithm, policy, options, keywords
):
    env = channels(**SHORT, **keywords)
    model = algorithm(policy, env, **options).learn(64)
    model.save(tmp_path / "model.zip")
    board = compare(
        env, {"live": model, "loaded": load(tmp_path / "model.zip", env)}, ["random"], 10
    )
    assert (board.results["live"].returns == board.results["loaded"].returns).all()
    assert board.to_frame().loc["live", "label"] == "undeclared"


@pytest.mark.parametrize("env_id", LEARNING_IDS)
def test_stock_ppo_trains_on_unknown_arms_and_keeps_its_regret_under_a_wrapper(env_id):
    env = gym.make(env_id, horizon=25)
    model = PPO("MlpPolicy", env, **QUICK).learn(64)
    raw, wrapped = (evaluate(model, on, 6) for on in (env, wrappers.FlattenObservation(env)))
    assert (raw.regret == wrapped.regret).all()
    assert raw.regret.min() > 0


def test_stock_ppo_learns_to_beat_random_play():
    envs = make_sb3_vec(CHANNELS, 32, seed=0, horizon=100)
    model = PPO(
        "MlpPolicy", envs, n_steps=32, batch_size=256, gamma=0.5, learning_rate=3e-3, seed=0
    ).learn(12_000)
    assert evaluate(model, envs, 300).returns.mean() > 48  # random play earns 38
    sampled = [
        evaluate(model, envs, 300, deterministic=False, n_jobs=jobs).returns for jobs in (1, 2)
    ]
    assert (sampled[0] == sampled[1]).all()


@pytest.fixture
def normalised(tmp_path):
    envs = VecNormalize(make_sb3_vec(CHANNELS, 2, seed=0, **SHORT))
    model = PPO("MlpPolicy", envs, **QUICK).learn(64)
    model.save(tmp_path / "model_64_steps.zip")
    return model, envs, tmp_path / "model_64_steps.zip"


@pytest.mark.parametrize(
    "name",
    [
        "vec_normalize.pkl",
        "model_vecnormalize_64_steps.pkl",
        "model_64_steps_vecnormalize.pkl",
        "model_64_steps.pkl",
        "model_64_steps/vecnormalize.pkl",
    ],
)
def test_a_model_always_gets_its_statistics(normalised, name):
    (model, envs, file), env = normalised, channels(**SHORT)
    by_hand = Rule(lambda rows: model.predict(envs.normalize_obs(rows), deterministic=True)[0])
    expected = evaluate(by_hand, env, 20).returns
    assert (expected != evaluate(model.policy, env, 20).returns).any()
    (file.parent / name).parent.mkdir(exist_ok=True)
    envs.save(file.parent / name)
    PPO.load(file, env=envs).save(file)
    fresh = VecNormalize(make_sb3_vec(CHANNELS, **SHORT), training=False)
    for agent, on in (
        (PPO.load(file), envs),
        (model, envs),
        (model, fresh),
        (model, env),
        (load(file, env), env),
    ):
        assert (evaluate(agent, on, 20).returns == expected).all()
    assert (evaluate(agent, env, 20, n_jobs=2, batch_size=10).returns == expected).all()


def test_a_model_without_its_statistics_or_spaces_is_refused(normalised):
    (model, envs, file), env = normalised, channels(**SHORT)
    rewards_only = VecNormalize(make_sb3_vec(CHANNELS, **SHORT), norm_obs=False)
    for loaded, on in (
        (PPO.load(file), env),
        (PPO.load(file, env=env), env),
        (PPO.load(file), rewards_only),
    ):
        with pytest.raises(ValueError, match="statistics are missing"):
            evaluate(loaded, on)
    with pytest.raises(ValueError, match="never fitted"):
        evaluate(PPO.load(file), VecNormalize(make_sb3_vec(CHANNELS, **SHORT)))
    model.save(file.parent / "other.zip")
    envs.save(file.parent / "other_vecnormalize.pkl")
    with pytest.raises(ValueError, match="no file beside it holds the statistics"):
        load(file, env)
    assert load(file, env, file.parent / "other_vecnormalize.pkl").get_vec_normalize_env()
    with pytest.raises(ValueError, match=r"shape \(24,\), not \(48,\)"):
        evaluate(model, channels())
    with pytest.raises(ValueError, match="action_space"):
        evaluate(model, channels(n_plays=2, **SHORT))


def test_a_model_trained_raw_is_not_shown_normalised_observations(normalised):
    (_, envs, file), env = normalised, channels(**SHORT)
    raw = PPO("MlpPolicy", env, **QUICK).learn(32)
    assert (evaluate(raw, envs, 20).returns == evaluate(raw, env, 20).returns).all()
    raw.save(file.parent / "raw.zip")
    envs.save(file.parent / "vecnormalize.pkl")
    assert load(file.parent / "raw.zip", env).get_vec_normalize_env() is None


@pytest.mark.parametrize("stack_first", [False, True])
def test_statistics_find_their_place_beside_a_frame_stack(tmp_path, stack_first):
    raw = make_sb3_vec(CHANNELS, 2, **SHORT)
    envs = (
        VecNormalize(VecFrameStack(raw, 2)) if stack_first else VecFrameStack(VecNormalize(raw), 2)
    )
    model = PPO("MlpPolicy", envs, **QUICK).learn(64)
    model.save(tmp_path / "a.zip"), model.get_vec_normalize_env().save(tmp_path / "a.pkl")
    expected = evaluate(model.policy, envs, 20).returns
    loaded = load(tmp_path / "a.zip", raw)
    assert (evaluate(loaded, VecFrameStack(raw, 2), 20).returns == expected).all()
    with pytest.raises(ValueError, match="frame stack"):
        evaluate(loaded, raw)


def test_baselines_read_the_raw_problem_under_any_wrapper():
    env = Unknown(VecNormalize(make_sb3_vec(CHANNELS, 2, **SHORT)))
    assert (evaluate(make("myopic", env), env, 12).returns == plain()).all()
