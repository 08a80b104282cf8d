"""What a workspace brings to the window."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from PySide6.QtWidgets import QWidget

from crowdview.draw.overlays import STANDARD, Overlay
from crowdview.gui.actions import Action
from crowdview.gui.canvas.tool import Tool
from crowdview.gui.session import Session
from crowdview.gui.timeline.lane import Lane


@dataclass(frozen=True)
class Panel:
    """A tab beside the canvas. It is made when it is first shown."""

    title: str
    make: Callable[[], QWidget]
    width: int = 0
    """In letters, for a panel that needs room. While it is in front, the score makes way too."""


@dataclass(frozen=True)
class Workspace:
    """The panels, overlays, tool, actions and lanes that come to the front together."""

    name: str
    panels: Sequence[Panel] = ()
    overlays: Sequence[Overlay] = STANDARD
    tool: Tool | None = None
    """None selects and pans."""
    actions: Sequence[Action] = ()
    """They exist only while this workspace is in front, and their keys go before common ones."""
    lanes: Sequence[Lane] = ()
    """Below the lane of people."""
    people_lane: Lane | None = None
    """In place of the usual one."""
    strip: QWidget | None = None
    """Left of the canvas. An action's `bar` may be the object name of a toolbar in it."""
    technical: bool = True
    """Whether the legend, and the panels, lanes and actions of `scoring`, go with it."""


Builder = Callable[[Session, QWidget], Workspace]
"""Called once for each footage. The widget is the parent for its dialogs, tasks and models."""
