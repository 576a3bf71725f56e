"""Reading a trace from a text table: which rows are slots, and which columns are channels."""

import csv
import functools
import itertools
import math
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import webencodings

from bandit_envs.core import checks
from bandit_envs.core.arrays import Flags

MAX_BYTES = 2**29
MIN_SLOTS = 4
_MOST_HEADINGS = 1000
_SEPARATORS = "\t;, "  # by preference: a comma may be a decimal mark, and a space padding
_MISSING = {"", "-", "?", "#n/a", "n/a", "na", "nan", "none", "null"}

Row = list[str]


def read_trace(path: str | os.PathLike[str]) -> Flags:
    """The (slots, channels) states in a file. Errors count its rows and columns from 1."""
    file = Path(path).expanduser()
    try:
        if not file.is_file():
            raise ValueError("this is a folder" if file.is_dir() else "there is no such file")
        if file.stat().st_size > MAX_BYTES:
            raise ValueError(f"it is larger than the limit of {MAX_BYTES // 2**20} MiB")
        return _parse(webencodings.decode(file.read_bytes(), "utf-8")[0])
    except (ValueError, OSError, csv.Error) as error:
        raise ValueError(f"trace {str(path)!r}: {error}") from None


def _parse(text: str) -> Flags:
    if "\0" in text:
        raise ValueError("this is not a text table; save it as CSV")
    lines = text.splitlines()
    filled = [line for line in lines if line.strip(_SEPARATORS + '"')]
    if len(filled) < MIN_SLOTS:
        raise ValueError(
            f"it needs a row for each of at least {MIN_SLOTS} slots, and has {len(filled)}"
        )
    # Titles and headers are at the top, so the lower half shows what a slot's row is like.
    lower = filled[len(filled) // 2 :]
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    # The added space is the separator of a table that has just one column.
    separator = sniffer.sniff(lower[-2].replace('"', "") + " ", _SEPARATORS).delimiter
    sample = [row for _, row in _rows(lower[:: len(lower) // 100 + 1], separator)]
    layout = _Layout.of(sample)

    states, time = bytearray(), -math.inf
    for number, row in _slots(_rows(lines, separator), layout):
        states += layout.states(number, row)
        if layout.counter is not None:
            time = _slot_number(number, row, layout.counter, time)
    trace = np.frombuffer(states, bool).reshape(-1, layout.stop - layout.first)
    if len(trace) < MIN_SLOTS:
        raise ValueError(f"it needs at least {MIN_SLOTS} slots, and has {len(trace)}")
    return trace


def _rows(lines: Iterable[str], separator: str) -> Iterator[tuple[int, Row]]:
    """The rows that are not blank, with their line numbers."""
    padding = " " if separator == "\t" else None
    stripped = (line.strip(padding) for line in lines)
    reader = csv.reader(stripped, delimiter=separator, skipinitialspace=True)
    return ((reader.line_num, row) for row in reader if any(row))


def _number(cell: str) -> float | None:
    try:
        number = float(cell.replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


@functools.lru_cache(maxsize=256)
def _state(cell: str) -> int | None:
    """0 or 1 in any spelling, else None."""
    number = {"false": 0, "true": 1}.get(cell.strip().lower(), _number(cell))
    return int(number) if number in (0, 1) else None


def _is_word(cell: str) -> bool:
    return cell.strip().lower() not in _MISSING and _number(cell) is None and _state(cell) is None


def _is_stamp(cell: str) -> bool:
    """A date, a time or a name such as "slot 7"."""
    return _is_word(cell) and bool(re.search(r"\d", cell)) and "db" not in cell.lower()


def _labels_slots(column: Row) -> bool:
    """Whether a column holds slot numbers or times. A channel with stray cells does not."""
    numbers = [number for number in map(_number, column) if number is not None]
    if 2 * len(numbers) <= len(column):
        return 2 * sum(map(_is_stamp, column)) > len(column)
    rises = sum(earlier < later for earlier, later in itertools.pairwise(numbers))
    falls = sum(earlier > later for earlier, later in itertools.pairwise(numbers))
    return rises > 3 * falls and 2 * sum(number not in (0, 1) for number in numbers) >= len(numbers)


@dataclass(frozen=True)
class _Layout:
    """Columns `first` to `stop` are channels. Those before are empty, or label the slots."""

    first: int
    stop: int
    labelled: bool
    counter: int | None
    """The first column of slot numbers, or of times given as numbers."""

    @classmethod
    def of(cls, sample: list[Row]) -> "_Layout":
        width = Counter(map(len, sample)).most_common(1)[0][0]
        columns = [
            list(cells) for cells in zip(*(row for row in sample if len(row) == width), strict=True)
        ]
        stop = max(place for place, column in enumerate(columns) if any(column)) + 1
        first = 0
        while first < stop - 1 and (not any(columns[first]) or _labels_slots(columns[first])):
            first += 1
        counters = (place for place in range(first) if _number(columns[place][-1]) is not None)
        return cls(first, stop, any(map(any, columns[:first])), next(counters, None))

    def states(self, number: int, row: Row) -> bytes:
        states = list(map(_state, row[self.first : self.stop]))
        if len(row) < self.stop or any(row[self.stop :]):
            cells = checks.show(" ".join(row)[:60])
            raise ValueError(
                f"row {number} has {len(row)} columns, but others have {self.stop}: {cells}"
            )
        if None in states:
            column = self.first + states.index(None)
            raise _bad_cell(number, column, row[column])
        return bytes(states)  # type: ignore[arg-type]

    def is_heading(self, row: Row) -> bool:
        """Whether a row above the first slot is a title or a header, and not a damaged slot."""
        if row[0].startswith("#") and _is_word(row[0]):
            return True
        labels, cells = row[: self.first], row[self.first : self.stop]
        readings = sum(_state(cell) is not None for cell in cells)
        fits = len(row) >= self.stop and not any(row[self.stop :])
        if self.counter is None:
            labelled = any(map(_is_stamp, labels)) and any(cells)
        else:
            labelled = fits and _number(row[self.counter]) is not None
        if fits and labelled:
            return _are_channel_numbers(cells)
        # R and aligned printouts leave the label column out of the header.
        names = cells if fits else [cell for cell in row if cell]
        if _are_channel_numbers(names):
            return True
        if self.labelled and len(names) == self.stop - self.first and _count_up(names):
            return True
        if fits and all(cells) and readings:
            return False
        return sum(map(_is_word, row)) >= max(1, readings)


def _count_up(cells: Row) -> bool:
    numbers = [_number(cell) for cell in cells]
    return numbers in (list(range(len(cells))), list(range(1, len(cells) + 1)))


def _are_channel_numbers(cells: Row) -> bool:
    """Distinct numbers, such as 0 to 7, 11 to 26 or frequencies, that no one typo explains."""
    numbers = {number for number in map(_number, cells) if number is not None and number >= 0}
    others = len(numbers - {0, 1})
    return len(numbers) == len(cells) and (others > 1 or (others == 1 and _count_up(cells)))


def _slots(rows: Iterator[tuple[int, Row]], layout: _Layout) -> Iterator[tuple[int, Row]]:
    """The rows that follow the titles and the header."""
    top = list(itertools.islice(rows, _MOST_HEADINGS))
    # Where no row looks like a slot, reading the second one names a cell that is at fault.
    start = next((place for place, (_, row) in enumerate(top) if not layout.is_heading(row)), 1)
    number, row = top[start]
    has_header = any(len(above) == len(row) and all(above) for _, above in top[:start])
    if row in (["0"], ["0", "1"]) and not has_header:
        if {"0", "1"}.isdisjoint(top[-1][1]):  # the slots are spelled another way
            start += 1
        else:
            raise ValueError(
                f"row {number} ({', '.join(row)}) could be a slot or a header of channel numbers; "
                "give the file a header of names, such as ch0, ch1"
            )
    return itertools.chain(top[start:], rows)


def _slot_number(number: int, row: Row, column: int, previous: float) -> float:
    value = _number(row[column])
    if value is None or value < previous:
        raise ValueError(
            f"row {number}, column {column + 1}: {checks.show(row[column])} is not a slot number "
            "or time in rising order; sort the rows by time, or remove this column"
        )
    return value


def _bad_cell(number: int, column: int, cell: str) -> ValueError:
    message = f"row {number}, column {column + 1}: {checks.show(cell)} is not 0 (busy) or 1 (idle)"
    value = _number(cell)
    if column == 0 and value is not None and value > 1:
        message += ", and the column is not one of rising slot numbers or times"
    elif "db" in cell.lower() or (value is not None and not 0 <= value <= 2):
        message += (
            "; if these are power readings in dBm, threshold them first: "
            "1 below the level at which you call a channel busy, 0 above it"
        )
    return ValueError(message)
