"""The K best arms of each episode, in falling order, with ties broken at random."""

import numpy as np

from bandit_envs.core.arrays import Flags, Floats, Ints, Keys
from bandit_envs.core.jit import kernel, lean_kernel
from bandit_envs.core.streams import TIES, bits, stream

_MOST_SWEEPS = 16
_FEW_ARMS = 64


def best_arms(scores: Floats, second: Floats, count: int, key: Keys, t: Ints) -> Ints:
    """Rank by `scores`, then by `second`, then by lot: (arms, episodes) -> (count, episodes).

    A sweep serves the whole batch on vector instructions, but finds one arm and settles no tie.
    A heap takes the episodes that the sweeps leave.
    """
    sweeps = count <= _MOST_SWEEPS and count <= len(key)
    floor = None
    if not sweeps and len(scores) > _FEW_ARMS:  # most arms then never enter the heap
        floor = np.sort(scores, axis=0)[-count].copy()  # quicker than np.partition, given ties
    return _best_arms(scores, second, count, key, t, sweeps, floor)


@kernel
def _best_arms(
    scores: Floats,
    second: Floats,
    count: int,
    key: Keys,
    t: Ints,
    sweeps: bool,
    floor: Floats | None,
) -> Ints:
    arms = np.empty((count, len(key)), np.int64)
    unsettled = np.ones(len(key), np.bool_)
    if sweeps and not _sweep(scores, arms, unsettled):
        return arms
    for row in range(len(key)):
        if unsettled[row]:
            least = -np.inf if floor is None else floor[row]
            _sort(
                scores[:, row], second[:, row], least, stream(key[row], TIES, t[row]), arms[:, row]
            )
    return arms


@kernel
def _sweep(scores: Floats, arms: Ints, tied: Flags) -> bool:
    """Fill each place with the best arm below the place before it. Says whether any were tied."""
    n_arms, n_rows = scores.shape
    top, ceiling = np.empty(n_rows), np.empty(n_rows)
    any_tied = False
    for place in range(len(arms)):
        for row in range(n_rows):
            ceiling[row] = top[row] if place else np.nan  # nothing is >= NaN, not even infinity
            top[row] = -np.inf
            arms[place, row] = -1
        for arm in range(n_arms):
            for row in range(n_rows):
                score = -np.inf if scores[arm, row] >= ceiling[row] else scores[arm, row]
                best, holder = top[row], arms[place, row]
                arms[place, row] = arm if score > best else (-1 if score == best else holder)
                top[row] = score if score > best else best
        for row in range(n_rows):
            tied[row] = (tied[row] & (place > 0)) | (arms[place, row] < 0)
            any_tied |= tied[row]
    return any_tied


@lean_kernel
def _sort(scores: Floats, second: Floats, least: float, lots: np.uint64, heap: Ints) -> None:
    """Keep the best arms in a heap with the worst on top, then empty it from the back."""

    def ahead(one: int, other: int) -> bool:
        if scores[one] != scores[other]:
            return bool(scores[one] > scores[other])
        if second[one] != second[other]:
            return bool(second[one] > second[other])
        return bool(bits(lots, one) > bits(lots, other))

    def sink(arm: int, place: int, size: int) -> None:
        while 2 * place + 1 < size:
            child = 2 * place + 1
            if child + 1 < size and ahead(heap[child], heap[child + 1]):
                child += 1
            if not ahead(arm, heap[child]):
                break
            heap[place] = heap[child]
            place = child
        heap[place] = arm

    count = len(heap)
    empty = count
    for arm in range(len(scores)):
        if scores[arm] < least:
            continue
        if empty:
            empty -= 1
            sink(arm, empty, count)
        elif ahead(arm, heap[0]):
            sink(arm, 0, count)
    for size in range(count - 1, 0, -1):
        worst = heap[0]
        sink(heap[size], 0, size)
        heap[size] = worst
