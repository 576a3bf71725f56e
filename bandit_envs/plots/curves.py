"""Reward against time."""

import itertools
from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from bandit_envs.core.problem import Reference
from bandit_envs.evaluation.result import Curve
from bandit_envs.theory.relaxation import discounted_slots

# Okabe and Ito's colours, which readers with colour blindness can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
_DASHES = ("-", (0, (5, 2)), (0, (1.5, 1.5)))


def reward_curves(curves: Mapping[str, Curve], reference: Reference, discount: float) -> Figure:
    """Each agent's mean reward per step so far, with a 95% band, under the reference."""
    figure = Figure((8, 3.9), layout="constrained")
    axes = figure.add_subplot()
    steps = next(iter(curves.values())).steps
    slots = np.array([discounted_slots(count, discount) for count in steps])
    lines = [
        axes.axhline(reference.value / slots[-1], color="black", linewidth=1, dashes=(6, 2, 1, 2))
    ]
    for number, (curve, colour) in enumerate(zip(curves.values(), itertools.cycle(_COLOURS))):
        mean, margin = curve.mean / slots, 1.96 * curve.error / slots
        # Neighbours in rank often coincide, so they differ in dashes too, and the later is on top.
        dashes = _DASHES[number % len(_DASHES)]
        marker = "o" if len(steps) == 1 else ""
        lines += axes.plot(
            steps, mean, color=colour, linestyle=dashes, linewidth=1.6, marker=marker
        )
        axes.fill_between(
            steps, mean - margin, mean + margin, color=colour, alpha=0.15, linewidth=0
        )
    weighted = "Discounted mean" if discount < 1 else "Mean"
    axes.set(xlabel="Steps played", ylabel=f"{weighted} reward per step so far")
    axes.set_xlim(0, steps[-1])
    axes.xaxis.set_major_locator(MaxNLocator(steps=[1, 2, 5, 10], integer=True))
    axes.grid(axis="y", color="#e3e6ea")
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)
    names = [reference.kind, *(name if len(name) <= 30 else name[:29] + "…" for name in curves)]
    legend = figure.legend(lines, [""] * len(lines), loc="outside right upper", frameon=False)
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=name, parse_math=False)
    return figure
