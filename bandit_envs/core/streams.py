"""Counter-based randomness: a draw is a function of (episode key, use, time, arm).

Nothing depends on the actions, on the order of the draws or on the batch, so every agent meets
the same world. The mixing function is SplitMix64's (Steele, Lea and Flood 2014).
"""

import hashlib
from enum import IntEnum

import numpy as np

from bandit_envs.core.arrays import Floats, Ints, Keys
from bandit_envs.core.jit import inlined_kernel, kernel

# What a draw is used for. Renumbering one changes every seeded episode.
START, MOVE, SHUFFLE, TIES, SAMPLE, EPISODE = range(6)

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


class Purpose(IntEnum):
    """What an episode is for. Episodes of different purposes are independent under one seed."""

    TRAIN = 0
    VALIDATE = 1
    TEST = 2


def root_key(seed: int, owner: str) -> np.uint64:
    """The key of a seed of any size. Different owners get unrelated keys from the same seed."""
    digest = hashlib.blake2b(f"{owner} {seed}".encode(), digest_size=8).digest()
    return np.uint64(int.from_bytes(digest, "little"))


@kernel
def _mix(value: np.uint64) -> np.uint64:
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


@kernel
def bits(source: np.uint64, number: int) -> np.uint64:
    """Draw `number` of a stream, as 64 bits. No two draws of one stream are equal."""
    return _mix(source + np.uint64(number + 1) * _GOLDEN)


@kernel
def hash_of(first: float, second: float, third: float) -> np.uint64:
    """For tables that remember a function of three numbers."""
    return _mix(np.float64(first + np.pi * second + np.e * third).view(np.uint64))


@kernel
def stream(key: np.uint64, use: int, t: int) -> np.uint64:
    """The stream that an episode draws from for one use at one time."""
    return bits(bits(key, use), t)


@kernel
def uniform(source: np.uint64, number: int) -> float:
    """Draw `number` of a stream, in [0, 1)."""
    return float(np.int64(bits(source, number) >> np.uint64(11))) * 2.0**-53


@kernel
def sources(key: Keys, use: int, t: Ints) -> Keys:
    """Each episode's stream."""
    streams = np.empty_like(key)
    for row in range(len(key)):
        streams[row] = stream(key[row], use, t[row])
    return streams


@kernel
def uniforms(key: Keys, use: int, t: Ints, count: int) -> Floats:
    """The first `count` draws of each episode's stream: (count, episodes)."""
    streams, draws = sources(key, use, t), np.empty((count, len(key)))
    for number in range(count):
        for row in range(len(key)):
            draws[number, row] = uniform(streams[row], number)
    return draws


def shuffled(key: Keys, count: int) -> Ints:
    """An even draw from the orders of `count` things, for each episode: (count, episodes)."""
    return uniforms(key, SHUFFLE, np.zeros(len(key), np.int64), count).argsort(axis=0)


@inlined_kernel
def pick(cumulative: Floats, lot: float) -> int:
    """The outcome of a uniform `lot`, given cumulative chances that end near 1."""
    threshold, outcome = lot * cumulative[-1], 0
    for place in range(len(cumulative) - 1):
        outcome += cumulative[place] <= threshold
    return outcome


@kernel
def episode_keys(roots: Keys, purpose: int, numbers: Ints) -> Keys:
    """The key of episode `numbers[i]` under `roots[i]`."""
    keys = np.empty_like(roots)
    for row in range(len(roots)):
        keys[row] = bits(stream(roots[row], EPISODE, purpose), numbers[row])
    return keys
