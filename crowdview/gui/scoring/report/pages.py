"""The report's pages: curves, errors and breakdown."""

from collections.abc import Callable
from itertools import groupby
from operator import itemgetter

import numpy as np
from PySide6.QtCore import Qt

from crowdview.core.errors import window_text
from crowdview.diagnose.stretches import best_score_first, frame_by_frame, longest_first
from crowdview.diagnose.track_errors import TrackErrorKind, TrackErrors, find_track_errors
from crowdview.evaluate.errors import ErrorAnalysis, ErrorKind, Errors
from crowdview.evaluate.notices import caveats
from crowdview.evaluate.report import Row, summary_row
from crowdview.gui.scoring.curve_panel import LivePlot, choice, run_title
from crowdview.gui.scoring.report.gallery import Gallery
from crowdview.gui.scoring.report.page import CardButtons, FigureTable, ReportPage, ScoreSnapshot
from crowdview.gui.session import Session
from crowdview.gui.widgets import STRETCH, column, label, row

_RUN_COLUMNS = {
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
    "jaccard_index": "Jaccard",
    "frames": "Frames",
}
_MOST_ROWS_IN_VIEW = 4
_MEANINGS = {
    ErrorKind.MISSED: "People whom no detection hits.",
    ErrorKind.BACKGROUND: "False alarms away from any labelled person.",
    ErrorKind.DUPLICATE: "False alarms on a person who is already found.",
    ErrorKind.BADLY_PLACED: "False alarms that overlap a person, but not enough.",
}
_TRACK_MEANINGS = {
    TrackErrorKind.SWITCH: "People who pass from one track to another.",
    TrackErrorKind.BREAK: "People who are found, then missed for some frames, then found again.",
}
_Result = tuple[ScoreSnapshot, Errors, dict[ErrorKind, float], TrackErrors | None]
_GROUP_COLUMNS = {
    "group": "Group",
    "people": "People",
    "true_positives": "Hits",
    "false_positives": "False alarms",
    "recall": "Recall",
    "precision": "Precision",
    "ap": "AP",
}


class CurvesPage(ReportPage):
    """Every run on one plot, above a table of their figures."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.kind = choice("Kind of curve", "Precision and recall", "Miss rate")
        self.curves, self.table = LivePlot(session, 2000), FigureTable(_RUN_COLUMNS)
        self.table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.notices = label(wrap=True)
        tip = label("Drag along the curve to set the cut-off.", "muted")
        body = column(
            row(self.kind, STRETCH, tip), self.curves, self.table, self.notices, margin=12
        )
        body.setStretchFactor(self.curves, 1)
        self.set_body(body)
        self.kind.activated.connect(lambda index: session.score.show_miss_rate(bool(index)))

    def prepare(self, snapshot: ScoreSnapshot) -> Callable[[], tuple[list[Row], list[str]]]:
        session = self.session
        self.kind.setCurrentIndex(int(session.score.by_miss_rate))
        others = {run: ScoreSnapshot.of(session, run) for run in session.runs.all}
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
        for index, key in enumerate(_RUN_COLUMNS):
            needed = "mota" if key == "cutoff" else key  # Only track scores depend on the cut-off.
            table.setColumnHidden(index, not any(needed in each for each in rows))
        height = table.sizeHintForRow(0) * min(len(rows), _MOST_ROWS_IN_VIEW)
        table.setFixedHeight(table.header().sizeHint().height() + height + 2)
        self.notices.setText("\n".join(map(window_text, notices)))
        self.notices.setVisible(bool(notices))


class ErrorsPage(ReportPage):
    """The kinds of error, what each costs in AP, and a crop of every one."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._result: _Result | None = None
        self.kinds = CardButtons(len(ErrorKind) + len(TrackErrorKind))
        self.gallery = Gallery(session)
        self.order = choice("Order", "Worst first", "Every frame")
        self.order.setToolTip(
            "Worst first has one crop for each stretch: the longest misses, and the surest false "
            "alarms"
        )
        self.meaning = label(role="muted", wrap=True)
        heading = row(self.meaning, self.order)
        heading.setStretchFactor(self.meaning, 1)
        self.set_body(column(self.kinds, heading, self.gallery, margin=12, spacing=8))
        for signal in (self.kinds.group.idClicked, self.order.activated):
            signal.connect(self.gallery.rewind)
            signal.connect(self._show_kind)

    def prepare(self, snapshot: ScoreSnapshot) -> Callable[[], _Result]:
        def work() -> _Result:
            analysis = ErrorAnalysis(snapshot.matches)
            of_tracks = find_track_errors(snapshot.matches, snapshot.truth.classes, snapshot.cutoff)
            return snapshot, analysis.at(snapshot.cutoff), analysis.ap_costs(), of_tracks

        return work

    def present(self, result: _Result) -> None:
        self._result = _, errors, costs, of_tracks = result
        counts = np.bincount(errors.kind, minlength=len(ErrorKind))
        for kind, card in zip(ErrorKind, self.kinds.buttons, strict=False):
            cost = f"\ncosts {costs[kind]:.3f} AP" if costs else ""
            card.setText(f"{counts[kind]:,} {kind.label}{cost}")
            card.setToolTip("The cost is the AP gained by mending this kind alone, at every score")
        for of_track, card in zip(
            TrackErrorKind, self.kinds.buttons[len(ErrorKind) :], strict=True
        ):
            card.setVisible(of_tracks is not None)
            if of_tracks:
                card.setText(
                    f"{of_track.counted(len(of_tracks.of_kind(of_track).errors))}\nin tracking"
                )
            elif card.isChecked():
                self.kinds.buttons[0].setChecked(True)
        self._show_kind()

    def _show_kind(self) -> None:
        if self._result is None:
            return
        snapshot, errors, _, of_tracks = self._result
        if of_tracks and self.kinds.chosen >= len(ErrorKind):
            self._show_track_errors(of_tracks, TrackErrorKind(self.kinds.chosen - len(ErrorKind)))
            return
        kind = ErrorKind(self.kinds.chosen)
        matches, missed = snapshot.matches, kind is ErrorKind.MISSED
        boxes = matches.truth if missed else matches.detections
        boxes = boxes.take(np.isin(boxes.id, errors.id[errors.kind == kind]))
        if self.order.currentIndex() == 0:
            exhibits = (longest_first if missed else best_score_first)(boxes, matches.frames)
        else:
            exhibits = frame_by_frame(boxes)
        self.gallery.exhibit("truth" if missed else "detection", exhibits)
        iou, cutoff = snapshot.rules.ious[0], snapshot.cutoff
        scope = f"At IoU {iou:g}, counts are for the cut-off of {cutoff:.3g}"
        ending = "Click one to open it." if len(boxes) else "There are none."
        self.meaning.setText(f"{_MEANINGS[kind]} {ending}\n{scope}, and costs for the whole curve.")

    def _show_track_errors(self, errors: TrackErrors, kind: TrackErrorKind) -> None:
        shown = errors.of_kind(kind, worst_first=self.order.currentIndex() == 0)
        self.gallery.exhibit_track_errors(shown)
        ending = "Click one to open it." if shown.errors else "There are none."
        self.meaning.setText(
            f"{_TRACK_MEANINGS[kind]} {ending}\nThey are matched as for MOTA, at the cut-off."
        )


class BreakdownPage(ReportPage):
    """Results by visibility, height, crowding and part type."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.table, self.notices = FigureTable(_GROUP_COLUMNS), label(role="muted", wrap=True)
        self.set_body(column(self.table, self.notices, margin=12))

    def prepare(self, snapshot: ScoreSnapshot) -> Callable[[], Row]:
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
