"""RestlessChannels-v0."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bandit_envs.core import checks
from bandit_envs.core.actions import actions_for
from bandit_envs.core.arrays import Flags, Floats, Ints, Keys
from bandit_envs.core.features import Features
from bandit_envs.core.jit import lean_kernel
from bandit_envs.core.problem import KNOWN_MODEL, LEARNING, Description, Reference
from bandit_envs.core.streams import MOVE, START, Purpose, shuffled, stream, uniform, uniforms
from bandit_envs.problems.channels.hidden import HIDDEN_FEATURES, HiddenState
from bandit_envs.problems.channels.sensing import (
    KNOWN_FEATURES,
    Channels,
    ChannelState,
    KnownState,
)
from bandit_envs.theory.channel_bound import channel_bound
from bandit_envs.theory.channel_model import ChannelModel
from bandit_envs.theory.channel_optimum import channel_optimum, is_small


class RestlessChannels(Channels[ChannelState]):
    """Sense K of N two-state Markov channels; each idle one that is sensed pays its bandwidth.

    The channels are Gilbert-Elliott chains, and all of them move in every slot, sensed or not
    (Zhao, Krishnamachari and Liu 2008; Liu and Zhao 2010). State 1 is idle and 0 is busy.

    ## Keywords

    | Keyword | Default | Meaning |
    |---|---|---|
    | `p01` | .02, .03, .05, .08, .15, .55, .70, .40 | P(idle next, given busy) |
    | `p11` | .94, .92, .88, .85, .70, .55, .30, .60 | P(idle next, given idle) |
    | `n_arms` | the length of the lists given, else 8 | N; default lists are cut or repeated |
    | `n_plays` | 1 | K, from 1 to N |
    | `bandwidth` | 1.0 | the reward for sensing an idle channel |
    | `initial_belief` | p01 / (1 + p01 - p11) | P(idle in slot 0); required if p01 = 0, p11 = 1 |
    | `known_model` | `True` | `False` hides p01 and p11, and shuffles the channels at each reset |
    | `changes` | none | `[{"slot": s, "p01": ..., "p11": ...}, ...]`, with rising slots from 1 |
    | `horizon` | 1000 | T, the slots in an episode |
    | `discount` | 1.0 | the objective's discount; the rewards of `step` are not discounted |
    | `action` | `"scores"` | `"scores"` or `"arms"`; used when K > 1 |

    `p01`, `p11`, `bandwidth` and `initial_belief` take a number or a list of N. A change governs
    the move out of its slot and of all later ones; a value that it leaves out stays as it was.

    ## Actions

    With K = 1, the channel to sense. With K > 1, a score in [-1, 1] for each channel: the K
    highest are sensed, with ties broken at random. With `action="arms"`, K distinct channels.

    ## Observation

    Each feature in turn for all N channels, so `observation[:N]` is the belief.

    | Feature | Value |
    |---|---|
    | `belief` | P(idle) in the slot about to be played |
    | `p01`, `p11` | those for the move out of that slot |
    | `bandwidth` | divided by the largest |
    | `played`, `seen_idle` | 1 if sensed in the last slot; 1 if it was also idle |

    With `known_model=False`, `p01` and `p11` are add-one estimates from sensings in adjacent
    slots, `belief` follows them (1/2 if never sensed), and these features come before `played`.
    Counts and ages x are shown as log(1 + x) / log(1 + T).

    | Feature | Value |
    |---|---|
    | `n00`, `n01`, `n10`, `n11` | pairs of adjacent sensings that showed those two states |
    | `n_idle`, `n_busy` | all sensings that showed that state |
    | `last_state` | +1 idle, -1 busy, 0 never sensed |
    | `log_age` | slots since it was sensed, 1 just after; the slots so far if never |

    ## Rewards

    The sum of the bandwidths of the sensed channels that are idle.

    ## Start and end

    Each channel starts idle with its `initial_belief`. The episode is truncated after T slots.

    ## Reference

    The exact optimum if T * C(N, K) * 2^K * (2T)^(N - K) is at most 10^7, else the Lagrangian
    upper bound for T slots. Both foresee `changes`. For hidden channels it is the known model's
    value, and so always an upper bound.
    """

    def __init__(
        self,
        p01: ArrayLike | None = None,
        p11: ArrayLike | None = None,
        n_arms: int | None = None,
        n_plays: int = 1,
        bandwidth: ArrayLike = 1.0,
        initial_belief: ArrayLike | None = None,
        known_model: bool = True,
        changes: Sequence[Mapping[str, Any]] = (),
        horizon: int = 1000,
        discount: float = 1.0,
        action: str = "scores",
    ) -> None:
        self._model = model = ChannelModel(
            p01,
            p11,
            n_arms=n_arms,
            bandwidth=bandwidth,
            initial_belief=initial_belief,
            changes=changes,
        )
        self._known = checks.flag("known_model", known_model)
        self._changing = len(model.starts) > 1
        actions = actions_for(model.n_arms, n_plays, action)
        _, horizon, discount = model.check_objective(n_plays, horizon, discount)
        shown = KNOWN_FEATURES if self._known else HIDDEN_FEATURES
        self.description = Description(
            Features(model.n_arms, shown),
            actions,
            horizon,
            discount,
            model if self._known else None,
            KNOWN_MODEL if self._known else LEARNING,
        )

    def start(self, key: Keys, purpose: Purpose) -> ChannelState:
        model, features = self._model, self.description.features
        slot = np.zeros(len(key), np.int64)
        if self._known:
            order = np.arange(model.n_arms)[:, None]
            state: ChannelState = KnownState(key, features, model)
        else:
            order = shuffled(key, model.n_arms)
            state = HiddenState(key, features, model, order)
        state.idle = uniforms(key, START, slot, model.n_arms) < model.initial_belief[order]
        return state

    def play(self, state: ChannelState, arms: Ints) -> None:
        if type(state) is HiddenState:
            state.learn(arms, self.description.horizon)
            p01, p11, order = state.true_p01, state.true_p11, state.order
        else:
            p01, p11, order = state.p01, state.p11, None
        state.sense(arms)
        _move(state.key, state.t, state.source, p01, p11, state.idle)
        model = self._model
        if self._changing and _change(model.starts, model.p01, model.p11, order, state.t, p01, p11):
            state.show_model(self.description.features)

    def reference(self) -> Reference:
        public = self.description
        objective = (public.n_plays, public.horizon, public.discount)
        if not is_small(public.n_arms, public.n_plays, public.horizon):
            return Reference(channel_bound(self._model, *objective), "upper bound")
        value = channel_optimum(self._model, *objective)
        return Reference(value, "optimum" if self._known else "upper bound")


@lean_kernel
def _move(key: Keys, t: Ints, source: Keys, p01: Floats, p11: Floats, idle: Flags) -> None:
    """The draws ignore the action, so every agent meets the same channels."""
    for row in range(len(key)):
        source[row] = stream(key[row], MOVE, t[row])
    for arm in range(len(idle)):
        for row in range(len(key)):
            from_busy, from_idle = p01[arm, row], p11[arm, row]
            chance = from_idle if idle[arm, row] else from_busy
            idle[arm, row] = uniform(source[row], arm) < chance


@lean_kernel
def _change(
    starts: Ints, p01s: Floats, p11s: Floats, order: Ints | None, t: Ints, p01: Floats, p11: Floats
) -> bool:
    """Give the next regime to each episode whose next slot starts one. Says whether any did."""
    changed, slot, regime = False, -1, 0
    for row in range(len(t)):
        if t[row] + 1 != slot:
            slot = t[row] + 1
            regime = min(np.searchsorted(starts, slot), len(starts) - 1)
        if starts[regime] == slot:
            changed = True
            for arm in range(len(p01)):
                channel = arm if order is None else order[arm, row]
                p01[arm, row], p11[arm, row] = p01s[regime, channel], p11s[regime, channel]
    return changed
