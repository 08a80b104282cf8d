"""Every workspace, in the order of the switcher."""

from crowdview.gui import debug
from crowdview.gui.workspace import Builder

WORKSPACES: list[Builder] = [
    debug.build,
]
FIRST_SHOWN = "Debug"
"""Until the user has switched to another."""
