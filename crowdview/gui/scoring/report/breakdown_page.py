"""Results by visibility, height, crowding and detector type."""

from collections.abc import Callable
from itertools import groupby
from operator import itemgetter

from crowdview.core.errors import window_text
from crowdview.evaluate.report import Row
from crowdview.gui.scoring.report.page import Page
from crowdview.gui.scoring.report.snapshot import Snapshot
from crowdview.gui.scoring.report.table import FigureTable
from crowdview.gui.session import Session
from crowdview.gui.widgets import column, label

_COLUMNS = {
    "group": "Group",
    "people": "People",
    "true_positives": "Hits",
    "false_positives": "False alarms",
    "recall": "Recall",
    "precision": "Precision",
    "ap": "AP",
}


class BreakdownPage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.table, self.notices = FigureTable(_COLUMNS), label(role="muted", wrap=True)
        self.set_body(column(self.table, self.notices, margin=12))

    def prepare(self, snapshot: Snapshot) -> Callable[[], Row]:
        return snapshot.report

    def present(self, result: Row) -> None:
        lines: list[Row | str] = []
        for (by, estimated), groups in groupby(result["breakdown"], itemgetter("by", "estimated")):
            lines += [f"By {by}" + " (estimated)" * estimated, *groups]
        self.table.fill(lines)
        scope = (
            f"At IoU {result['iou']:g}, with counts at the cut-off of {result['cutoff']:.3g}. "
            "Compare groups by recall: a small group gets a lower AP."
        )
        self.notices.setText("\n".join([scope, *map(window_text, result["notices"])]))
