"""Counts and events as rows, and rows as CSV that is safe in a spreadsheet."""

import csv
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from crowdview.analytics.clock import Clock
from crowdview.analytics.counts import Counts
from crowdview.analytics.events import Event
from crowdview.core.arrays import Floats

Row = list[str | int | float]

_FORMULA_SIGNS = ("=", "+", "-", "@")


def interval_rows(counts: Counts, clock: Clock, seconds: float) -> list[Row]:
    """A heading, and a row for each interval that has frames. A zero needs all of them analysed."""
    times = counts.people.times
    numbers, starts, slot = np.unique(
        (times + 1e-6) // seconds, return_index=True, return_inverse=True
    )

    def total(frames: list[int]) -> list[int]:
        return np.bincount(slot[np.array(frames, int) - 1], minlength=len(starts)).tolist()

    columns = [("Most in view", np.maximum.reduceat(counts.picture.present, starts).tolist())]
    for name, line in counts.lines.items():
        for way, forward in (("forward", True), ("backward", False)):
            frames = [each.frame for each in line.crossings if each.forward == forward]
            columns.append((f"{name} {way}", total(frames)))
    for name, zone in counts.zones.items():
        columns.append((f"{name} peak", np.maximum.reduceat(zone.present, starts).tolist()))
        columns.append((f"{name} visits", total([visit.first for visit in zone.visits])))
    analysed = np.bincount(slot, counts.analysed) / np.bincount(slot)
    rows: list[Row] = [["From", "To", "Analysed %", *(title for title, _ in columns)]]
    for place, number in enumerate(numbers.tolist()):
        span = [clock.dated(number * seconds), clock.dated(min((number + 1) * seconds, times[-1]))]
        cells = [values[place] or ("" if analysed[place] < 1 else 0) for _, values in columns]
        rows.append([*span, int(100 * analysed[place]), *cells])
    return rows


def event_rows(
    events: Sequence[Event],
    reviewed: Collection[Event],
    bookmarks: Sequence[tuple[int, str]],
    clock: Clock,
    times: Floats,
) -> list[Row]:
    """A heading, and the events and bookmarks in order of time."""
    entries = [
        (e.first, e.last, e.rule.text, e.detail, "yes" if e in reviewed else "no") for e in events
    ]
    entries += [(frame, frame, "Bookmark", note, "") for frame, note in bookmarks]
    rows: list[Row] = [["From", "To", "First frame", "Last frame", "Event", "Detail", "Reviewed"]]
    for first, last, *words in sorted(entries, key=lambda entry: entry[0]):
        start, end = (clock.dated(times[min(f, len(times)) - 1]) for f in (first, last))
        rows.append([start, end, first, last, *words])
    return rows


def write_csv(path: Path, rows: Sequence[Row]) -> None:
    """In place: pass a path from `atomic_output`. The BOM tells Excel that it is UTF-8."""
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerows([_inert(cell) for cell in row] for row in rows)


def _inert(cell: str | int | float) -> str | int | float:
    if not isinstance(cell, str):
        return cell
    # Where semicolons separate cells, a spreadsheet starts a new one at each of them.
    parts = " ".join(cell.split()).split(";")
    return ";".join("'" * part.lstrip(' "').startswith(_FORMULA_SIGNS) + part for part in parts)
