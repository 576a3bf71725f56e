"""The surface on which a problem's drawing becomes pixels or a window."""

from typing import Any, Protocol

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

_DOTS_PER_INCH = 160


class Drawing(Protocol):
    inches: tuple[float, float]

    def set_up(self, figure: Figure) -> list[Artist]:
        """Draw what never changes, and return the artists that `update` changes."""

    def update(self, steps: list[Any], t: int) -> None:
        """Show `steps`, the steps just before step `t`."""


class Pixels:
    """Redraws only what changes, over a saved background."""

    def __init__(self, drawing: Drawing) -> None:
        self._drawing = drawing
        self._figure = Figure(drawing.inches, dpi=_DOTS_PER_INCH)
        self._canvas = FigureCanvasAgg(self._figure)
        self._changing = drawing.set_up(self._figure)
        for artist in self._changing:
            artist.set_animated(True)
        self._canvas.draw()
        self._background = self._canvas.copy_from_bbox(self._figure.bbox)

    def render(self, steps: list[Any], t: int) -> np.ndarray:
        self._drawing.update(steps, t)
        self._canvas.restore_region(self._background)
        for artist in self._changing:
            self._figure.draw_artist(artist)
        return np.asarray(self._canvas.buffer_rgba())[..., :3].copy()

    def close(self) -> None:
        self._figure.clear()


class Window:
    def __init__(self, drawing: Drawing, pause: float) -> None:
        from matplotlib import pyplot

        self._drawing, self._pause, self._pyplot = drawing, pause, pyplot
        self._figure = pyplot.figure(figsize=drawing.inches)
        drawing.set_up(self._figure)
        self._on_screen = self._figure.canvas.required_interactive_framework is not None
        if self._on_screen:
            self._figure.show()

    def render(self, steps: list[Any], t: int) -> None:
        self._drawing.update(steps, t)
        if self._on_screen and self._pyplot.fignum_exists(self._figure.number):
            self._figure.canvas.draw()
            self._figure.canvas.flush_events()
            self._figure.canvas.start_event_loop(self._pause)

    def close(self) -> None:
        self._pyplot.close(self._figure)
