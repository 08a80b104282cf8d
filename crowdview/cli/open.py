"""The commands that open the window: `crowdview open`, `crowdview demo` and `crowdview` alone."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from crowdview.cli.console import progress_bar, say
from crowdview.cli.detector import DetectorOptions, with_detector_options
from crowdview.cli.options import Force, FrameOffset, Person

Source = Annotated[
    Path, typer.Argument(metavar="PATH", help="A video, a folder of images, or a project.")
]
Truth = Annotated[Path | None, typer.Option(metavar="FILE", help="Ground truth, in any format.")]
Detections = Annotated[
    list[Path] | None,
    typer.Option(metavar="FILE", help="Detections to show as a run. May be given several times."),
]
Save = Annotated[
    Path | None,
    typer.Option(metavar="FOLDER", help="Write video.mp4 and gt.txt there, and open no window."),
]


@with_detector_options
def open_window(
    source: Source,
    truth: Truth = None,
    detections: Detections = None,
    *,
    detector: DetectorOptions,
    person: Person = None,
    frame_offset: FrameOffset = None,
) -> None:
    """Open footage or a project in the window, and find its people."""
    from crowdview.gui.files.request import usual_settings
    from crowdview.gui.shell.launch import OpenRequest, launch

    if (
        detector.candidates
        and detections
        and not (detector.method or detector.final or detector.settings)
    ):
        # Raw and final boxes, and no method: what is wanted is that detector's own suppression.
        detector, detections = replace(detector, final=detections[0]), detections[1:]
    if (
        detector.model
        or detector.candidates
        or detector.final
        or (detector.method or "").endswith(".py")
    ):
        from crowdview.neural.hub import NotDownloaded
        from crowdview.pipeline.frame import FramePipeline

        # A wrong file is reported before a window appears. The window asks before it downloads.
        with suppress(NotDownloaded):
            FramePipeline(detector.read())
    usual = None if detections else usual_settings
    launch(
        OpenRequest(
            source,
            truth,
            tuple(detections or ()),
            settings=detector.read if detector.any_given else usual,
            person=person,
            frame_offset=frame_offset,
        )
    )


def desktop(paths: Annotated[list[Path] | None, typer.Argument()] = None) -> None:
    """For a menu or file manager: as if the files were dropped, so that errors get a dialog."""
    from crowdview.gui.shell.launch import launch_with_dropped

    launch_with_dropped(paths or [])


def welcome(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        from crowdview.gui.shell.launch import launch

        launch()


def demo(save: Save = None, force: Force = False) -> None:
    """Open a synthetic scene with exact truth, or save its files."""
    from crowdview.demo import cached_demo, save_demo

    if save:
        with progress_bar() as report:
            files = save_demo(save, replace=force, report=report)
        say(f"The scene is in {files.video} and its truth in {files.truth}.")
        return

    from crowdview.gui.shell.display import prepare_display
    from crowdview.gui.shell.launch import OpenRequest, launch

    prepare_display()  # Before the scene is rendered for nothing.
    with progress_bar() as report:
        files = cached_demo(report)
    launch(OpenRequest.for_demo(files))
