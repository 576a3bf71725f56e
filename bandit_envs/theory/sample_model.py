"""What an agent is told about arms whose means it must learn."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SampleModel:
    sigma: float | None = None
    """The noise of Gaussian samples. None means that samples lie in [0, 1]."""
    prior: tuple[float, float] | None = None
    """Of each mean: Beta (a, b), or (mean, sd) for Gaussian samples."""
    state_rewards: tuple[float, ...] | None = None
    """What each state pays, if the arms are Markov chains."""
    slot_factors: tuple[float, ...] | None = None
    """How much each place in the list scales an arm's click rate."""
    stops_at_click: bool = False
    """Whether the list is read from the top, down to the first click."""

    @property
    def ordered(self) -> bool:
        return self.stops_at_click or self.slot_factors is not None
