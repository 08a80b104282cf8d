"""Counts and events as tables, as CSV for a spreadsheet, and as a page of HTML."""

import csv
from collections.abc import Collection, Sequence
from html import escape
from pathlib import Path

import numpy as np

from crowdview.analytics.clock import Clock, duration_text
from crowdview.analytics.counts import Counts
from crowdview.analytics.events import Event
from crowdview.core.arrays import Floats

Row = list[str | int | float]

_FORMULA_SIGNS = ("=", "+", "-", "@")
_BARS = 300
_ROWS_A_PAGE, _LEAST_EVENTS = 21, 5
"""Events get the rows that lines and zones leave."""
_STYLE = """
body { font: 14px/1.4 system-ui, sans-serif; color: #1c2128; max-width: 760px; margin: 2em auto }
body { padding: 0 1em } @media print { body { font-size: 12px; margin: 0 auto } }
h1 { font-size: 22px; margin: 0 } h2 { font-size: 15px; margin: 1.4em 0 .3em }
p { color: #626c78; margin: .2em 0 } .ends { display: flex; justify-content: space-between }
table { border-collapse: collapse; width: 100% } svg { width: 100%; height: 90px; display: block }
svg { border-top: 1px dashed #d3d8de; border-bottom: 1px solid #626c78 }
th, td { text-align: left; padding: 2px 8px 2px 0; border-bottom: 1px solid #d3d8de }
"""


def interval_rows(counts: Counts, clock: Clock, seconds: float) -> list[Row]:
    """Tabulate the counts by intervals of `seconds`, under a heading.

    A zero is left blank unless the whole interval is analysed.
    """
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
    """Tabulate events and bookmarks in order of time, under a heading."""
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
    """Write rows as CSV that runs no formula. Pass a path from `atomic_output`.

    It begins with a BOM, which tells Excel that it is UTF-8.
    """
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerows([_inert(cell) for cell in row] for row in rows)


def _inert(cell: str | int | float) -> str | int | float:
    if not isinstance(cell, str):
        return cell
    # Where semicolons separate cells, a spreadsheet starts a new one at each of them.
    parts = " ".join(cell.split()).split(";")
    return ";".join("'" * part.lstrip(' "').startswith(_FORMULA_SIGNS) + part for part in parts)


def line_rows(counts: Counts) -> list[Row]:
    rows: list[Row] = [[name, line.forward, line.backward] for name, line in counts.lines.items()]
    return [["Line", "Forward", "Backward"], *rows]


def zone_rows(counts: Counts) -> list[Row]:
    rows: list[Row] = [["Zone", "Most at once", "Visits", "Average stay", "Longest stay"]]
    for name, zone in counts.zones.items():
        stays = map(duration_text, (zone.mean_stay, zone.longest_stay))
        rows.append([name, zone.peak, len(zone.visits), *stays])
    return rows


def summary_page(name: str, counts: Counts, clock: Clock, events: Sequence[Row]) -> str:
    """Make a one-page summary in HTML, which shows no footage. `events` is from `event_rows`."""
    start, end = clock.dated(0), clock.dated(counts.people.times[-1])
    room = max(_ROWS_A_PAGE - len(counts.lines) - len(counts.zones), _LEAST_EVENTS)
    waiting, left_out = int((~counts.analysed).sum()), len(events) - 1 - room
    brief = [[row[0], *row[4:]] for row in events[: room + 1]]
    ways = ["Forward in the picture", *(line.forward_way for line in counts.lines.values())]
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width">',
        f"<title>{escape(name)}</title><style>{_STYLE}</style><h1>{escape(name)}</h1>",
        f"<p>{start} to {end}. Most people in view at once: {counts.picture.peak}.</p>",
        counts.searched.caveat and f"<p>{counts.searched.caveat}</p>",
        counts.corrections.caveat and f"<p>{counts.corrections.caveat}</p>",
        f"<p><b>{waiting:,} of {len(counts.analysed):,} frames are not analysed</b> (grey below), "
        "and are in no count.</p>" * bool(waiting),
        f"<h2>People over time</h2><p>{max(counts.picture.peak, 1)}</p>{_chart(counts)}",
        f'<p class="ends"><span>{start}</span><span>{end}</span></p>',
        _table("Lines", [[*row, way] for row, way in zip(line_rows(counts), ways, strict=True)]),
        _table("Zones", zone_rows(counts)),
        _table("Events", brief),
        f"<p>And {left_out:,} more, which the events CSV lists.</p>" * (left_out > 0),
        "</html>",
    ]
    return "\n".join(filter(None, parts)) + "\n"


def _chart(counts: Counts) -> str:
    starts = np.unique(np.linspace(0, len(counts.analysed), _BARS, endpoint=False).astype(int))
    most = np.maximum.reduceat(counts.picture.present, starts).tolist()
    waiting = np.flatnonzero(np.logical_or.reduceat(~counts.analysed, starts)).tolist()
    top = max(counts.picture.peak, 1)
    gaps = "".join(f"M{x} 0h1v{top}h-1z" for x in waiting)
    bars = "".join(f"M{x} {top}h1v-{count}h-1z" for x, count in enumerate(most) if count)
    return (
        f'<svg viewBox="0 0 {len(starts)} {top}" preserveAspectRatio="none" role="img" '
        f'aria-label="People over time"><path d="{gaps}" fill="#d3d8de"/>'
        f'<path d="{bars}" fill="#0072b2"/></svg>'
    )


def _table(title: str, rows: Sequence[Row]) -> str:
    def cells(row: Row, tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in row) + "</tr>"

    body = "\n".join(cells(row, "td") for row in rows[1:])
    return body and f"<h2>{title}</h2><table>{cells(rows[0], 'th')}\n{body}</table>"
