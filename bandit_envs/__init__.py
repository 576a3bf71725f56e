"""Bandit environments for Gymnasium. Importing this package registers their ids."""

import importlib
from typing import TYPE_CHECKING, Any

from bandit_envs.interfaces.registry import make_sb3_vec

if TYPE_CHECKING:
    from bandit_envs import theory
    from bandit_envs.evaluation.evaluator import evaluate, reference

__all__ = ["evaluate", "make_sb3_vec", "reference", "theory"]


def __getattr__(name: str) -> Any:
    """Load numba only when something that needs it is used."""
    if name == "theory":
        return importlib.import_module("bandit_envs.theory")
    if name in __all__:
        return getattr(importlib.import_module("bandit_envs.evaluation.evaluator"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
