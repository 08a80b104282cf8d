"""`crowdview render`: footage with its boxes, as a clip or a still."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from crowdview.cli.console import progress_bar, say
from crowdview.cli.labels import load_labels
from crowdview.cli.options import Force, FrameOffset, Frames, Output, Person, chosen_frames
from crowdview.core.frames import within_footage

if TYPE_CHECKING:
    from crowdview.core.arrays import Image
    from crowdview.core.labels import Labels

Source = Annotated[Path, typer.Argument(metavar="FOOTAGE", help="A video, or a folder of images.")]
Truth = Annotated[Path | None, typer.Option(metavar="FILE", help="Truth to draw, in white.")]
Detections = Annotated[Path | None, typer.Option(metavar="FILE", help="Detections to draw.")]
Cutoff = Annotated[
    float | None, typer.Option(metavar="SCORE", help="Leave out detections under this score.")
]


def render(
    source: Source,
    output: Output,
    frames: Frames = None,
    truth: Truth = None,
    detections: Detections = None,
    cutoff: Cutoff = None,
    person: Person = None,
    frame_offset: FrameOffset = None,
    force: Force = False,
) -> None:
    """Write a video with boxes or, for one frame and .png, a still."""
    from crowdview.footage import open_footage
    from crowdview.jobs.render import render_frames

    wanted = chosen_frames(frames)
    with open_footage(source) as footage:
        for note in footage.notes:
            say(note)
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
        decorate = _painter(people, found, cutoff)
        with progress_bar() as report:
            render_frames(footage, chosen, output, decorate, report, replace=force)
    say(f"Wrote {len(chosen):,} frame{'s' * (len(chosen) > 1)} to {output}.")


def _painter(
    truth: "Labels | None", detections: "Labels | None", cutoff: float | None
) -> "Callable[[int, Image], Image]":
    if truth is None and detections is None:
        return lambda frame, image: image
    from crowdview.gui.display import prepare_drawing

    prepare_drawing()
    from crowdview.draw.labelled import LabelPainter
    from crowdview.jobs.runs import ImportedRun

    run = ImportedRun("detections", detections) if detections else None
    if detections and run and cutoff is None:
        cutoff = run.scores.cutoff
        if (detections.boxes.score < cutoff).any():
            say(
                f"Detections that score under {cutoff:g} are left out. Set --cutoff to change that."
            )
    return LabelPainter(truth, run, cutoff or 0.0)
