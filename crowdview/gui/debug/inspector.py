"""The Inspect panel: one hypothesis's parts, scores and neighbours."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QComboBox, QWidget

from crowdview.core.parts import PartType
from crowdview.core.scores import MARGINS, PROBABILITIES, rescaled
from crowdview.diagnose.traces import block_evidence, hypothesis_name, neighbours, used_blocks
from crowdview.draw.colours import TYPE_COLOURS, type_name
from crowdview.draw.hypothesis import paint_inspected
from crowdview.draw.scene import Scene, Viewport
from crowdview.draw.strokes import faded
from crowdview.gui import theme
from crowdview.gui.canvas.canvas import Preview
from crowdview.gui.debug.controller import DebugController
from crowdview.gui.debug.outputs import filters_of, show_model
from crowdview.gui.debug.stepper import Stepper
from crowdview.gui.debug.table import CandidateTable
from crowdview.gui.debug.widgets import LinkLabel, TracePanel, scrolling, small_button
from crowdview.gui.session import Session
from crowdview.gui.widgets import STRETCH, column, label, row, swatch
from crowdview.methods.trace import NOBODY, Trace


class Bar(NamedTuple):
    """One labelled value of a `BarChart`."""

    name: str
    value: float
    colour: str
    counts: bool = True
    """One that does not is faint."""


class BarChart(QWidget):
    """Horizontal bars either side of zero. Values that are NaN are left out."""

    def __init__(self) -> None:
        super().__init__()
        self.bars: list[Bar] = []
        self._are_shares = False
        self.setStyleSheet("font-size: 8pt")

    def display(self, bars: Sequence[Bar], *, are_shares: bool = False) -> None:
        """Shares are drawn on a fixed scale from 0 to 1, and written as percentages."""
        self._are_shares = are_shares
        self.bars = [bar for bar in bars if not np.isnan(bar.value)]
        self.ensurePolished()
        self.setFixedHeight(len(self.bars) * self.fontMetrics().height())
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.bars:
            return
        metrics, colours = self.fontMetrics(), theme.current()
        pitch, figure = metrics.height(), metrics.horizontalAdvance("+0.00") + 6
        left = max(metrics.horizontalAdvance(bar.name) for bar in self.bars) + 6
        values = [0.0, float(self._are_shares), *(bar.value for bar in self.bars)]
        scale = (self.width() - left - figure) / max(max(values) - min(values), 1e-6)
        zero = left - min(values) * scale
        with QPainter(self) as painter:
            for position, bar in enumerate(self.bars):
                line = QRectF(0, position * pitch, self.width(), pitch)
                painter.setPen(QColor(colours.text if bar.counts else colours.muted))
                painter.drawText(line, Qt.AlignmentFlag.AlignLeft, bar.name)
                text = format(bar.value, ".0%" if self._are_shares else "+.2f")
                painter.drawText(line, Qt.AlignmentFlag.AlignRight, text)
                shape = QRectF(zero, line.top() + 2, bar.value * scale, pitch - 4).normalized()
                painter.fillRect(shape, faded(bar.colour, 1 if bar.counts else 0.3))
            painter.fillRect(QRectF(zero, 0, 1, self.height()), QColor(colours.muted))


class Inspector(TracePanel):
    """Shows one hypothesis: its parts, their scores, and its neighbours."""

    def __init__(self, session: Session, controller: DebugController, stepper: Stepper) -> None:
        super().__init__(controller)
        self._session, self._stepper = session, stepper
        self._shown: tuple[Trace, int] | None = None
        self.title, self.verdict = label(role="strong"), LinkLabel()
        self.blocks, self.part_types, self.neighbours = BarChart(), BarChart(), CandidateTable()
        self._crop = Preview(self._paint_parts)
        self._crop.setFixedWidth(104)
        self._crop.setMinimumHeight(120)
        self._forcing = {
            accepted: small_button(text, partial(self._force, accepted))
            for accepted, text in ((True, "Force in"), (False, "Force out"))
        }
        self.maps = QComboBox()
        self.maps.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.maps.addItem("No score map", None)
        for part_type in PartType:
            self.maps.addItem(swatch(TYPE_COLOURS[part_type]), type_name(part_type), int(part_type))
        go = small_button("Go to its step", stepper.go_to_verdict)
        self._no_parts = label(
            "This detector gives a box and a score, but no parts.", "muted", wrap=True
        )
        self.blocks_title, types_title = label(role="muted"), label("Score as each type", "muted")
        self._of_parts = self.blocks_title, self.blocks, types_title, self.part_types
        bars = column(self.blocks_title, self.blocks, self._no_parts, STRETCH, spacing=2)
        page = column(
            self.title,
            self.verdict,
            row(go, *self._forcing.values(), STRETCH),
            row(self._crop, bars, spacing=8),
            types_title,
            self.part_types,
            label("Neighbours", "muted"),
            self.neighbours,
            STRETCH,
            spacing=4,
        )
        page.setContentsMargins(8, 2, 8, 4)
        self.content.setLayout(column(scrolling(page)))
        self._model = small_button("Model…", lambda: show_model(controller, self))
        self.body.addLayout(row(self.maps, STRETCH, self._model, margin=4))

        self.maps.activated.connect(self._choose_map)
        for picked in (self.neighbours.chosen, self.verdict.followed):
            picked.connect(stepper.choose, Qt.ConnectionType.QueuedConnection)
        stepper.changed.connect(self.refresh)

    def fill(self) -> str:
        heat, trace = self.controller.heat, self.controller.trace
        self.maps.setCurrentIndex(0 if heat is None else heat + 1)
        self.maps.setVisible(self.controller.has_parts)
        self._model.setVisible(filters_of(self.controller) is not None)
        if trace is None:
            return self.controller.status_text
        if (hypothesis := self._stepper.hypothesis) == NOBODY:
            what = "parts and scores" if self.controller.has_parts else "neighbours"
            return f"Click a detection, or a row under Steps, to see its {what}."
        if self._shown != (trace, hypothesis):
            self._shown = trace, hypothesis
            self._describe(trace, hypothesis)
        return ""

    def _describe(self, trace: Trace, hypothesis: int) -> None:
        found = trace.hypotheses.take(trace.hypotheses.rows_of([hypothesis]))
        box, filled, has_parts = found.box[0], found.filled[0], found.has("part_boxes")
        self.title.setText(f"{hypothesis_name(trace, hypothesis)} · score {found.score[0]:.2f}")
        borrowed = " Its parts and scores are from a frame where it was seen."
        self.verdict.say(
            trace.verdict(hypothesis).sentence + borrowed * bool(filled and has_parts), trace
        )
        forced = trace.inputs.forced
        for accepted, ids in ((True, forced.accepted), (False, forced.rejected)):
            word = "in" if accepted else "out"
            self._forcing[accepted].setText("Let go" if hypothesis in ids else f"Force {word}")
            self._forcing[accepted].setEnabled(not filled)

        self._crop.display(self._session.playhead.still.picture, Scene(1), box)
        self._no_parts.setVisible(not has_parts)
        for widget in self._of_parts:
            widget.setVisible(has_parts)
        if has_parts:
            self._show_scores(trace, hypothesis)
        near = neighbours(trace, hypothesis)
        self.neighbours.display(trace, trace.step_count - 1, near.ids, near.columns, {})
        pitch = max(self.neighbours.sizeHintForRow(0), self.fontMetrics().height())
        self.neighbours.setFixedHeight((len(near.ids) + 2) * pitch)

    def _show_scores(self, trace: Trace, hypothesis: int) -> None:
        found, index = trace.hypotheses, trace.hypotheses.rows_of(hypothesis)
        names, colour = trace.inputs.layout.block_names, TYPE_COLOURS[found.part_type[index]]
        used, are_shares = used_blocks(trace, hypothesis), found.has("visibility")
        values = found.visibility[index] if are_shares else block_evidence(trace, hypothesis)
        bars = [Bar(name, values[i], colour, used[i]) for i, name in enumerate(names)]
        self.blocks_title.setText("Chance of being in view" if are_shares else "Block scores")
        self.blocks.display(bars, are_shares=are_shares)
        own = trace.inputs.detector.scores
        scores = rescaled(found.type_scores[index], MARGINS, own)
        bars = [Bar(each.label, scores[each], TYPE_COLOURS[each]) for each in PartType]
        self.part_types.display(bars, are_shares=own == PROBABILITIES)

    def _paint_parts(self, painter: QPainter, viewport: Viewport, _: Scene) -> None:
        if self._shown and self._shown[0].hypotheses.has("part_boxes"):
            paint_inspected(painter, viewport, *self._shown)

    def _force(self, accepted: bool) -> None:
        hypothesis = self._stepper.hypothesis
        self._stepper.choose(hypothesis)  # It stays in view even once its box is gone.
        self.controller.force(hypothesis, accepted)

    def _choose_map(self) -> None:
        part_type = self.maps.currentData()
        self.controller.show_heat(None if part_type is None else PartType(part_type))
