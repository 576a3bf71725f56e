"""The Whittle index of a Gilbert-Elliott channel, in closed form (Liu and Zhao 2010)."""

import math

import numpy as np
from numpy.typing import ArrayLike

from bandit_envs.core import checks
from bandit_envs.core.arrays import Floats
from bandit_envs.core.jit import kernel
from bandit_envs.theory.channel_model import next_belief, stationary_belief


def channel_whittle_index(
    belief: ArrayLike, p01: ArrayLike, p11: ArrayLike, discount: float = 1.0
) -> Floats:
    """The least price of a play at which it is best to leave a channel of bandwidth 1 unsensed.

    `belief`, `p01` and `p11` broadcast. `discount=1.0` gives the average-reward index.
    """
    discount = checks.fraction("discount", discount)
    given = {"belief": belief, "p01": p01, "p11": p11}
    arrays = [checks.probabilities(name, value) for name, value in given.items()]
    try:
        beliefs, p01s, p11s = np.broadcast_arrays(*arrays)
    except ValueError:
        shapes = ", ".join(str(array.shape) for array in arrays)
        raise ValueError(f"belief, p01 and p11 must broadcast, but have shapes {shapes}") from None
    indices = _indices(beliefs.flatten(), p01s.flatten(), p11s.flatten(), discount)
    return indices.reshape(beliefs.shape)[()]


@kernel
def _indices(belief: Floats, p01: Floats, p11: Floats, discount: float) -> Floats:
    indices = np.empty(len(belief))
    for cell in range(len(belief)):
        indices[cell] = index_of_belief(belief[cell], p01[cell], p11[cell], discount)
    return indices


@kernel
def index_of_belief(belief: float, p01: float, p11: float, discount: float) -> float:
    if belief <= min(p01, p11) or belief >= max(p01, p11):
        return belief
    if p11 > p01:
        return _sticky_index(belief, p01, p11, discount)
    return _alternating_index(belief, p01, p11, discount)


@kernel
def _sticky_index(belief: float, p01: float, p11: float, discount: float) -> float:
    """p01 < belief < p11."""
    moving = p01 + (1 - p11)
    stationary = stationary_belief(p01, p11) if p01 > 0 else 0.0
    if belief >= stationary:
        return belief / (1 - discount * p11 + discount * belief)
    # After a busy slot, the belief takes `rests` slots to pass the present one, reaching `passed`.
    log_memory = math.log1p(-moving)
    rests = max(1.0, np.floor(math.log1p(-belief / stationary) / log_memory))
    passed = -stationary * math.expm1((rests + 1) * log_memory)
    waited = -math.expm1(rests * math.log(discount)) / (1 - discount) if discount < 1 else rests
    later = discount ** (rests + 1) * passed if discount < 1 else passed
    # belief - discount * next_belief(belief), without its cancellation near the stationary belief
    drift = (1 - discount) * belief - discount * moving * (stationary - belief)
    return (drift * (1 + discount * waited) + later) / (
        1 - discount * p11 + discount * waited * drift + later
    )


@kernel
def _alternating_index(belief: float, p01: float, p11: float, discount: float) -> float:
    """p11 < belief < p01.

    At discount 1 the index is flat from the stationary belief to `rebound`. The brackets make it
    the same bits there, and no lower at `rebound`, so that a second criterion can settle the tie.
    """
    rebound = next_belief(p11, p01, p11)
    if belief >= rebound:
        return (discount * p01 + (1 - discount) * belief) / (1 + discount * (p01 - belief))
    gain = discount * p01 + (belief - discount * max(belief, next_belief(belief, p01, p11)))
    return gain / (1 + discount * ((p01 - discount * rebound) + (discount * p01 - gain)))
