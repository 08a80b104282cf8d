"""Every workspace, in the order of the switcher."""

from crowdview.gui import annotate, debug, review
from crowdview.gui.workspace import Builder

WORKSPACES: list[Builder] = [
    review.build,
    debug.build,
    annotate.build,
]
FIRST_SHOWN = "Debug"
"""With truth or a choice of detector, until the user has switched to another technical one."""
