"""What a problem is: a public description, batch dynamics, and the best that can be done."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Literal, TypeVar

import numpy as np

from bandit_envs.core.actions import Actions
from bandit_envs.core.arrays import Flags, Ints, Keys
from bandit_envs.core.features import Features
from bandit_envs.core.state import State, tick
from bandit_envs.core.streams import Purpose

OwnState = TypeVar("OwnState", bound=State)


@dataclass(frozen=True)
class Description:
    """All that an agent may know before an episode. Baselines are built from this alone."""

    features: Features
    actions: Actions
    horizon: int
    discount: float
    model: object = None
    """The arms' model, or None where it is hidden."""
    model_is_exact: bool = True
    """False where `model` is only fitted to the data that the episodes replay."""

    @property
    def n_arms(self) -> int:
        return self.actions.n_arms

    @property
    def n_plays(self) -> int:
        return self.actions.n_plays


@dataclass(frozen=True)
class Reference:
    """The yardstick of a problem, in the units of `Result.returns`."""

    value: float
    kind: Literal["optimum", "upper bound", "oracle"]


class Problem(ABC, Generic[OwnState]):
    """A model, written once for a batch of episodes. Its docstring is its manual page.

    Seeding, the horizon, action checks and autoreset belong to the faces and the evaluator.
    """

    description: Description
    picture: ClassVar[str]
    """The module that draws this problem's snapshots. It is imported on the first `render`."""

    @abstractmethod
    def start(self, key: Keys, purpose: Purpose) -> OwnState:
        """New episodes, one for each key, with their first observation."""

    @abstractmethod
    def play(self, state: OwnState, arms: Ints) -> None:
        """Play `arms`, (plays, episodes), in step `state.t`; every episode is still running.

        Write the reward and the next observation in place. To end an episode, set its `status`
        to `TERMINATED`.
        """

    @abstractmethod
    def reference(self) -> Reference:
        """The optimum or a bound, for test episodes."""

    def action_masks(self, state: OwnState) -> Flags:
        """Which arms are there to be played: (arms, episodes)."""
        return np.ones((self.description.n_arms, len(state.key)), bool)

    def snapshot(self, state: OwnState, arms: Ints, row: int) -> Any:
        """What the picture keeps of one episode's step, taken just before it is played."""
        return None

    def step(self, state: OwnState, arms: Ints) -> int:
        """Play a step and count it. Returns the number of episodes that it ended."""
        self.play(state, arms)
        return tick(state.t, state.status, self.description.horizon)
