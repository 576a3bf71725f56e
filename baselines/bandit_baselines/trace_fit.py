"""The table that `bandit-envs fit` prints."""

from typing import Any

import pandas as pd

from bandit_envs.problems.channels.trace import load_trace
from bandit_envs.theory.channel_model import count_moves, fit_channels


def fit_table(trace: Any) -> pd.DataFrame:
    """Each channel's add-one estimates, and the counts of moves that they rest on."""
    idle = load_trace(trace)
    model, moves = fit_channels(idle), count_moves(idle).astype(int)
    p01, p11 = model.p01[0], model.p11[0]
    estimates = {"p01": p01, "p11": p11, "correlation": p11 - p01, "idle_share": idle.mean(axis=0)}
    counts = {f"n{before}{after}": moves[before, after] for before in (0, 1) for after in (0, 1)}
    return pd.DataFrame({"channel": range(model.n_arms), **estimates, **counts})
