"""The four kinds of error, what each costs, and a crop of every one."""

from collections.abc import Callable

import numpy as np

from crowdview.diagnose.stretches import best_score_first, frame_by_frame, longest_first
from crowdview.evaluate.errors import ErrorAnalysis, ErrorKind, Errors
from crowdview.gui.scoring.report.cards import Cards
from crowdview.gui.scoring.report.gallery import Gallery
from crowdview.gui.scoring.report.page import Page
from crowdview.gui.scoring.report.snapshot import Snapshot
from crowdview.gui.scoring.rules_bar import choice
from crowdview.gui.session import Session
from crowdview.gui.widgets import column, label, row

_MEANINGS = {
    ErrorKind.MISSED: "People whom no detection hits.",
    ErrorKind.BACKGROUND: "False alarms away from any labelled person.",
    ErrorKind.DUPLICATE: "False alarms on a person who is already found.",
    ErrorKind.BADLY_PLACED: "False alarms that overlap a person, but not enough.",
}

_Result = tuple[Snapshot, Errors, dict[ErrorKind, float]]


class ErrorsPage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._result: _Result | None = None
        self.kinds, self.gallery = Cards(len(ErrorKind)), Gallery(session)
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

    def prepare(self, snapshot: Snapshot) -> Callable[[], _Result]:
        def work() -> _Result:
            analysis = ErrorAnalysis(snapshot.matches)
            return snapshot, analysis.at(snapshot.cutoff), analysis.ap_costs()

        return work

    def present(self, result: _Result) -> None:
        self._result = _, errors, costs = result
        counts = np.bincount(errors.kind, minlength=len(ErrorKind))
        for kind, card in zip(ErrorKind, self.kinds.buttons, strict=True):
            cost = f"\ncosts {costs[kind]:.3f} AP" if costs else ""
            card.setText(f"{counts[kind]:,} {kind.label}{cost}")
            card.setToolTip("The cost is the AP gained by mending this kind alone, at every score")
        self._show_kind()

    def _show_kind(self) -> None:
        if self._result is None:
            return
        snapshot, errors, _ = self._result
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
