"""Optional dependencies."""

import importlib.util


def require_rl(task: str) -> None:
    if importlib.util.find_spec("stable_baselines3") is None:
        raise ImportError(
            f'{task} needs the rl extra: run pip install ".[rl]" in a clone of bandit-envs'
        )
