"""`crowdview count`: crossings of lines, and visits to zones."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from crowdview.cli.console import progress_bar, say
from crowdview.cli.detector import DetectorOptions, with_detector_options
from crowdview.cli.files import atomic_outputs, load_footage, load_labels
from crowdview.cli.options import AsJson, Force, FrameOffset, Person, Source, Start, cutoff_option
from crowdview.core.errors import CrowdviewError

if TYPE_CHECKING:
    from crowdview.analytics.counts import Counts
    from crowdview.analytics.places import Place
    from crowdview.analytics.reports import Row
    from crowdview.footage import Footage

Zones = Annotated[Path, typer.Option(metavar="FILE", help="The lines and zones, as JSON.")]
Tracks = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Count these labels, and detect nothing.")
]
Cutoff = Annotated[float | None, cutoff_option("Leave out tracks that typically score less.")]
Csv = Annotated[Path | None, typer.Option(metavar="FILE", help="Write counts per interval.")]
Interval = Annotated[int, typer.Option(min=1, metavar="SECONDS", help="For --csv.")]
Events = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Write each crossing and visit, as CSV.")
]
Html = Annotated[Path | None, typer.Option(metavar="FILE", help="Write a one-page summary.")]


@with_detector_options
def count(
    source: Source,
    zones: Zones,
    tracks: Tracks = None,
    as_json: AsJson = False,
    csv: Csv = None,
    interval: Interval = 60,
    events: Events = None,
    html: Html = None,
    start: Start = None,
    cutoff: Cutoff = None,
    *,
    detector: DetectorOptions,
    person: Person = None,
    frame_offset: FrameOffset = None,
    force: Force = False,
) -> None:
    """Count the people who cross lines and visit zones."""
    from crowdview.analytics import reports
    from crowdview.analytics.clock import Clock, parse_start
    from crowdview.analytics.events import Rule, find_events
    from crowdview.analytics.places import load_places
    from crowdview.pipeline.counting import count_footage, count_labels

    if tracks and detector.any_given:
        raise CrowdviewError("With --tracks nothing is detected. Leave out the detector options.")
    places, clock = load_places(zones), Clock(parse_start(start) if start else None)
    inputs = [zones, tracks, *detector.files()]
    outputs = atomic_outputs([csv, events, html], inputs, force, footage=[source])
    with load_footage(source) as footage, outputs as (csv, events, html):
        _say_doubts(footage, places)
        if tracks:
            labels = load_labels(tracks, footage, person, frame_offset, allow_empty=True)
            try:
                counts = count_labels(labels, footage.times(), places, cutoff)
            except CrowdviewError as error:
                raise CrowdviewError(f"{tracks}: {error}") from error
        else:
            chosen = detector.ready()
            with progress_bar() as report:
                counts = count_footage(footage, chosen, places, cutoff, report)
        rules = [Rule("crosses", name) for name in counts.lines]
        rules += [Rule("enters", name) for name in counts.zones]
        rows = reports.event_rows(find_events(counts, rules), (), (), clock, counts.people.times)
        if csv:
            reports.write_csv(csv, reports.interval_rows(counts, clock, interval))
        if events:
            reports.write_csv(events, rows)
        if html:
            page = reports.summary_page(footage.name, counts, clock, rows)
            html.write_text(page, encoding="utf-8", errors="replace")
    _print(counts, as_json)


def _say_doubts(footage: "Footage", places: "Sequence[Place]") -> None:
    size = f"{footage.width}x{footage.height}"
    for place in places:
        if not place.touches(footage.width, footage.height):
            say(f"'{place.name}' lies outside the picture, which is {size}.")
        elif max(map(max, place.points)) <= 1:
            say(f"'{place.name}' lies within one pixel. Points are in pixels, of {size}.")


def _print(counts: "Counts", as_json: bool) -> None:
    from crowdview.analytics.reports import line_rows, zone_rows

    if not counts.analysed.all():
        say(
            f"The labels cover {counts.analysed.sum():,} of {len(counts.analysed):,} frames. "
            "The others are not known to have been analysed, and are in no count."
        )
    if as_json:
        print(json.dumps(counts.to_json(), indent=2))
    else:
        tables = [rows for rows in (line_rows(counts), zone_rows(counts)) if len(rows) > 1]
        typer.echo("\n\n".join(filter(None, [*map(_table, tables), counts.searched.caveat])))


def _table(rows: "Sequence[Row]") -> str:
    texts = [["".join(filter(str.isprintable, str(cell))) for cell in row] for row in rows]
    first, *widths = (max(map(len, column)) for column in zip(*texts, strict=True))
    return "\n".join(
        "  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in texts
    )
