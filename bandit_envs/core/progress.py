"""Progress of long work."""

import sys
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tqdm import tqdm


def progress_bar(title: str, total: float, shown: bool) -> "tqdm[Any]":
    """A bar on standard error that appears only if the work lasts, and is sparing in a log."""
    from tqdm import tqdm

    return tqdm(
        desc=title,
        total=total,
        disable=not shown,
        delay=1.5,
        leave=False,
        mininterval=0.2 if sys.stderr.isatty() else 3,
        bar_format="{desc} {percentage:3.0f}% |{bar:24}| {elapsed}<{remaining}{postfix}",
    )
