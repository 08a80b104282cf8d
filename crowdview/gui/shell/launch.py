"""From the command line to an open window. Importing this loads no Qt."""

from pathlib import Path

from crowdview.gui.files.request import OpenedFootage, OpenRequest, open_request
from crowdview.gui.shell.display import prepare_display
from crowdview.project import FootageDiffers, FootageMissing

__all__ = ["OpenRequest", "launch", "launch_with_dropped"]


def launch(request: OpenRequest | None = None) -> None:
    """Show the window until it is closed. Raises if a file of the request cannot be used."""
    opened: OpenedFootage | OpenRequest | None
    try:
        opened = open_request(request) if request else None
    except (FootageMissing, FootageDiffers):
        opened = request  # The window asks about the footage.
    _show(opened)


def launch_with_dropped(paths: list[Path]) -> None:
    """Show the window on files dropped onto the program, with any error in a dialog."""
    _show(paths)


def _show(opened: OpenedFootage | OpenRequest | list[Path] | None) -> None:
    prepare_display()

    from crowdview.gui.shell.application import run_window

    run_window(opened)
