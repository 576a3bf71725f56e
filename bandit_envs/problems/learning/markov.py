"""MarkovRewards-v0."""

import numpy as np
from numpy.typing import ArrayLike

from bandit_envs.core import checks
from bandit_envs.core.arrays import Floats, Ints, Keys, Observations
from bandit_envs.core.jit import lean_kernel
from bandit_envs.core.problem import Reference
from bandit_envs.core.streams import MOVE, Purpose, pick, stream, uniform
from bandit_envs.problems.learning.family import DEFAULT_ARMS, Learning, arm_count, best_total
from bandit_envs.problems.learning.statistics import COUNT, FIRST_OWN, LearningState, cell
from bandit_envs.theory.lai_robbins import markov_lai_robbins_constant
from bandit_envs.theory.markov_chains import irreducible_chains, stationary_laws
from bandit_envs.theory.sample_model import SampleModel


class ChainState(LearningState):
    order: Ints
    last_seen: Ints
    """Each arm's state at its latest play, or -1 before the first."""


class MarkovRewards(Learning[ChainState]):
    """Play K of N unknown Markov chains, each of which moves only when it is played.

    A played arm shows its state, pays that state's reward, and then moves unseen (Anantharam,
    Varaiya and Walrand 1987). An arm's mean is its reward under its stationary law.

    ## Keywords

    | Keyword | Default | Meaning |
    |---|---|---|
    | `P` | two-state arms | (N, S, S), irreducible; a row is the present state; hidden |
    | `r` | S values evenly spaced from 0 to 1 | each state's reward, in [0, 1]; public |
    | `n_arms` | the length of `P`, else 9 | N, at least 2 |
    | `n_plays`, `horizon`, `action`, `shuffle` | | as in `BernoulliBandit-v0` |

    Default arm i has the mean m = i / (N + 1): it moves from 0 to 1 with chance 0.2 m, and stays
    in 1 with chance 0.8 + 0.2 m.

    ## Actions

    As in `BernoulliBandit-v0`.

    ## Observation

    That of `BernoulliBandit-v0`, with these features of each arm before `played`.

    | Feature | Value |
    |---|---|
    | `state_x` | 1 if x is the state last seen; all 0 before the first play |
    | `moves_x_y` | the moves seen from x to y, over H |

    ## Rewards

    The sum of `r` over the states that the played arms show.

    ## Start and end

    Each arm starts, unseen, in its stationary law. The episode terminates after T steps.

    ## Reference

    The oracle: T times the sum of the K largest means. Regret is counted from the means. It is not
    the reference minus the return, since a policy tends to leave arms in their bad states.
    """

    def __init__(
        self,
        P: ArrayLike | None = None,
        r: ArrayLike | None = None,
        n_arms: int | None = None,
        n_plays: int = 1,
        horizon: int = 1000,
        action: str = "scores",
        shuffle: bool = True,
    ) -> None:
        self._one_parameter_family = P is None
        if P is None:
            count = arm_count(n_arms, {}, DEFAULT_ARMS)
            rises = 0.2 * np.arange(1, count + 1)[:, None] / (count + 1) + [0, 0.8]
            P = np.stack([1 - rises, rises], axis=2)
        self._chains = irreducible_chains("P", P)
        count, states = (
            arm_count(n_arms, {"P": self._chains[:, 0, 0]}, 0),
            range(self._chains.shape[1]),
        )
        rewards = np.linspace(0, 1, len(states)) if r is None else checks.floats("r", r)
        self._rewards = checks.flat_list("r", rewards, len(states), "states in P")
        checks.require("r", rewards, (rewards >= 0) & (rewards <= 1), "a reward from 0 to 1")
        own = [*(f"state_{x}" for x in states), *(f"moves_{x}_{y}" for x in states for y in states)]
        model = SampleModel(state_rewards=tuple(rewards.tolist()))
        super().__init__(model, count, n_plays, horizon, action, shuffle, own)
        laws = stationary_laws(self._chains)
        self._means = laws @ rewards
        # Row -1, for an arm not yet seen, is its stationary law.
        self._next_state = np.concatenate([self._chains, laws[:, None]], axis=1).cumsum(axis=2)

    def start(self, key: Keys, purpose: Purpose) -> ChainState:
        order, public = self.order(key), self.description
        state = ChainState(key, public, self._means[order])
        state.best = best_total(state.means, np.ones(public.n_plays))
        state.order, state.last_seen = order, np.full(order.shape, -1)
        return state

    def play(self, state: ChainState, arms: Ints) -> None:
        _show(
            self._next_state,
            self._rewards,
            1 / self._unit,
            state.key,
            state.order,
            state.means,
            state.best,
            arms,
            state.last_seen,
            state.samples,
            state.reward,
            state.regret,
            state.observation,
        )
        state.record(arms, self._unit)

    def reference(self) -> Reference:
        return self.oracle(self._means)

    def regret_constant(self) -> float | None:
        if not self._one_parameter_family:
            return None
        return markov_lai_robbins_constant(self._chains, self._rewards, self.description.n_plays)


@lean_kernel
def _show(
    next_state: Floats,
    rewards: Floats,
    step: float,
    key: Keys,
    order: Ints,
    means: Floats,
    best: Floats,
    arms: Ints,
    last_seen: Ints,
    samples: Floats,
    reward: Floats,
    regret: Floats,
    observation: Observations,
) -> None:
    """A move is drawn when it is first seen, from (arm, its number of plays), as if made before."""
    n_arms, n_states = len(order), len(rewards)
    for place in range(len(arms)):
        for row in range(len(key)):
            arm = arms[place, row]
            last = last_seen[arm, row]
            plays = int(observation[cell(COUNT, arm, n_arms), row] / step)
            lot = uniform(stream(key[row], MOVE, plays), arm)
            now = last_seen[arm, row] = pick(next_state[order[arm, row], last], lot)
            if last >= 0:
                observation[cell(FIRST_OWN + last, arm, n_arms), row] = 0
                observation[cell(FIRST_OWN + (last + 1) * n_states + now, arm, n_arms), row] += step
            observation[cell(FIRST_OWN + now, arm, n_arms), row] = 1
            samples[place, row] = rewards[now]
            reward[row] = (reward[row] if place else 0.0) + rewards[now]
            regret[row] = (regret[row] if place else best[row]) - means[arm, row]
