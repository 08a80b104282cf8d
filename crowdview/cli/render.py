"""`crowdview render`: footage with its boxes, as a clip or a still."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from crowdview.cli.console import progress_bar, say
from crowdview.cli.detector import DetectorOptions, with_detector_options
from crowdview.cli.inputs import load_footage, load_labels
from crowdview.cli.options import (
    Force,
    FrameOffset,
    Frames,
    Output,
    Person,
    Source,
    Start,
    chosen_frames,
    cutoff_option,
)
from crowdview.cli.outputs import guard_for
from crowdview.cli.pixelate import Cover, Except, Pixelate, Pixelator
from crowdview.core.errors import CrowdviewError
from crowdview.core.frames import within_footage

if TYPE_CHECKING:
    from crowdview.analytics.clock import Clock
    from crowdview.core.labels import Labels
    from crowdview.footage import Footage
    from crowdview.pipeline.render import Decorate

Truth = Annotated[Path | None, typer.Option(metavar="FILE", help="Truth to draw, in white.")]
Detections = Annotated[Path | None, typer.Option(metavar="FILE", help="Detections to draw.")]
Cutoff = Annotated[float | None, cutoff_option("Leave out detections under this score.")]
NoBoxes = Annotated[bool, typer.Option("--no-boxes", help="Use the labels only to pixelate.")]
ShowClock = Annotated[bool, typer.Option("--clock", help="Show the time in a corner.")]


@with_detector_options
def render(
    source: Source,
    output: Output,
    frames: Frames = None,
    truth: Truth = None,
    detections: Detections = None,
    cutoff: Cutoff = None,
    pixelate: Pixelate = False,
    spare: Except = None,
    cover: Cover = None,
    no_boxes: NoBoxes = False,
    clock: ShowClock = False,
    start: Start = None,
    *,
    detector: DetectorOptions,
    person: Person = None,
    frame_offset: FrameOffset = None,
    force: Force = False,
) -> None:
    """Write a video with boxes or, for one frame and .png, a still."""
    from crowdview.analytics.clock import Clock, parse_start
    from crowdview.pipeline.render import in_turn, render_frames

    if (spare or cover or no_boxes) and not pixelate:
        raise CrowdviewError("--except, --cover and --no-boxes go with --pixelate. Add it.")
    if detector.any_given and not pixelate:
        raise CrowdviewError(
            "The detector options go with --pixelate. To draw boxes, run "
            "'crowdview detect' and give its output with --detections."
        )
    shown_clock = Clock(parse_start(start)) if start else Clock() if clock else None
    wanted = chosen_frames(frames)
    guard_for([truth, detections, *detector.files()], [source]).check(output)
    with load_footage(source) as footage:
        chosen = within_footage(wanted, footage.frame_count)
        people = found = None
        if truth:
            people = load_labels(truth, footage, person, frame_offset, role="truth")
        if detections:
            offset = None if truth else frame_offset
            found = load_labels(
                detections,
                footage,
                person,
                offset,
                role="detections",
                like=people,
                allow_empty=True,
            )
        labels = [each for each in (people, found) if each]
        steps = [_painter(people, found, cutoff)] if labels and not no_boxes else []
        if shown_clock:
            steps.append(_stamp(shown_clock, footage))
        with progress_bar() as report:
            if pixelate:
                settings = detector.ready()
                steps.insert(0, Pixelator(footage, chosen, labels, spare, cover, settings, report))
            render_frames(footage, chosen, output, in_turn(steps), report, replace=force)
    say(f"Wrote {len(chosen):,} frame{'s' * (len(chosen) > 1)} to {output}.")


def _stamp(clock: "Clock", footage: "Footage") -> "Decorate":
    from crowdview.gui.shell.display import prepare_drawing

    prepare_drawing()
    from crowdview.draw.pictures import ClockStamp

    return ClockStamp(clock, footage.times())


def _painter(
    truth: "Labels | None", detections: "Labels | None", cutoff: float | None
) -> "Decorate":
    from crowdview.gui.shell.display import prepare_drawing

    prepare_drawing()
    from crowdview.draw.pictures import LabelPainter
    from crowdview.pipeline.runs import ImportedRun

    run = ImportedRun("detections", detections) if detections else None
    if detections and run and cutoff is None:
        cutoff = run.scores.cutoff
        if (detections.boxes.score < cutoff).any():
            say(
                f"Detections that score under {cutoff:g} are left out. Set --cutoff to change that."
            )
    return LabelPainter(truth, run, cutoff or 0.0)
