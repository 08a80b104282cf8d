"""Every run on one plot, with its figures."""

from collections.abc import Callable

from PySide6.QtCore import Qt

from crowdview.core.errors import window_text
from crowdview.evaluate.notices import caveats
from crowdview.evaluate.report import Row, summary_row
from crowdview.gui.scoring.curves import run_title
from crowdview.gui.scoring.live_plot import LivePlot
from crowdview.gui.scoring.report.page import Page
from crowdview.gui.scoring.report.snapshot import Snapshot
from crowdview.gui.scoring.report.table import FigureTable
from crowdview.gui.scoring.rules_bar import choice
from crowdview.gui.session import Session
from crowdview.gui.widgets import STRETCH, column, label, row

_COLUMNS = {
    "run": "Run",
    "ap": "AP",
    "log_average_miss_rate": "Log-avg miss",
    "best_f1": "Best F1",
    "cutoff": "Cut-off",
    "mota": "MOTA",
    "idf1": "IDF1",
    "identity_switches": "Switches",
    "hota": "HOTA",
    "deta": "DetA",
    "assa": "AssA",
    "frames": "Frames",
}
_OF_TRACKS = range(4, 11)
_MOST_ROWS_IN_VIEW = 4


class CurvesPage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.kind = choice("Kind of curve", "Precision and recall", "Miss rate")
        self.curves, self.table = LivePlot(session, 2000), FigureTable(_COLUMNS)
        self.table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.notices = label(wrap=True)
        tip = label("Drag along the curve to set the cut-off.", "muted")
        body = column(
            row(self.kind, STRETCH, tip), self.curves, self.table, self.notices, margin=12
        )
        body.setStretchFactor(self.curves, 1)
        self.set_body(body)
        self.kind.activated.connect(lambda index: session.score.show_miss_rate(bool(index)))

    def prepare(self, snapshot: Snapshot) -> Callable[[], tuple[list[Row], list[str]]]:
        session = self.session
        self.kind.setCurrentIndex(int(session.score.by_miss_rate))
        others = {run: Snapshot.of(session, run) for run in session.runs.all}
        snapshots = (others | {snapshot.run: snapshot}).values()

        def work() -> tuple[list[Row], list[str]]:
            rows = [
                {"run": run_title(each.run)}
                | summary_row(each.matches, each.truth.classes, each.cutoff)
                for each in snapshots
                if each
            ]
            return rows, [text for text in (snapshot.doubt(), *caveats(snapshot.matches)) if text]

        return work

    def present(self, result: tuple[list[Row], list[str]]) -> None:
        rows, notices = result
        table = self.table
        table.fill(rows)
        for index in _OF_TRACKS:
            table.setColumnHidden(index, not any("mota" in each for each in rows))
        height = table.sizeHintForRow(0) * min(len(rows), _MOST_ROWS_IN_VIEW)
        table.setFixedHeight(table.header().sizeHint().height() + height + 2)
        self.notices.setText("\n".join(map(window_text, notices)))
        self.notices.setVisible(bool(notices))
