"""The live score: what every technical workspace shows below its own panels."""

from functools import cache, partial

from PySide6.QtWidgets import QWidget

from crowdview.gui.actions import Action
from crowdview.gui.scoring.curve_panel import CurvePanel, go_to_best_f1
from crowdview.gui.scoring.error_lane import ErrorLane
from crowdview.gui.session import Session
from crowdview.gui.workspace import Panel, Workspace


def build(session: Session, parent: QWidget) -> Workspace:
    """Build the Score panel, error lane and actions, which accompany technical workspaces."""
    score, errors = session.score, ErrorLane(session)
    session.detection.finished.connect(score.changed)  # Its figures are no longer provisional.

    @cache
    def report() -> QWidget:
        from crowdview.gui.scoring.report.window import ReportWindow

        return ReportWindow(session, parent)

    def open_report() -> None:
        report().showNormal()
        report().raise_()
        report().activateWindow()

    def scored() -> object:
        return session.truth.source and session.runs.shown

    action = partial(Action, "Score", enabled=scored)
    return Workspace(
        "Score",
        panels=[Panel("Score", lambda: CurvePanel(session, open_report))],
        lanes=[errors],
        actions=[
            action("Report…", open_report, ("F4",), "chart-box-outline"),
            action("Go to the best F1", partial(go_to_best_f1, session)),
            action(
                "Show miss rate",
                lambda: score.show_miss_rate(not score.by_miss_rate),
                checked=lambda: score.by_miss_rate,
            ),
            action("Next error", partial(errors.step, 1), ("J",), starts_group=True),
            action("Previous error", partial(errors.step, -1), ("Shift+J",)),
        ],
    )
