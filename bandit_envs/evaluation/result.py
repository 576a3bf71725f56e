"""What an evaluation returns."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bandit_envs.core.arrays import Floats, Ints
from bandit_envs.core.jit import lean_kernel

_CURVE_POINTS = 100


def curve_steps(horizon: int) -> Ints:
    """The step counts after which returns are noted: a bounded number, ending at the horizon."""
    return np.unique(np.ceil(np.linspace(0, horizon, _CURVE_POINTS + 1)[1:])).astype(np.int64)


class Block(NamedTuple):
    """Episodes that were played together."""

    so_far: Floats
    """(curve points, episodes): the return after each of `curve_steps`."""
    lengths: Ints


@dataclass(frozen=True, eq=False)
class Curve:
    """The mean return after each of `steps`, and its standard error."""

    steps: Ints
    mean: Floats
    error: Floats


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """One agent's test episodes. Entry i is the same episode for every agent under one seed."""

    returns: Floats
    """The sum of `discount**t * reward`."""
    lengths: Ints
    curve: Curve
    regret: Floats | None = None
    """None where the problem has no oracle to measure it against."""

    def __repr__(self) -> str:
        return f"Result(mean return {self.returns.mean():.6g} over {len(self.returns)} episodes)"


def gather(blocks: Iterable[Block], horizon: int) -> Result:
    steps = curve_steps(horizon)
    sums = np.zeros((2, len(steps)))
    returns, lengths = [], []
    for block in blocks:
        _add_in_order(block.so_far, sums)
        returns.append(block.so_far[-1].copy())
        lengths.append(block.lengths)
    episodes = sum(map(len, returns))
    mean, mean_square = sums / episodes
    error = np.sqrt(np.maximum(mean_square - mean**2, 0) / max(episodes - 1, 1))
    return Result(np.concatenate(returns), np.concatenate(lengths), Curve(steps, mean, error))


@lean_kernel
def _add_in_order(values: Floats, sums: Floats) -> None:
    """One episode at a time, so that the sums' bits do not depend on the blocks."""
    for row in range(values.shape[1]):
        for point in range(len(values)):
            sums[0, point] += values[point, row]
            sums[1, point] += values[point, row] ** 2
