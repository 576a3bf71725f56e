"""Showing an SB3 model what it was trained on: wrong statistics would only lower its score."""

import copy
from typing import Any

import numpy as np

from bandit_envs.evaluation.wrappers import FrozenWrappers
from bandit_envs.interfaces.unwrap import Unwrapped, is_sb3


def is_sb3_model(agent: Any) -> bool:
    return hasattr(agent, "get_vec_normalize_env")


def was_normalised(model: Any) -> bool | None:
    """Whether a model was trained under `VecNormalize`, or None if it does not show."""
    last, space = model._last_obs, model.observation_space
    if isinstance(last, np.ndarray):  # normalising moves an observation out of its space
        return bool(((last < space.low) | (last > space.high)).any())
    # Loading onto an env clears that. Only `VecNormalize` makes an on-policy model keep this.
    return (
        True if hasattr(model, "rollout_buffer") and model._last_original_obs is not None else None
    )


def wrappers_for_model(model: Any, env: Unwrapped) -> FrozenWrappers:
    wrappers = _with_own_statistics(model, list(env.wrappers))
    frozen = FrozenWrappers(tuple(wrappers), env.problem)
    for kind in "observation_space", "action_space":
        if getattr(model, kind) != getattr(frozen, kind):
            raise ValueError(
                f"the model's {kind} is {_brief(getattr(model, kind))}, but the env's is "
                f"{_brief(getattr(frozen, kind))}: pass the env with the keywords and wrappers, "
                "such as a frame stack, that the model was trained with"
            )
    for wrapper in filter(_is_unfitted, wrappers if model.num_timesteps else ()):
        raise ValueError(
            f"the statistics of {type(wrapper).__name__} were never fitted: "
            "pass the wrapper that the model was trained through"
        )
    return frozen


def without_training_data(model: Any) -> Any:
    """A model for a worker, without what is large or cannot be pickled."""
    lean = copy.copy(model)
    for name in "env", "_vec_normalize_env", "_logger", "rollout_buffer", "replay_buffer":
        setattr(lean, name, None)
    return lean


def _with_own_statistics(model: Any, wrappers: list[Any]) -> list[Any]:
    """The env's wrappers, with the `VecNormalize` that suits the model, if any does."""
    given = next((wrapper for wrapper in wrappers if is_sb3(wrapper, "VecNormalize")), None)
    others = [wrapper for wrapper in wrappers if wrapper is not given]
    own, normalised = model.get_vec_normalize_env(), was_normalised(model)
    statistics = given if own is None or (given and _is_unfitted(own)) else own
    if normalised and (
        statistics is None or (model._last_obs is not None and not statistics.norm_obs)
    ):
        raise ValueError(
            "the model was trained on normalised observations, but its statistics are missing: "
            "pass the env inside VecNormalize.load(statistics_file, vec_env)"
        )
    if statistics is None or (normalised is False and statistics is not own):
        return others
    # It goes beneath a frame stack unless it was fitted to stacked frames.
    stacks = [wrapper for wrapper in others if is_sb3(wrapper, "VecFrameStack")]
    beneath = [one for one in stacks if one.venv.observation_space == statistics.observation_space]
    others.insert(others.index(beneath[0]) if beneath else len(others), statistics)
    return others


def _is_unfitted(wrapper: Any) -> bool:
    moments: Any = vars(wrapper).get("obs_rms")
    return hasattr(moments, "mean") and not (np.any(moments.mean) or np.any(moments.var != 1))


def _brief(space: Any) -> str:
    return " ".join(str(space).split())[:80]
