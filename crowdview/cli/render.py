"""`crowdview render`: footage with its boxes or pixelated, as a clip or a still."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from crowdview.cli.console import progress_bar, say
from crowdview.cli.detector import DetectorOptions, with_detector_options
from crowdview.cli.files import guard_for, load_footage, load_labels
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
    numbers_in,
)
from crowdview.core.errors import CrowdviewError
from crowdview.core.frames import within_footage
from crowdview.core.progress import Report

if TYPE_CHECKING:
    from crowdview.analytics.clock import Clock
    from crowdview.analytics.privacy import Pixelation
    from crowdview.core.arrays import Image
    from crowdview.core.labels import Labels
    from crowdview.footage import Footage
    from crowdview.pipeline.render import FrameFilter
    from crowdview.pipeline.settings import Settings

Pixelate = Annotated[
    bool, typer.Option("--pixelate", help="Find and cover everyone, and every labelled box too.")
]
Except = Annotated[
    str | None,
    typer.Option("--except", metavar="FRAME:X,Y", help="Leave clear the person who is there."),
]
Cover = Annotated[
    list[str] | None,
    typer.Option(metavar="X,Y,W,H", help="Pixelate this area too. May be given several times."),
]
Truth = Annotated[Path | None, typer.Option(metavar="FILE", help="Truth to draw, in white.")]
Detections = Annotated[Path | None, typer.Option(metavar="FILE", help="Detections to draw.")]
Cutoff = Annotated[float | None, cutoff_option("Leave out detections under this score.")]
NoBoxes = Annotated[bool, typer.Option("--no-boxes", help="Use the labels only to pixelate.")]
ShowClock = Annotated[bool, typer.Option("--clock", help="Show the time in a corner.")]


class Pixelator:
    """A frame filter that pixelates people.

    It detects when first called, so that an output that cannot be written fails before that.
    """

    def __init__(
        self,
        footage: "Footage",
        frames: range,
        labels: "Sequence[Labels]",
        spare: str | None,
        covers: list[str] | None,
        settings: "Settings",
        report: Report,
    ) -> None:
        self._footage, self._frames, self._labels, self._report = footage, frames, labels, report
        self._settings = settings
        self._covers = [numbers_in(text, "--cover", "X,Y,W,H") for text in covers or ()]
        self._spare = numbers_in(spare, "--except", "FRAME:X,Y") if spare else None
        for x, y, width, height in self._covers:
            if min(width, height, footage.width - x, footage.height - y) <= 0:
                raise CrowdviewError("An area given to --cover holds none of the picture.")
        if self._spare and not frames[0] <= self._spare[0] <= frames[-1]:
            raise CrowdviewError(f"--except needs a frame from {frames[0]} to {frames[-1]}.")

    def __call__(self, frame: int, image: "Image") -> "Image":
        return self._pixelation(frame, image)

    @cached_property
    def _pixelation(self) -> "Pixelation":
        import numpy as np

        from crowdview.analytics import privacy
        from crowdview.analytics.geometry import ScoredBoxes
        from crowdview.analytics.people import SearchedHeights
        from crowdview.pipeline.frame import FramePipeline
        from crowdview.pipeline.runner import find_boxes

        times, spared = self._footage.times(), ScoredBoxes.none()
        needed = privacy.needed_frames(self._frames, times)
        pipeline, size = FramePipeline(self._settings), (self._footage.width, self._footage.height)
        found = find_boxes(self._footage, needed, pipeline, self._report)
        if self._spare:
            frame, x, y = self._spare
            spared = privacy.person_at(found, times, int(frame), (x, y))
        found = privacy.with_labels(found, [labels.people() for labels in self._labels])
        pixelation = privacy.Pixelation(found, times, np.reshape(self._covers, (-1, 4)), spared)
        searched = SearchedHeights(*pipeline.detector.height_range(self._settings.heights, size))
        say(pixelation.caution(self._frames, searched))
        return pixelation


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
    from crowdview.pipeline.render import compose, render_frames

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
            render_frames(footage, chosen, output, compose(steps), report, replace=force)
    say(f"Wrote {len(chosen):,} frame{'s' * (len(chosen) > 1)} to {output}.")


def _stamp(clock: "Clock", footage: "Footage") -> "FrameFilter":
    from crowdview.gui.shell.display import prepare_drawing

    prepare_drawing()
    from crowdview.draw.pictures import ClockStamp

    return ClockStamp(clock, footage.times())


def _painter(
    truth: "Labels | None", detections: "Labels | None", cutoff: float | None
) -> "FrameFilter":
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
