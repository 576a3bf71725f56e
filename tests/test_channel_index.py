import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from bandit_envs.theory import channel_whittle_index
from helpers import chances

STICKY = [0.1, 0.25, 0.35, 0.45, 0.5, 0.7, 0.9]
ALTERNATING = [0.3, 0.45, 0.55, 0.58, 0.63, 0.7, 0.9]


@pytest.mark.parametrize(
    ("belief", "p01", "p11", "discount", "expected"),
    [
        (
            STICKY,
            0.2,
            0.8,
            1,
            [
                0.1,
                0.2857142857143,
                0.4491525423729,
                0.6214207048458,
                0.7142857142857,
                0.7777777777778,
                0.9,
            ],
        ),
        (
            STICKY,
            0.2,
            0.8,
            0.9,
            [
                0.1,
                0.2822966507177,
                0.439316829121,
                0.6021101991541,
                0.6849315068493,
                0.7692307692308,
                0.9,
            ],
        ),
        (
            ALTERNATING,
            0.8,
            0.4,
            1,
            [
                0.3,
                0.4736842105263,
                0.6470588235294,
                0.6896551724138,
                0.6896551724138,
                0.7272727272727,
                0.9,
            ],
        ),
        (
            ALTERNATING,
            0.8,
            0.4,
            0.9,
            [
                0.3,
                0.4712041884817,
                0.635838150289,
                0.6768748912476,
                0.6839025242379,
                0.7247706422018,
                0.9,
            ],
        ),
        (
            0.3,
            [0, 1, 0.1, 0, 0.5],
            [1, 0, 1, 0.8, 0.5],
            0.9,
            [0.8108108108108, 0.4109589041096, 0.4574656982688, 0.5454545454545, 0.3],
        ),
        # The belief chain of (.8, .4): ages 1 to 3 after busy, then after idle.
        (
            [0.8, 0.48, 0.608, 0.4, 0.64, 0.544],
            0.8,
            0.4,
            0.9,
            [0.8, 0.5172413793103, 0.6808035714286, 0.4, 0.6853146853147, 0.625],
        ),
    ],
)
def test_reference_values(belief, p01, p11, discount, expected):
    assert channel_whittle_index(belief, p01, p11, discount) == pytest.approx(expected, abs=1e-9)


def advantage_of_sensing(belief, p01, p11, discount, price):
    """Value iteration on one channel that may rest for up to 250 slots, or for ever."""
    orbits = [np.array([p01, p11, belief])]
    for _ in range(250):
        orbits.append(p01 + (p11 - p01) * orbits[-1])
    orbits, waits, values = np.array(orbits), discount ** np.arange(251)[:, None], np.zeros(3)
    for _ in range(250):
        plans = waits * (orbits - price + discount * (values[0] + orbits * (values[1] - values[0])))
        values = np.maximum(plans.max(axis=0), 0)
    return plans[0, 2] - max(plans[1:, 2].max(), 0)


@given(st.floats(0, 1), chances, chances, st.sampled_from([0.3, 0.8, 0.9]))
def test_the_index_is_the_price_at_which_sensing_stops_paying(belief, p01, p11, discount):
    index = channel_whittle_index(belief, p01, p11, discount)
    assert advantage_of_sensing(belief, p01, p11, discount, index - 1e-7) > 0
    assert advantage_of_sensing(belief, p01, p11, discount, index + 1e-7) < 0


@given(chances, chances)
def test_the_average_index_rises_and_is_the_limit_of_the_discounted_one(p01, p11):
    beliefs = np.linspace(0.001, 1, 1000)
    average = channel_whittle_index(beliefs, p01, p11)
    assert np.diff(average).min() >= -1e-12
    assert average == pytest.approx(channel_whittle_index(beliefs, p01, p11, 1 - 1e-10), abs=1e-5)


@given(chances, chances)
def test_the_flat_stretch_has_equal_bits_up_to_its_end(p01, p11):
    assume(0 < p11 < p01)
    rebound = p11 * p11 + (1 - p11) * p01
    beliefs = np.linspace(p01 / (1 + p01 - p11) + 1e-12, rebound, 50)
    assert len(set(channel_whittle_index(beliefs, p01, p11))) == 1


@pytest.mark.parametrize(("p01", "p11"), [(0.2, 0.8), (1e-6, 1 - 1e-6), (0.3, 0.3 + 1e-9)])
def test_it_is_continuous_at_the_stationary_belief(p01, p11):
    stationary = p01 / (p01 + (1 - p11))
    below, at = channel_whittle_index([np.nextafter(stationary, 0), stationary], p01, p11)
    assert below == pytest.approx(at, abs=1e-9)


def test_it_broadcasts():
    table = channel_whittle_index(np.array(STICKY)[:, None], [0.2, 0.8], [0.8, 0.4])
    assert table.shape == (7, 2)
    assert table[2, 0] == channel_whittle_index(0.35, 0.2, 0.8)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0.1, np.nan], 0.2, 0.8), r"belief\[1\] .* nan"),
        ((0.5, 1.2, 0.8), "p01 .* 1.2"),
        ((0.5, 0.2, 0.8, 0), "discount"),
        (([0.1, 0.2], [0.1, 0.2, 0.3], 0.8), "broadcast"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(ValueError, match=message):
        channel_whittle_index(*arguments)
