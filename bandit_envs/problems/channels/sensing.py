"""What all channel problems share: sensing, the belief, and the observation of a known model."""

from typing import TypeVar

import numpy as np

from bandit_envs.core.arrays import Flags, Floats, Ints, Keys, Observations
from bandit_envs.core.features import Feature, Features
from bandit_envs.core.jit import lean_kernel
from bandit_envs.core.problem import Problem
from bandit_envs.core.state import State
from bandit_envs.theory.channel_model import ChannelModel, next_belief

# Every channel observation opens with the first group and closes with the second.
MODEL_FEATURES = tuple(map(Feature, ("belief", "p01", "p11", "bandwidth")))
LAST_SLOT_FEATURES = tuple(map(Feature, ("played", "seen_idle")))
KNOWN_FEATURES = MODEL_FEATURES + LAST_SLOT_FEATURES


class ChannelState(State):
    """`p01`, `p11` and `belief` are what the agent is told; `idle` is the truth."""

    def __init__(
        self,
        key: Keys,
        features: Features,
        p01: Floats,
        p11: Floats,
        belief: Floats,
        bandwidth: Floats,
    ) -> None:
        super().__init__(key, features.size)
        shape = (features.n_arms, len(key))
        self.p01, self.p11, self.belief, self.bandwidth = (
            np.full(shape, values) for values in (p01, p11, belief, bandwidth)
        )
        self.idle = np.zeros(shape, bool)
        self.observation[features["belief"]] = belief
        self.observation[features["bandwidth"]] = bandwidth / bandwidth.max()
        self.show_model(features)

    def show_model(self, features: Features) -> None:
        self.observation[features["p01"]] = self.p01
        self.observation[features["p11"]] = self.p11

    def sense(self, arms: Ints) -> None:
        """Pay for the idle channels among `arms`, and move every belief on to the next slot."""
        _sense(
            arms,
            self.idle,
            self.bandwidth,
            self.p01,
            self.p11,
            self.belief,
            self.reward,
            self.observation,
        )


class KnownState(ChannelState):
    """Episodes whose agent is told `model`."""

    def __init__(self, key: Keys, features: Features, model: ChannelModel) -> None:
        columns = model.p01[0], model.p11[0], model.initial_belief, model.bandwidth
        super().__init__(key, features, *(column[:, None] for column in columns))


OwnState = TypeVar("OwnState", bound=ChannelState)


class Channels(Problem[OwnState]):
    picture = "bandit_envs.plots.channels"

    def truth(self, state: OwnState, row: int) -> Flags:
        return state.idle[:, row].copy()


@lean_kernel
def _sense(
    arms: Ints,
    idle: Flags,
    bandwidth: Floats,
    p01: Floats,
    p11: Floats,
    belief: Floats,
    reward: Floats,
    observation: Observations,
) -> None:
    n_arms, n_rows = idle.shape
    played, seen_idle = observation[-2 * n_arms : -n_arms], observation[-n_arms:]
    last_slot = observation[-2 * n_arms :].flat
    for cell in range(len(last_slot)):
        last_slot[cell] = 0
    for place in range(len(arms)):
        for row in range(n_rows):
            arm = np.uint64(arms[place, row])  # an unsigned index needs no wrap-around check
            seen = np.float64(idle[arm, row])
            played[arm, row] = 1
            seen_idle[arm, row] = belief[arm, row] = seen
            reward[row] = (reward[row] if place else 0.0) + seen * bandwidth[arm, row]
    beliefs, p01s, p11s, shown = belief.flat, p01.flat, p11.flat, observation.flat
    for cell in range(len(beliefs)):
        shown[cell] = beliefs[cell] = next_belief(beliefs[cell], p01s[cell], p11s[cell])
