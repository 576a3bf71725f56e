import copy

import gymnasium as gym
import numpy as np
import pytest
from matplotlib import pyplot

from bandit_envs import make_sb3_vec
from helpers import BERNOULLI, CHANNELS, INSTANCES, SEARCH, TRACE, channels

ROWS = [[1, 0], [1, 1], [0, 1], [0, 0]]


def replayed(mode):
    env = gym.make(TRACE, trace=ROWS * 2, render_mode=mode)
    env.reset(seed=0)
    for arm in 0, 0, 0, 1:
        env.step(arm)
    return env


def test_the_text_shows_what_was_sensed_and_what_was_missed():
    env = replayed("ansi")
    assert env.render().splitlines()[:3] == [
        "Slots 0 to 3: 2 of 4 sensings idle",
        "channel  0 ##x.",
        "channel  1 .oox",
    ]
    env.reset()
    assert env.render().startswith("No slot played yet")


def test_the_pixels_show_the_same():
    env = replayed("rgb_array")
    frame = env.render()
    axes = env._lanes._renderer._canvas._figure.axes[0]

    def colour(slot, channel):
        x, y = axes.transData.transform((slot, channel)).astype(int)
        return "#" + bytes(frame[len(frame) - y, x]).hex()

    used, blocked, missed, busy = "#08457e", "#d55e00", "#a9d3ee", "#eceef1"
    assert [colour(slot, 0) for slot in range(4)] == [used, used, blocked, busy]
    assert [colour(slot, 1) for slot in range(4)] == [busy, missed, missed, blocked]
    assert (copy.deepcopy(env).render() == frame).all()


@pytest.mark.parametrize("n_arms", [1, 8, 17, 1000])
def test_frames_keep_one_even_size_as_the_window_moves(n_arms):
    env = channels(n_arms=n_arms, render_mode="rgb_array")
    env.reset(seed=0)
    first = env.render()
    for _ in range(70):
        env.step(n_arms - 1)
    last = env.render()
    assert (first.shape, first.dtype) == (last.shape, np.uint8)
    assert first.shape[0] % 2 == first.shape[1] % 2 == 0
    assert (first != last).any()


def test_a_list_shows_what_was_clicked_and_what_was_never_read():
    keywords = {"user_shares": [1], "relevance": [[0, 1, 1, 0]], "action": "arms", "shuffle": False}
    env = gym.make(SEARCH, render_mode="ansi", **keywords)
    env.reset(seed=0), env.step([0, 1, 2]), env.step([1, 3, 0])
    assert [row.split()[2:] for row in env.render().splitlines()[1:5]] == [
        ["x-", "n", "1", "mean", "0.000", "true", "0.000"],
        ["##", "n", "2", "mean", "1.000", "true", "1.000"],
        ["-.", "n", "0", "mean", "-", "true", "1.000"],
        [".-", "n", "0", "mean", "-", "true", "0.000"],
    ]


@pytest.mark.parametrize("instance", [*INSTANCES, "many"])
def test_every_step_changes_the_picture(instance):
    env_id, keywords = INSTANCES.get(instance, (BERNOULLI, {"n_arms": 100, "n_plays": 60}))
    env = gym.make(env_id, render_mode="rgb_array", **keywords)
    env.reset(seed=0)
    frames = [env.render()]
    for _ in range(2):
        env.step(env.action_space.sample())
        frames.append(env.render())
    assert len({frame.tobytes() for frame in frames}) == 3
    assert len({frame.shape for frame in frames}) == 1


def test_a_window_opens_and_closes():
    env = replayed("human")
    assert env.render() is None
    assert "2 of 4" in pyplot.gcf().texts[0].get_text()
    env.close()
    assert not pyplot.get_fignums()


def test_the_vector_faces_render_each_env():
    envs, env = gym.make_vec(CHANNELS, 2, render_mode="ansi"), channels(render_mode="ansi")
    envs.reset(seed=0), env.reset(seed=1)
    envs.step([0, 5]), env.step(5)
    assert envs.render()[1] == env.render()
    tiled = make_sb3_vec(CHANNELS, 2, render_mode="rgb_array")
    tiled.reset()
    assert len(tiled.render()) == 2 * len(tiled.get_images()[0])
