"""The key to colours and lines, with this frame's counts. A click hides what an entry names."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractButton, QSizePolicy, QWidget

from crowdview.core.parts import NO_PARTS_TYPE, PartType
from crowdview.draw import strokes
from crowdview.draw.colours import NO_TYPE, TRUTH_COLOUR, TYPE_COLOURS, type_name
from crowdview.draw.key import Key
from crowdview.draw.regions import draw_type_sample
from crowdview.draw.strokes import Stroke, draw_boxes
from crowdview.gui import theme
from crowdview.gui.session import Session
from crowdview.pipeline.runs import DetectedRun

_ROW = 24


class Chip(QAbstractButton):
    """One entry of the legend, with a count. With `toggle`, a click hides what it stands for."""

    def __init__(
        self,
        parent: QWidget,
        text: str,
        colour: str,
        sample: Stroke | int | None,
        toggle: Callable[[], None] | None = None,
    ) -> None:
        """`sample` is a line style, a part type, or None for an eye."""
        super().__init__(parent)
        self.count: int | str | None = None
        self.colour, self._sample, self._struck_out = colour, sample, False
        self.setText(text)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        if toggle:
            self.setCursor(Qt.CursorShape.PointingHandCursor)
            self.setToolTip("Click to hide or show")
            self.clicked.connect(lambda: toggle())

    def show_count(self, count: int | str | None, hidden: bool = False) -> None:
        if (count, hidden) != (self.count, self._struck_out):
            self.count, self._struck_out = count, hidden
            self.update()

    def sizeHint(self) -> QSize:
        count = f"{self.count}0" if isinstance(self.count, str) else "000"
        return QSize(self.fontMetrics().horizontalAdvance(f"{self.text()} {count}") + 22, _ROW)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, centred = theme.current(), Qt.AlignmentFlag.AlignVCenter
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setOpacity(0.4 if self._struck_out else 1)
            painter.setPen(Qt.PenStyle.NoPen)
            if isinstance(self._sample, Stroke):
                painter.setBrush(QColor("#2A303A"))
                painter.drawRoundedRect(QRectF(0, 1, 18, 22), 3, 3)
                draw_boxes(painter, np.array([[4.0, 5, 10, 14]]), self.colour, self._sample)
            elif self._sample is None:
                theme.icon("eye-outline").paint(painter, QRect(3, 4, 16, 16))
            else:
                draw_type_sample(painter, np.array([8.0, 2, 10, 20]), self._sample)
            font = self.font()
            font.setStrikeOut(self._struck_out)
            painter.setFont(font)
            painter.setPen(QColor(colours.text))
            painter.drawText(self.rect().adjusted(23, 0, 0, 0), centred, self.text())
            if self.count is not None:
                left = 23 + self.fontMetrics().horizontalAdvance(f"{self.text()} ")
                painter.setPen(QColor(colours.muted))
                painter.drawText(self.rect().adjusted(left, 0, 0, 0), centred, str(self.count))


class Legend(QWidget):
    """The key to part types and outcomes, with the counts on the frame in view."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, view = session, session.view
        self.types = {
            kind: Chip(self, _short_name(kind), colour, kind, partial(view.toggle_type, kind))
            for kind, colour in TYPE_COLOURS.items()
        }
        self.truth = Chip(self, "Truth", TRUTH_COLOUR, strokes.TRUTH, view.toggle_truth)
        self.hits = Chip(self, "Hit", TYPE_COLOURS[NO_TYPE], strokes.DETECTION)
        self.false_alarms = Chip(self, "False alarm", TYPE_COLOURS[NO_TYPE], strokes.FALSE_ALARM)
        self.misses = Chip(self, "Missed", TRUTH_COLOUR, strokes.MISSED)
        self.groups: dict[str, Chip] = {}
        self._key: Key | None = None
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        session.changed.connect(self._count)
        session.truth.replaced.connect(self._arrange)
        session.runs.shown_changed.connect(self._arrange)
        self._arrange()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _count(self) -> None:
        scene, view = self._session.scene(), self._session.view
        if (key := view.key()) != self._key:
            self._key = key
            self._arrange()
        kept, scored = scene.types[scene.kept].tolist(), scene.matches is not None
        for kind, chip in self.types.items():
            count = kept.count(kind) if scene.analysed else None
            drawn = count if key is None or key.types is None else key.types.get(kind, 0)
            chip.show_count(drawn, kind in scene.hidden_types)
        for entry in key.entries if key else ():
            self.groups[entry.group].show_count(entry.number, entry.group in view.hidden_groups)
        self.truth.show_count(int((~scene.ignored).sum()), not scene.shows_truth)
        for chip, flags in (
            (self.hits, scene.found),
            (self.false_alarms, scene.false_alarms),
            (self.misses, scene.missed),
        ):
            chip.show_count(int(flags.sum()) if scored else None)

    def _arrange(self) -> None:
        """Types on the left and outcomes on the right, in more rows where they do not fit."""
        run, outcomes = self._session.runs.shown, []
        kinds: tuple[int, ...] = (NO_TYPE,) if run else ()
        if isinstance(run, DetectedRun):
            kinds = run.part_types or (NO_PARTS_TYPE,)
        if kinds:
            self.hits.colour = self.false_alarms.colour = TYPE_COLOURS[kinds[0]]
        if self._session.truth.source:
            outcomes = [self.truth, *([self.hits, self.false_alarms, self.misses] if run else [])]
        if self._key:
            kinds, outcomes = () if self._key.types is None else kinds, self._group_chips(self._key)
        chips = [*(self.types[kind] for kind in kinds), *outcomes]
        for chip in self.findChildren(Chip):
            chip.setVisible(chip in chips)
        left, top, right = 6, 3, self.width() - 2
        for chip in chips:
            needed, is_first_outcome = chip.sizeHint().width(), chip in outcomes[:1]
            if is_first_outcome:
                needed = sum(each.sizeHint().width() for each in outcomes)
            # A step's groups get a row to themselves, so that the canvas keeps its size.
            if left > 6 and (left + needed > right or (is_first_outcome and self._key)):
                left, top = 6, top + _ROW + 1
            elif is_first_outcome and kinds:
                left = right - needed
            chip.setGeometry(left, top, chip.sizeHint().width(), _ROW)
            left += chip.width()
        rows = 2 if self._key and kinds else 1
        self.setFixedHeight(max(top + _ROW, rows * (_ROW + 1) + 2) + 3)
        self._count()
        self.update()

    def _group_chips(self, key: Key) -> list[Chip]:
        view = self._session.view
        for name, colour, stroke, count, group in key.entries:
            if group not in self.groups:
                toggle = partial(view.toggle_group, group)
                self.groups[group] = Chip(self, name, colour, stroke, toggle)
            self.groups[group].setText(name)
            self.groups[group].show_count(count, group in view.hidden_groups)
        return [self.groups[entry.group] for entry in key.entries]


def _short_name(kind: int) -> str:
    if kind in (PartType.FULL_BODY, NO_TYPE):
        return type_name(kind)
    return type_name(kind).removesuffix(" body").removesuffix("-shoulder")
