"""From the command line to an open window. Importing this loads no Qt."""

from crowdview.gui.display import prepare_display
from crowdview.gui.files.request import Request, open_request

__all__ = ["Request", "launch"]


def launch(request: Request | None = None) -> None:
    """Returns when the window is closed. A file of the request that cannot be used is raised."""
    opened = open_request(request) if request else None
    prepare_display()

    from crowdview.gui.application import run_window

    run_window(opened)
