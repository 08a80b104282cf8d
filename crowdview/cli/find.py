"""`crowdview find`: the people who look like someone, or who wear a colour."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from crowdview.cli.console import aligned, progress_bar, say
from crowdview.cli.detector import DetectorOptions, refuse_detector_options, with_detector_options
from crowdview.cli.files import load_labels, load_reviewed, load_source
from crowdview.cli.options import (
    AsJson,
    FrameOffset,
    Person,
    SourceOrProject,
    cutoff_option,
    numbers_in,
)
from crowdview.core.errors import CrowdviewError

if TYPE_CHECKING:
    from crowdview.footage import Footage
    from crowdview.pipeline.finding import Match, Search

Like = Annotated[
    str | None,
    typer.Option(metavar="TRACK|FRAME:X,Y", help="Rank everyone else by likeness to this person."),
]
Wearing = Annotated[
    str | None,
    typer.Option(metavar="COLOUR", help="Such as red, or 'red top, blue trousers'."),
]
Tracks = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Search these labels, and detect nothing.")
]
Cutoff = Annotated[float | None, cutoff_option("Leave out people who score less.")]
_MOST_LISTED = 20


@with_detector_options
def find(
    source: SourceOrProject,
    like: Like = None,
    wearing: Wearing = None,
    tracks: Tracks = None,
    as_json: AsJson = False,
    cutoff: Cutoff = None,
    *,
    detector: DetectorOptions,
    person: Person = None,
    frame_offset: FrameOffset = None,
) -> None:
    """Find people by their clothing and build. The matches are candidates to check."""
    from crowdview.analytics.colours import parse_clothes
    from crowdview.pipeline.counting import count_footage
    from crowdview.pipeline.describing import Describer
    from crowdview.pipeline.finding import Search, labelled_boxes
    from crowdview.project import Project

    if (like is None) == (wearing is None):
        raise CrowdviewError("Give one of --like TRACK, --like FRAME:X,Y and --wearing COLOUR.")
    refuse_detector_options(detector, source, tracks)
    clothes = [] if wearing is None else parse_clothes(wearing)
    with load_source(source) as (footage, project):
        who = None if like is None else _parse_like(like, footage)
        if project:
            found = load_reviewed(project, cutoff).counts(footage).people.everyone
        elif tracks:
            labels = load_labels(tracks, footage, person, frame_offset, allow_empty=True)
            found = labelled_boxes(labels, cutoff)
        else:
            chosen = detector.ready()
            with progress_bar() as report:
                found = count_footage(footage, chosen, [], cutoff, report).people.everyone
        describer = Describer(project)
        if project:
            project.close()  # A reader would hold up a window that opens it meanwhile.
        with progress_bar() as report:
            search = Search.of_boxes(footage, found, describer, report)
            matches = search.wearing(clothes) if who is None else search.like(_track(who, search))
    if project and describer.has_unsaved:
        # If a window has it open, the footage is only read again next time.
        with suppress(CrowdviewError), Project.open(source) as project:
            describer.save(project)
    _print(matches, as_json)


def _parse_like(text: str, footage: "Footage") -> int | tuple[int, float, float]:
    from crowdview.core.frames import frame_number

    if re.fullmatch(r"\s*-?\d{1,18}\s*", text):
        return int(text)
    if ":" not in text:
        raise CrowdviewError(f"'{text}' does not suit --like. Write TRACK or FRAME:X,Y.")
    frame, x, y = numbers_in(text, "--like", "FRAME:X,Y")
    return frame_number(frame, footage.frame_count), x, y


def _track(who: int | tuple[int, float, float], search: "Search") -> int:
    from crowdview.analytics.privacy import person_at

    if isinstance(who, tuple):
        return int(person_at(search.boxes, search.footage.times(), who[0], who[1:]).track[0])
    if not search.has_tracks:
        raise CrowdviewError("No boxes are linked into tracks. Use --like FRAME:X,Y.")
    return who


def _print(matches: "list[Match]", as_json: bool) -> None:
    if as_json:
        print(json.dumps({"matches": matches}, indent=2))
    elif matches:
        heading = ["Track", "Score", "First", "Last", "Best view", "Box", ""]
        typer.echo(aligned([heading, *map(_row, matches[:_MOST_LISTED])]))
        if len(matches) > _MOST_LISTED:
            say(f"These are the best {_MOST_LISTED} of {len(matches):,}. --json lists them all.")
    else:
        say("Nobody matches.")


def _row(match: "Match") -> list[object]:
    box = ",".join(f"{side:.0f}" for side in match["box"])
    frames = match["first"], match["last"], match["frame"]
    remark = "in view at the same time" * match.get("together", False)
    return [match["track"], f"{match['score']:.2f}", *frames, box, remark]
