"""A board as one HTML page that needs no other file."""

import io
import warnings
from collections.abc import Mapping
from importlib import metadata
from typing import Any

import jinja2
import matplotlib

from bandit_baselines.leaderboard.summary import Summary
from bandit_baselines.leaderboard.text import printable
from bandit_envs.evaluation.result import Curve
from bandit_envs.plots.curves import reward_curves


def render_page(summary: Summary, curves: Mapping[str, Curve]) -> str:
    named = {printable(name): curve for name, curve in curves.items()}
    drawing = io.StringIO()
    settings: Any = {"svg.fonttype": "none", "svg.hashsalt": "bandit-envs", "text.usetex": False}
    with matplotlib.rc_context(settings), warnings.catch_warnings():
        # The browser draws the text, with its own fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure = reward_curves(named, summary.reference, summary.discount)
        figure.savefig(
            drawing, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
        )
    svg = drawing.getvalue()
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    return templates.get_template("page.html").render(
        summary=summary, svg=svg[svg.index("<svg") :], version=metadata.version("bandit-envs")
    )
