"""What a rule for unknown arms reads, and what all such rules share."""

from abc import abstractmethod
from typing import NamedTuple, cast

import numpy as np

from bandit_baselines.agents.base import Agent, Memory, View
from bandit_envs.core.arrays import Floats, Observations
from bandit_envs.core.elementary import log
from bandit_envs.core.jit import lean_kernel
from bandit_envs.core.problem import LEARNING, Description
from bandit_envs.core.state import Batch
from bandit_envs.problems.learning.statistics import time_unit
from bandit_envs.theory.sample_model import SampleModel


class Evidence(NamedTuple):
    """The samples of each arm, (arms, episodes), whoever has kept them."""

    counts: Observations
    """Their number, over `unit`."""
    means: Observations
    unit: float
    steps: Floats
    """t, the steps completed: (episodes,)."""
    log_steps: Floats
    """ln max(t, 1)"""


class SampleAgent(Agent[Memory]):
    """An agent for arms whose means are learned from samples."""

    label = LEARNING
    borrows_observation = True

    def __init__(self, description: Description, seed: int = 0) -> None:
        super().__init__(description, seed)
        self.model = cast(SampleModel, description.model)
        self.unit = float(time_unit(description.horizon))

    @classmethod
    def misfit(cls, description: Description) -> str | None:
        if not isinstance(description.model, SampleModel):
            return "its arms do not give samples of an unknown mean"
        return cls.misfit_samples(description.model, description.n_plays)

    @classmethod
    def misfit_samples(cls, model: SampleModel, n_plays: int) -> str | None:
        return None

    def evidence(self, view: View) -> Evidence:
        time_left = view["time_left"]
        steps, log_steps = np.empty(time_left.size), np.empty(time_left.size)
        _clock(time_left, self.unit, self.description.horizon, steps, log_steps)
        return Evidence(view["count"], view["mean"], self.unit, steps, log_steps)


class IndexRule(SampleAgent[Batch]):
    """Plays the K highest indices, in falling order; each is scaled by any value of its arm."""

    @abstractmethod
    def index(self, evidence: Evidence, lots: Batch) -> Floats:
        """Each arm's index. A rule that samples draws from the streams of `lots`."""

    def scores(self, view: View, memory: Batch) -> Floats:
        indices = self.index(self.evidence(view), memory)
        if "value" in view.features.slices:
            indices *= view["value"]
        return indices


def needs_sets(model: SampleModel) -> str | None:
    return "its action is an ordered list" if model.ordered else None


def needs_bounded_samples(model: SampleModel) -> str | None:
    return None if model.sigma is None else "its samples are not bounded"


@lean_kernel
def _clock(time_left: Observations, unit: float, horizon: int, steps: Floats, logs: Floats) -> None:
    """The episodes of a batch are mostly in step, and then share one logarithm."""
    in_step = True
    for row in range(len(steps)):
        steps[row] = horizon - time_left[0, row] * unit
        in_step &= time_left[0, row] == time_left[0, 0]
    shared = log(max(steps[0], 1.0))
    for row in range(len(steps)):
        logs[row] = shared if in_step else log(max(steps[row], 1.0))
