"""Train the `ppo` recipe from several seeds, and set it beside the best baseline."""

import time

import gymnasium as gym
from joblib import Parallel, delayed

import bandit_baselines

SEEDS = range(3)
INSTANCES = [
    ("RestlessChannels-v0", {}),
    ("RestlessChannels-v0", {"n_plays": 3}),
    ("RestlessChannels-v0", {"known_model": False}),
    ("ChannelTrace-v0", {}),
    ("BernoulliBandit-v0", {}),
    ("GaussianBandit-v0", {}),
    ("MarkovRewards-v0", {}),
    ("WebSearch-v0", {}),
    ("AdPlacement-v0", {}),
]


def run(env_id, keywords):
    env, start = gym.make(env_id, **keywords), time.process_time()
    agents = {
        f"seed {seed}": bandit_baselines.train("ppo", env, seed, progress=False) for seed in SEEDS
    }
    seconds = (time.process_time() - start) / len(SEEDS)
    frame = bandit_baselines.compare(env, agents, progress=False).to_frame()
    measure = "regret" if "regret" in frame else "per_step"
    shown = ", ".join(
        f"{name} {frame.loc[name, measure]:.5g}"
        for name in [frame.drop(list(agents)).index[0], *agents]
    )
    return f"{env_id} {keywords}, {measure}: {shown}; {seconds:.0f} s each"


if __name__ == "__main__":
    for line in Parallel(-1, return_as="generator")(
        delayed(run)(*instance) for instance in INSTANCES
    ):
        print(line, flush=True)
