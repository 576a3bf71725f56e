"""Channels against time: what was sensed, and which idle slots were missed."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from bandit_envs.core.arrays import Ints
from bandit_envs.core.problem import Description, Step
from bandit_envs.plots.timeline import CONTRAST, DARK, MOST_ARMS, PLAIN, SHADED, Timeline, cut_note

_BUSY, _MISSED, _BLOCKED, _USED = range(4)
_NAMES = ("busy", "idle, missed", "sensed, busy", "sensed, idle")
_SYMBOLS = ".ox#"


def _cells(public: Description, slots: list[Step]) -> Ints:
    """(channels shown, slots)"""
    shown = min(public.n_arms, MOST_ARMS)
    cells = np.zeros((shown, len(slots)), np.int64)
    for column, slot in enumerate(slots):
        cells[:, column] = slot.truth[:shown]
        cells[slot.arms[slot.arms < shown], column] += _BLOCKED
    return cells


def _title(public: Description, slots: list[Step], t: int) -> str:
    if not slots:
        return "No slot played yet"
    found = sum(int(slot.truth[slot.arms].sum()) for slot in slots)
    title = (
        f"Slots {t - len(slots)} to {t - 1}: {found} of {len(slots) * public.n_plays} sensings idle"
    )
    return title + cut_note(public, "channel")


def as_text(public: Description, slots: list[Step], t: int) -> str:
    rows = [
        f"channel {channel:2} " + "".join(_SYMBOLS[cell] for cell in cells)
        for channel, cells in enumerate(_cells(public, slots))
    ]
    key = "   ".join(f"{symbol} {name}" for symbol, name in zip(_SYMBOLS, _NAMES, strict=True))
    return "\n".join([_title(public, slots, t), *rows, key]) + "\n"


class Drawing(Timeline):
    def set_up(self, figure: Figure) -> list[Artist]:
        changing = self.draw_grid(figure, 0.98, "Slot", "Channel")
        (used,) = self.axes.plot([], [], "o", color=DARK, markersize=4.6)
        (blocked,) = self.axes.plot(
            [], [], "x", color=CONTRAST, markersize=4.4, markeredgewidth=1.4
        )
        self._marks = {_USED: used, _BLOCKED: blocked}
        key = {**self._marks, _MISSED: Patch(color=SHADED), _BUSY: Patch(color=PLAIN)}
        self.draw_key(figure, {_NAMES[kind]: artist for kind, artist in key.items()})
        return [*changing, used, blocked]

    def update(self, steps: list[Step], t: int) -> None:
        cells = _cells(self.public, steps)
        self.move_grid(cells % 2, t, _title(self.public, steps, t))
        for kind, marks in self._marks.items():
            marks.set_data(*np.nonzero(np.equal(cells.T, kind)))
