"""Channels against time: what was sensed, and which idle slots were missed."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from bandit_envs.core.arrays import Ints
from bandit_envs.core.problem import Description
from bandit_envs.problems.channels.sensing import Slot

_MOST_CHANNELS = 64
_BUSY, _MISSED, _BLOCKED, _USED = range(4)
_NAMES = ("busy", "idle, missed", "sensed, busy", "sensed, idle")
_SYMBOLS = ".ox#"
_BUSY_COLOUR, _IDLE_COLOUR = "#eceef1", "#a9d3ee"


def _cells(public: Description, slots: list[Slot]) -> Ints:
    """(channels shown, slots)"""
    shown = min(public.n_arms, _MOST_CHANNELS)
    cells = np.zeros((shown, len(slots)), np.int64)
    for column, slot in enumerate(slots):
        cells[:, column] = slot.idle[:shown]
        cells[slot.sensed[slot.sensed < shown], column] += _BLOCKED
    return cells


def _title(public: Description, slots: list[Slot], t: int) -> str:
    if not slots:
        return "No slot played yet"
    found = sum(int(slot.idle[slot.sensed].sum()) for slot in slots)
    title = (
        f"Slots {t - len(slots)} to {t - 1}: {found} of {len(slots) * public.n_plays} sensings idle"
    )
    if public.n_arms > _MOST_CHANNELS:
        title += f"\nThe first {_MOST_CHANNELS} of {public.n_arms} channels"
    return title


def as_text(public: Description, slots: list[Slot], t: int) -> str:
    rows = [
        f"channel {channel:2} " + "".join(_SYMBOLS[cell] for cell in cells)
        for channel, cells in enumerate(_cells(public, slots))
    ]
    key = "   ".join(f"{symbol} {name}" for symbol, name in zip(_SYMBOLS, _NAMES, strict=True))
    return "\n".join([_title(public, slots, t), *rows, key]) + "\n"


class Drawing:
    def __init__(self, public: Description, width: int) -> None:
        self._public, self._width = public, width
        self._height = min(public.n_arms, _MOST_CHANNELS)
        # Whole tenths of an inch give the even pixel counts that video encoders need.
        self._grid_inches = round(
            max(0.5, self._height * (0.2 if self._height <= 16 else 0.125)), 1
        )
        self.inches = (8.0, self._grid_inches + 1.0)

    def set_up(self, figure: Figure) -> list[Artist]:
        tall = self.inches[1]
        self._axes = axes = figure.add_axes((0.07, 0.55 / tall, 0.91, self._grid_inches / tall))
        self._grid = axes.pcolormesh(
            np.arange(self._width + 1) - 0.5,
            np.arange(self._height + 1) - 0.5,
            np.zeros((self._height, self._width)),
            cmap=ListedColormap(["white", _BUSY_COLOUR, _IDLE_COLOUR]),
            vmin=-1,
            vmax=1,
            edgecolors="white",
            linewidth=0.6,
        )
        (used,) = axes.plot([], [], "o", color="#08457e", markersize=4.6)
        (blocked,) = axes.plot([], [], "x", color="#d55e00", markersize=4.4, markeredgewidth=1.4)
        self._marks = {_USED: used, _BLOCKED: blocked}
        axes.set(xlim=(-0.5, self._width - 0.5), ylim=(self._height - 0.5, -0.5))
        axes.set_xlabel("Slot", fontsize=9)
        axes.set_ylabel("Channel", fontsize=9)
        axes.set_yticks(range(0, self._height, 1 if self._height <= 16 else 4))
        axes.tick_params(length=0, labelsize=8)
        axes.spines[:].set_visible(False)
        figure.legend(
            [used, blocked, Patch(color=_IDLE_COLOUR), Patch(color=_BUSY_COLOUR)],
            [_NAMES[kind] for kind in (_USED, _BLOCKED, _MISSED, _BUSY)],
            loc="lower right",
            bbox_to_anchor=(0.985, 1 - 0.45 / tall),
            ncols=4,
            frameon=False,
            fontsize=8,
            handlelength=1.0,
            handletextpad=0.4,
            columnspacing=1.1,
            borderaxespad=0.1,
        )
        self._heading = figure.text(0.07, 1 - 0.38 / tall, "", fontsize=9, va="baseline")
        return [self._grid, used, blocked, axes.xaxis, self._heading]

    def update(self, steps: list[Slot], t: int) -> None:
        cells = _cells(self._public, steps)
        states = np.full((self._height, self._width), -1)
        states[:, : len(steps)] = cells % 2
        self._grid.set_array(states)
        for kind, marks in self._marks.items():
            marks.set_data(*np.nonzero(np.equal(cells.T, kind)))
        first, spacing = t - len(steps), 10 if self._width > 20 else 1
        ticks = range(-first % spacing, self._width, spacing)
        self._axes.set_xticks(ticks, [str(first + tick) for tick in ticks])
        self._heading.set_text(_title(self._public, steps, t))
