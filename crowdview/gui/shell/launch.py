"""From the command line to an open window. Importing this loads no Qt."""

from pathlib import Path

from crowdview.gui.files.request import Opened, Request, open_request
from crowdview.gui.shell.display import prepare_display
from crowdview.project import FootageDiffers, FootageMissing

__all__ = ["Request", "launch", "launch_with_dropped"]


def launch(request: Request | None = None) -> None:
    """Returns when the window is closed. A file of the request that cannot be used is raised."""
    opened: Opened | Request | None
    try:
        opened = open_request(request) if request else None
    except (FootageMissing, FootageDiffers):
        opened = request  # The window asks about the footage.
    _show(opened)


def launch_with_dropped(paths: list[Path]) -> None:
    """Where there is no terminal to read an error in."""
    _show(paths)


def _show(opened: Opened | Request | list[Path] | None) -> None:
    prepare_display()

    from crowdview.gui.shell.application import run_window

    run_window(opened)
