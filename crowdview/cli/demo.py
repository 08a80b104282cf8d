"""`crowdview demo`: the synthetic scene, in the window or as files."""

from pathlib import Path
from typing import Annotated

import typer

from crowdview.cli.console import progress_bar, say
from crowdview.cli.options import Force

Save = Annotated[
    Path | None,
    typer.Option(metavar="FOLDER", help="Write video.mp4 and gt.txt there, and open no window."),
]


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
