"""The live score: what every technical workspace shows below its own panels."""

from PySide6.QtWidgets import QWidget

from crowdview.gui.scoring.curve_panel import CurvePanel
from crowdview.gui.session import Session
from crowdview.gui.workspace import Panel, Workspace


def build(session: Session, parent: QWidget) -> Workspace:
    """Of this record, the panels, actions and lanes are used."""
    return Workspace("Score", panels=[Panel("Precision and recall", lambda: CurvePanel(session))])
