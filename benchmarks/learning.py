"""Train the `ppo` recipe from several seeds, and set it beside the best baseline."""

import time

import gymnasium as gym

import bandit_baselines

SEEDS = range(3)
INSTANCES = [
    ("RestlessChannels-v0", {}),
    ("RestlessChannels-v0", {"n_plays": 3}),
    ("RestlessChannels-v0", {"known_model": False}),
    ("ChannelTrace-v0", {}),
]

if __name__ == "__main__":
    for env_id, keywords in INSTANCES:
        env = gym.make(env_id, **keywords)
        start = time.process_time()
        agents = {f"seed {seed}": bandit_baselines.train("ppo", env, seed) for seed in SEEDS}
        seconds = (time.process_time() - start) / len(SEEDS)
        earned = bandit_baselines.compare(env, agents).to_frame()["per_step"]
        best = earned.drop(list(agents)).idxmax()
        learned = ", ".join(f"{earned[name]:.4f}" for name in agents)
        print(
            f"{env_id} {keywords}: {best} {earned[best]:.4f}; ppo {learned}; {seconds:.0f} s each"
        )
