"""ChannelTrace-v0."""

import functools
import os
from typing import Any

import numpy as np

from bandit_envs.core import checks
from bandit_envs.core.actions import actions_for
from bandit_envs.core.arrays import Flags, Ints, Keys
from bandit_envs.core.features import Features
from bandit_envs.core.jit import lean_kernel
from bandit_envs.core.problem import KNOWN_MODEL, Description, Reference
from bandit_envs.core.streams import START, Purpose, uniforms
from bandit_envs.problems.channels.sensing import KNOWN_FEATURES, Channels, KnownState
from bandit_envs.problems.channels.trace_file import read_trace
from bandit_envs.theory.channel_model import ChannelModel, fit_channels


class TraceState(KnownState):
    cursor: Ints
    """The row of the trace that each episode reads next."""


class ChannelTrace(Channels[TraceState]):
    """Sense K of N channels whose states are replayed from a measured trace.

    The first rows of the trace are its training part and the rest its test part. A
    Gilbert-Elliott model is fitted to the training part, by add-one estimates, and the agent is
    shown that model and its beliefs. Bandwidths are 1.

    ## Keywords

    | Keyword | Default | Meaning |
    |---|---|---|
    | `trace` | a simulated one | a file or an array, slots by channels; 1 is idle and 0 busy |
    | `train_fraction` | 0.5 | the share of the rows in the training part; each part needs 2 |
    | `split` | `None` | `"train"` or `"test"`: the part that every episode replays |
    | `n_plays` | 1 | K, from 1 to N |
    | `horizon` | 1000, or the shorter part's rows if fewer | T; it must fit each part replayed |
    | `discount` | 1.0 | the objective's discount; the rewards of `step` are not discounted |
    | `action` | `"scores"` | `"scores"` or `"arms"`; used when K > 1 |

    With `split=None`, a stepped env and validation replay the training part, while `evaluate`,
    `compare` and `reference` use the test part. The default trace is 10,000 slots simulated from
    the default channels of `RestlessChannels-v0`.

    ## Actions

    As in `RestlessChannels-v0`.

    ## Observation

    That of `RestlessChannels-v0` with a known model: `belief`, `p01`, `p11`, `bandwidth`,
    `played` and `seen_idle`, under the fitted model.

    ## Rewards

    The number of sensed channels that are idle.

    ## Start and end

    An episode replays a window of T adjacent rows, drawn evenly from its part, and is then
    truncated. Beliefs start at the fitted model's stationary ones. Windows overlap, so an
    interval over episodes describes this trace, not future traffic.

    ## Reference

    An upper bound: what an agent that saw every channel would earn, averaged over all windows.
    It is loose, but it holds, which the fitted model's Lagrangian bound does not.
    """

    def __init__(
        self,
        trace: Any = None,
        train_fraction: float = 0.5,
        split: str | None = None,
        n_plays: int = 1,
        horizon: int | None = None,
        discount: float = 1.0,
        action: str = "scores",
    ) -> None:
        self._trace = load_trace(trace)
        n_rows, n_arms = self._trace.shape
        boundary = int(checks.fraction("train_fraction", train_fraction) * n_rows)
        shorter = min(boundary, n_rows - boundary)
        if shorter < 2:
            raise ValueError(
                f"train_fraction={train_fraction} splits the trace's {n_rows} rows into {boundary} "
                f"and {n_rows - boundary}, but each part needs at least 2"
            )
        parts = {"train": range(boundary), "test": range(boundary, n_rows)}
        if split is not None:
            parts = {split: parts[checks.choice("split", split, parts)]}
        self._model = fit_channels(self._trace[:boundary])
        actions = actions_for(n_arms, n_plays, action)
        horizon = min(1000, shorter) if horizon is None else horizon
        _, horizon, discount = self._model.check_objective(n_plays, horizon, discount)
        for name, rows in parts.items():
            if horizon > len(rows):
                raise ValueError(
                    f"horizon is {horizon:,}, but the trace's {name} part has {len(rows):,} rows"
                )
        self._parts = {
            purpose: parts[split or ("test" if purpose == Purpose.TEST else "train")]
            for purpose in Purpose
        }
        features = Features(n_arms, KNOWN_FEATURES)
        self.description = Description(
            features, actions, horizon, discount, self._model, KNOWN_MODEL, model_is_exact=False
        )

    def start(self, key: Keys, purpose: Purpose) -> TraceState:
        state = TraceState(key, self.description.features, self._model)
        rows = self._parts[purpose]
        windows = len(rows) - self.description.horizon + 1
        state.cursor = rows.start + (uniforms(key, START, state.t, 1)[0] * windows).astype(np.int64)
        _replay(self._trace, state.cursor, state.idle)
        return state

    def play(self, state: TraceState, arms: Ints) -> None:
        state.sense(arms)
        _replay(self._trace, state.cursor, state.idle)

    def reference(self) -> Reference:
        public, rows = self.description, self._parts[Purpose.TEST]
        best = np.minimum(self._trace[rows.start : rows.stop].sum(axis=1), public.n_plays)
        so_far = np.concatenate([[0], best.cumsum()])
        windows = len(rows) - public.horizon + 1
        slot_means = (so_far[windows:] - so_far[:-windows]) / windows
        return Reference(
            float(slot_means @ public.discount ** np.arange(public.horizon)), "upper bound"
        )


def load_trace(trace: Any) -> Flags:
    """A file, an array or None, as a (slots, channels) array of its own."""
    if trace is None:
        return _simulated_trace().copy()
    idle = read_trace(trace) if isinstance(trace, str | os.PathLike) else _from_array(trace)
    n_rows, n_arms = idle.shape
    if n_arms > max(32, 4 * n_rows):
        raise ValueError(
            f"trace has {n_rows} slots of {n_arms:,} channels, so it looks transposed: "
            "it needs a row for each slot and a column for each channel"
        )
    return idle


def _from_array(trace: Any) -> Flags:
    if np.ma.is_masked(trace):
        raise ValueError("trace has masked cells, but every slot needs a state for each channel")
    try:
        cells = np.asarray(trace)
    except ValueError:
        raise ValueError("trace must have the same number of channels in every row") from None
    if cells.ndim != 2 or not cells.size:
        raise ValueError(
            f"trace must be a file or a table of slots by channels, not {checks.show(trace)}"
        )
    if cells.dtype.kind not in "biuf":
        cells = np.array(
            trace, dtype=object
        )  # each cell as it was given, so that a bad one is named
    idle = np.ascontiguousarray(cells == 1)
    expectation = "0 or 1 (drop any column of slot numbers, and threshold readings in dBm)"
    checks.require("trace", cells, idle | (cells == 0), expectation)
    return idle


@functools.cache
def _simulated_trace() -> Flags:
    model = ChannelModel()
    draws = np.random.RandomState(2010).random_sample((10_000, model.n_arms))
    trace, after_idle, after_busy = (
        draws < model.initial_belief,
        draws < model.p11,
        draws < model.p01,
    )
    for t in range(1, len(trace)):
        trace[t] = np.where(trace[t - 1], after_idle[t], after_busy[t])
    return trace


@lean_kernel
def _replay(trace: Flags, cursor: Ints, idle: Flags) -> None:
    """Read each episode's next row. What is read past a window's end is never shown."""
    for row in range(len(cursor)):
        slot = min(cursor[row], len(trace) - 1)
        for arm in range(len(idle)):
            idle[arm, row] = trace[slot, arm]
        cursor[row] += 1
