"""`crowdview count`: crossings of lines, and visits to zones."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from crowdview.cli.console import aligned, progress_bar, say
from crowdview.cli.detector import DetectorOptions, refuse_detector_options, with_detector_options
from crowdview.cli.files import atomic_outputs, load_labels, load_reviewed, load_source
from crowdview.cli.options import (
    AsJson,
    Force,
    FrameOffset,
    Person,
    SourceOrProject,
    Start,
    cutoff_option,
)
from crowdview.core.errors import CrowdviewError

if TYPE_CHECKING:
    from crowdview.analytics.corrections import Corrections
    from crowdview.analytics.counts import Counts
    from crowdview.analytics.places import Place
    from crowdview.footage import Footage

Zones = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="The lines and zones, as JSON. A project has its own."),
]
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
    source: SourceOrProject,
    zones: Zones = None,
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
    from crowdview.project.exchange import means_project

    places = load_places(zones) if zones else []
    clock = Clock(parse_start(start) if start else None)
    is_project = means_project(source)
    if not (places or is_project):
        raise CrowdviewError("Give the lines and zones with --zones FILE.")
    refuse_detector_options(detector, source, tracks)
    inputs = [zones, tracks, source if is_project else None, *detector.files()]
    outputs = atomic_outputs([csv, events, html], inputs, force, footage=[source])
    with load_source(source) as (footage, project), outputs as (csv, events, html):
        _say_doubts(footage, places)
        if project:
            reviewed = load_reviewed(project, cutoff)
            if not (places := places or reviewed.places):
                raise CrowdviewError(f"{source} has no lines or zones. Give --zones FILE.")
            if reviewed.start and not start:
                clock = Clock(parse_start(reviewed.start))
            counts = replace(reviewed, places=places).counts(footage)
        elif tracks:
            labels = load_labels(tracks, footage, person, frame_offset, allow_empty=True)
            try:
                corrections = _corrections_of_run(tracks)
                counts = count_labels(labels, footage.times(), places, cutoff, corrections)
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


def _corrections_of_run(tracks: Path) -> "Corrections | None":
    """Those of a project whose run is read as labels. They do not apply to its truth."""
    from crowdview.pipeline.reviewed import corrections_in
    from crowdview.project import Project, is_project

    if not is_project(tracks):
        return None
    with Project.open(tracks, read_only=True) as project:
        return corrections_in(project) if project.truth.is_blank else None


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
        caveats = counts.searched.caveat, counts.corrections.caveat
        typer.echo("\n\n".join(filter(None, [*map(aligned, tables), *caveats])))
