"""Whittle's relaxation: one price for every play, in place of exactly K plays in each slot."""

import math
from collections.abc import Callable

_TOLERANCE = 1e-11


def discounted_slots(horizon: int, discount: float) -> float:
    """The sum of `discount**t` over an episode."""
    if discount == 1:
        return float(horizon)
    return -math.expm1(horizon * math.log(discount)) / (1 - discount)


def least_bound(bound_at: Callable[[float], tuple[float, float]], low: float, high: float) -> float:
    """The minimum over [low, high] of a convex `bound_at(price) -> (bound, slope)`.

    Each new price is where the tangents at the two ends cross. The result is a value that the
    function takes, so it is a valid bound however far the search got.
    """
    (left, left_slope), (right, right_slope) = bound_at(low), bound_at(high)
    while left_slope < 0 < right_slope:
        price = low + (left - right + right_slope * (high - low)) / (right_slope - left_slope)
        best, floor = min(left, right), left + left_slope * (price - low)
        if best - floor <= _TOLERANCE * abs(best) or not low < price < high:
            break
        bound, slope = bound_at(price)
        if slope < 0:
            low, left, left_slope = price, bound, slope
        else:
            high, right, right_slope = price, bound, slope
    return min(left, right)
