"""From the command line to an open window. Importing this loads no Qt."""

from crowdview.gui.display import prepare_display
from crowdview.gui.files.request import Opened, Request, open_request
from crowdview.project import FootageDiffers, FootageMissing

__all__ = ["Request", "launch"]


def launch(request: Request | None = None) -> None:
    """Returns when the window is closed. A file of the request that cannot be used is raised."""
    opened: Opened | Request | None
    try:
        opened = open_request(request) if request else None
    except (FootageMissing, FootageDiffers):
        opened = request  # The window asks about the footage.
    prepare_display()

    from crowdview.gui.application import run_window

    run_window(opened)
