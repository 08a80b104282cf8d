"""The Debug workspace: what the detector found, and why."""

from PySide6.QtWidgets import QWidget

from crowdview.gui.debug.frame_panel import FramePanel
from crowdview.gui.session import Session
from crowdview.gui.workspace import Panel, Workspace


def build(session: Session, parent: QWidget) -> Workspace:
    return Workspace("Debug", panels=[Panel("This frame", lambda: FramePanel(session))])
