"""The report's Compare page, with its crops of both runs' boxes and its exports."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from crowdview.core.arrays import Boxes
from crowdview.diagnose.stretches import longest_first
from crowdview.draw.two_runs import (
    RUN_COLOURS,
    ComparedCrop,
    Exhibit,
    draw_compared_boxes,
    save_comparison,
)
from crowdview.evaluate import writers
from crowdview.evaluate.comparison import CONFIDENCE, RunComparison
from crowdview.evaluate.report import changed_people_columns, comparison_row
from crowdview.footage import Footage
from crowdview.formats.values import counted
from crowdview.gui.scoring.curve_panel import run_title
from crowdview.gui.scoring.report.gallery import Crop, Gallery
from crowdview.gui.scoring.report.page import CardButtons, ReportPage, ScoreSnapshot
from crowdview.gui.scoring.two_runs import BaselineChoice
from crowdview.gui.session import Session
from crowdview.gui.session.view import SIDE_BY_SIDE
from crowdview.gui.thumbnails import cut_out, view_around
from crowdview.gui.widgets import STRETCH, button, column, label, row, swatch

_MOST_EXPORTED, _EXPORTED_SIZE, _BOX_SHARE = 30, (276, 384), 0.72
_STYLES = "White is the truth. A run's nearest box is solid where it finds the person."


class ComparePage(ReportPage):
    """The run shown against another: the difference in AP, and the people gained and lost."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._unfinished = False
        self.baselines, self.cards = BaselineChoice(session.runs), CardButtons(2)
        self.gallery = _BothBoxes(session)
        self.difference, self.verdict = label(role="figure"), label(wrap=True)
        self.scope = label(role="muted", wrap=True)
        for card, colour in zip(self.cards.buttons, RUN_COLOURS, strict=True):
            card.setIcon(swatch(colour))
        beside = button("Side by side", self._show_both)
        beside.setToolTip("Show both runs in the main window")
        heading = row(self.difference, STRETCH, label("Against", "muted"), self.baselines, beside)
        styles = label(_STYLES, "muted")
        self.set_body(
            column(heading, self.verdict, self.scope, self.cards, styles, self.gallery, margin=12)
        )
        session.runs.baseline_changed.connect(self.refresh)
        self.cards.group.idClicked.connect(self.gallery.rewind)
        self.cards.group.idClicked.connect(self._show_people)

    def prepare(self, snapshot: ScoreSnapshot) -> Callable[[], RunComparison] | str:
        baseline = ScoreSnapshot.of(self.session, self.session.runs.baseline)
        if baseline is None:
            return "To compare, add a second run: New run in the Detect menu, or Import detections."
        self._unfinished = not (snapshot.run.finished and baseline.run.finished)
        return partial(snapshot.against, baseline)

    def present(self, result: RunComparison) -> None:
        self.gallery.comparison = result
        scored = result.difference is not None
        self.difference.setText(f"AP {result.difference:+.3f}" if scored else "No truth")
        self.verdict.setText(_verdict(result, self._unfinished) if scored else "")
        self.scope.setText(f"{result.run.description}. {_false_alarms(result)}")
        gained, lost = self.cards.buttons
        gained.setText(f"{len(result.gained):,} gained\nboxes found only by this run")
        lost.setText(f"{len(result.lost):,} lost\nboxes found only by the other")
        self._show_people()

    def _show_people(self) -> None:
        if comparison := self.gallery.comparison:
            people = (comparison.gained, comparison.lost)[self.cards.chosen]
            self.gallery.exhibit("truth", longest_first(people, comparison.run.frames))

    def _show_both(self) -> None:
        self.session.view.compare(SIDE_BY_SIDE)
        if session_view := self.window().parentWidget():
            session_view.window().raise_()
            session_view.activateWindow()


class _BothBoxes(Gallery):
    comparison: RunComparison | None = None

    def draw_boxes(self, painter: QPainter, tile: QRectF, crop: Crop) -> None:
        if self.comparison:
            draw_compared_boxes(painter, tile, _compared(self.comparison, crop.pick.id, crop.view))


def _compared(comparison: RunComparison, person: int, view: Boxes) -> ComparedCrop:
    changed = comparison.changed
    index = int(np.flatnonzero(changed.id == person)[0])
    hit = np.array([changed.gained[index], ~changed.gained[index]])
    return ComparedCrop(view, changed.box[index], changed.nearest[index], hit)


def write_page(footage: Footage, run: ScoreSnapshot, baseline: ScoreSnapshot, path: Path) -> None:
    """Draw the comparison's figures, and the longest stretches gained and lost."""
    comparison, groups = run.against(baseline), []
    with footage.reopen() as reader:
        for word, people in (("Gained", comparison.gained), ("Lost", comparison.lost)):
            stretches = longest_first(people, comparison.run.frames)
            shown = stretches.boxes.take(slice(_MOST_EXPORTED))
            exhibits: dict[int, Exhibit] = {}
            for index in np.argsort(shown.frame).tolist():  # In frame order, which spares seeks.
                frame = int(shown.frame[index])
                view = view_around(shown.box[index], _EXPORTED_SIZE, _BOX_SHARE)
                picture = cut_out(reader.read(frame), view, _EXPORTED_SIZE)
                exhibits[index] = (
                    picture,
                    _compared(comparison, shown.id[index], view),
                    f"fr {frame}",
                )
            title = f"{word}: {counted(len(people), 'box')}"
            title += f". The longest {len(shown)} of {len(stretches.boxes):,} stretches" * (
                len(stretches.boxes) > _MOST_EXPORTED
            )
            groups.append((title, [exhibits[index] for index in sorted(exhibits)]))
    _, *figures = writers.comparison_text(comparison_row(comparison))
    summary = [comparison.run.description, *figures, _false_alarms(comparison), _STYLES]
    save_comparison(path, (run_title(run.run), run_title(baseline.run)), summary, groups)


def write_people(run: ScoreSnapshot, baseline: ScoreSnapshot, path: Path) -> None:
    """Write a row for each truth box that only one of the runs finds."""
    names = {"run": run.run.name, "baseline": baseline.run.name}
    columns = changed_people_columns(run.against(baseline))
    rows = (
        names | dict(zip(columns, each, strict=True))
        for each in zip(*columns.values(), strict=True)
    )
    writers.write_csv_rows(path, [*names, *columns], rows)


def _false_alarms(comparison: RunComparison) -> str:
    ours, theirs = comparison.cutoffs
    return (
        f"At their cut-offs, {ours:.3g} and {theirs:.3g}, the runs have "
        f"{comparison.run.at(ours).false_positives:,} and "
        f"{comparison.baseline.at(theirs).false_positives:,} false alarms."
    )


def _verdict(comparison: RunComparison, unfinished: bool) -> str:
    aps = f"{comparison.run.ap:.3f} against {comparison.baseline.ap:.3f}"
    if unfinished:
        return f"{aps} so far. A run is unfinished, and its boxes may still improve."
    if comparison.interval is None:
        return f"{aps}. There are too few frames for an interval."
    low, high = comparison.interval
    meaning = "could be chance" if low <= 0 <= high else "is clear on this footage"
    return (
        f"{aps}. The {CONFIDENCE:.0%} interval, from {comparison.block_frames}-frame blocks, is "
        f"{low:+.3f} to {high:+.3f}: the difference {meaning}."
    )
