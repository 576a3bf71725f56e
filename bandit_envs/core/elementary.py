"""Logarithm and exponential that vectorise, where the C library's are called one value at a time.

Both are good to a few units in the last place, and give the same bits on every machine.
"""

import math
from typing import Any

import numpy as np
from numba import float64
from numba.extending import intrinsic

from bandit_envs.core.jit import inlined_kernel

_LN2, _LN2_HIGH, _LN2_LOW = math.log(2), 6.93147180369123816490e-01, 1.90821492927058770002e-10
_ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
_ATANH_TERMS = tuple(2 / (2 * power + 1) for power in range(9, -1, -1))
_EXP_TERMS = tuple(1 / math.factorial(power) for power in range(12, -1, -1))
_LARGEST_EXPONENT = 700.0


@inlined_kernel
def log(value: float) -> float:
    """For a finite value of at least 1e-307."""
    pattern = np.float64(value).view(np.int64)
    twos = (pattern - _ROOT_HALF_BITS) >> 52
    near_one = np.int64(pattern - (twos << 52)).view(np.float64)
    ratio = (near_one - 1) / (near_one + 1)
    return float(twos * _LN2 + ratio * _polynomial(_ATANH_TERMS, ratio * ratio))


@inlined_kernel
def exp(value: float) -> float:
    """Beyond 700 either way, it stays at its value there."""
    value = min(max(value, -_LARGEST_EXPONENT), _LARGEST_EXPONENT)
    twos = np.rint(value * (1 / _LN2))
    near_zero = value - twos * _LN2_HIGH - twos * _LN2_LOW
    scale = np.int64((np.int64(twos) + 1023) << 52).view(np.float64)
    return float(scale * _polynomial(_EXP_TERMS, near_zero))


@inlined_kernel
def _polynomial(terms: tuple[float, ...], x: float) -> float:
    """Highest power first."""
    value = terms[0]
    for term in range(1, len(terms)):
        value = _multiply_add(value, x, terms[term])  # type: ignore[call-arg]
    return value


@intrinsic
def _multiply_add(typing_context: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c in one instruction. Asked for by name, it rounds alike in every copy of a loop."""
    signature = float64(float64, float64, float64)
    return signature, lambda context, builder, signature, arguments: builder.fma(*arguments)
