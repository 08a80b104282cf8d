"""How the current finding is shown: its card, its crops and its overlay."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from crowdview.audit.fixes import describe, tracks_of
from crowdview.core.arrays import Boxes
from crowdview.draw.colours import TRUTH_COLOUR
from crowdview.draw.pictures import to_qimage
from crowdview.draw.scene import Scene, Viewport
from crowdview.draw.strokes import TRUTH, Stroke, draw_boxes, draw_tag
from crowdview.gui import theme
from crowdview.gui.actions import Action, chosen_keys, keys_text
from crowdview.gui.annotate.audit.entries import FixCrop, QueueEntry, with_surroundings
from crowdview.gui.annotate.audit.queue import AuditQueue
from crowdview.gui.session import Session
from crowdview.gui.thumbnails import Thumbnails, view_around
from crowdview.gui.widgets import STRETCH, column, label, panel_button, row, tooltip

_MOST_LETTERS = 240
_COLUMNS, _GAP, _HEADING = 3, 3, 18
_WIDTH, _HEIGHT = _SIZE = 128, 256
_SHARE_FILLED = 0.84
BEFORE = "#FF6B8B", Stroke(2, (3, 2), halo=0.6)
AFTER = "#5CF2A5", Stroke(2, halo=0.6)


class FindingCard(QWidget):
    """Shows the current finding: its reason, its crops, and buttons to apply or dismiss it."""

    def __init__(
        self, queue: AuditQueue, apply: Action, dismiss: Action, bring_back: Action
    ) -> None:
        super().__init__()
        self._queue = queue
        self.title, self.reason = label(role="strong"), label(wrap=True)
        self.fix = label(role="strong", wrap=True)
        self.comparison = BeforeAfterCrops(queue.session)
        self._apply, self._dismiss, self._back = buttons = [
            panel_button("Apply", apply.run, "primary"),
            panel_button("Dismiss", dismiss.run),
            panel_button("Bring back", bring_back.run),
        ]
        self._keys = label(role="muted")
        self._keys.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._actions = {"applies": apply, "dismisses": dismiss}
        texts = column(self.title, self.reason, spacing=2)
        foot = column(self.fix, row(*buttons), self._keys, spacing=4)
        self.setLayout(column(texts, self.comparison, STRETCH, foot, margin=4, spacing=4))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._shown: QueueEntry | None = None
        queue.changed.connect(self._refresh)

    def _refresh(self) -> None:
        queue, proposal = self._queue, self._queue.proposal
        if not (entry := queue.active_entry):
            return
        fix, reason = entry.finding.fix, entry.reason
        is_weak = entry.dismissal is None and not entry.is_likely
        self.title.setText(entry.title + ": only a hint" * is_weak)
        self.reason.setText(reason[:_MOST_LETTERS] + "…" * (len(reason) > _MOST_LETTERS))
        self.reason.setToolTip(tooltip(reason) if len(reason) > _MOST_LETTERS else "")
        by_hand = "" if queue.shows_dismissed else "Correct it by hand if need be, then dismiss it."
        self.fix.setText((proposal and proposal.obstacle) or (describe(fix) if fix else by_hand))
        if proposal:
            self.comparison.show_crops(proposal.crops, fix is not None)
        elif not (self._shown and self._shown.again_in([entry])):
            self.comparison.show_crops([], fix is not None)
        self._shown = entry
        self._apply.setVisible(fix is not None)
        self._apply.setEnabled(queue.can_apply())
        self._dismiss.setVisible(not queue.shows_dismissed)
        self._back.setVisible(queue.shows_dismissed)
        chosen = chosen_keys()
        keys = {verb: action.keys_among(chosen)[:1] for verb, action in self._actions.items()}
        told = [f"{keys_text(key)} {verb}" for verb, key in keys.items() if key]
        self._keys.setText("" if queue.shows_dismissed else ", ".join(told[fix is None :]))


class BeforeAfterCrops(QWidget):
    """Crops of a finding, with the boxes of its fix on them. A click goes to a crop's frame.

    Where the fix lies far away or on other frames, it gets a second row of crops.
    """

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.crops: list[FixCrop] = []
        self._has_fix, self._lines, self._playhead = False, 1, session.playhead
        self._picture_height = session.footage.height
        self._thumbnails = Thumbnails(self, session, _SIZE, 2 * _COLUMNS)
        self._thumbnails.arrived.connect(self.update)
        self.setAccessibleName("Crops before and after the fix")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def show_crops(self, crops: list[FixCrop], has_fix: bool) -> None:
        self.crops, self._has_fix = crops, has_fix
        self._lines = 2 if any(map(_lies_apart, crops)) else 1
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(0, 2 * _HEADING + _HEIGHT)

    def tile(self, line: int, index: int) -> QRectF:
        width = min((self.width() + _GAP) / _COLUMNS - _GAP, _WIDTH)
        height = min(self.height() / self._lines - _HEADING, width * _HEIGHT / _WIDTH)
        return QRectF(index * (width + _GAP), line * (height + _HEADING) + _HEADING, width, height)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            for line, heading in enumerate(self._headings()):
                painter.setPen(QColor(theme.current().muted))
                painter.drawText(0, round(self.tile(line, 0).top()) - 4, heading)
                for index, crop in enumerate(self.crops):
                    self._paint_tile(painter, self.tile(line, index), self._on_line(crop, line))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for index, crop in enumerate(self.crops):
            for line in range(self._lines):
                if self.tile(line, index).contains(event.position()):
                    self._playhead.seek(self._on_line(crop, line).frame)

    def _headings(self) -> list[str]:
        if self._lines == 2:
            return ["Now", "With the fix"]
        now = "Dashed pink: now." * any(len(crop.before) for crop in self.crops)
        then = "Green: with the fix." * any(len(crop.after) for crop in self.crops)
        return [f"{now} {then * self._has_fix}".strip()]

    def _on_line(self, crop: FixCrop, line: int) -> FixCrop:
        """The part of a crop that one row shows."""
        if self._lines == 1:
            return crop
        if not line:
            return replace(crop, after=crop.after[: not len(crop.before)])
        neighbours = crop.neighbours[: None if crop.frame == crop.after_frame else 0]
        before = crop.before[: not len(crop.after)]
        return replace(crop, frame=crop.after_frame, before=before, neighbours=neighbours)

    def _paint_tile(self, painter: QPainter, tile: QRectF, crop: FixCrop) -> None:
        if tile.isEmpty():
            return
        shown = with_surroundings(np.r_[crop.before, crop.after], self._picture_height)
        # A tile that is short of room shows the middle of the picture, with the whole person in it.
        size = max(round(tile.width()), 1), max(round(tile.height()), 1)
        view = view_around(view_around(shown, size, _SHARE_FILLED), _SIZE, 1)
        scale = tile.width() / view[2]
        left, top = tile.center().toTuple() - (view[:2] + view[2:] / 2) * scale
        viewport = Viewport(self.width(), self.height(), scale, left, top)
        painter.save()
        painter.setClipRect(tile)
        painter.fillRect(tile, QColor(theme.STAGE))
        if (image := self._thumbnails.get(crop.frame, view)) is not None:
            painter.drawImage(viewport.rect(view), to_qimage(image))
        draw_boxes(painter, viewport.boxes(crop.neighbours), TRUTH_COLOUR, TRUTH)
        if self._has_fix:
            draw_boxes(painter, viewport.boxes(crop.after), *AFTER)
        draw_boxes(painter, viewport.boxes(crop.before), *BEFORE)
        font = painter.font()
        font.setPointSizeF(font.pointSizeF() * 0.8)
        painter.setFont(font)
        corner, text = Qt.AlignmentFlag.AlignBottom | Qt.AlignmentFlag.AlignRight, f" {crop.frame} "
        painter.fillRect(painter.boundingRect(tile, corner, text), QColor(theme.STAGE))
        painter.setPen(Qt.GlobalColor.white)
        painter.drawText(tile, corner, text)
        painter.restore()


def _lies_apart(crop: FixCrop) -> bool:
    """Whether one view of both boxes would show the person too small."""
    both = np.r_[crop.before, crop.after]
    spread = np.ptp(both[:, :2], axis=0).max()
    return bool(crop.frame != crop.after_frame or spread > both[:, 3].max() / 2)


def paint_proposal(queue: AuditQueue, painter: QPainter, viewport: Viewport, scene: Scene) -> None:
    """Paint the current finding, and its fix, on the canvas."""
    if not (entry := queue.active_entry):
        return
    finding, proposal = entry.finding, queue.proposal

    def tag(box: Boxes, text: str, colour: str) -> None:
        below = viewport.rect(box)
        below.moveTop(below.bottom() + painter.fontMetrics().height() + 12)
        if viewport.shows(box):
            draw_tag(painter, viewport, below, text, colour)

    if not (proposal and proposal.edit):
        if entry.flag is None:
            here = finding.boxes[finding.frames == scene.frame]
            draw_boxes(painter, viewport.boxes(here), *BEFORE)
        return
    old, new = (
        rows.on_frame(scene.frame) for rows in (proposal.visible.removed, proposal.visible.added)
    )
    if tracks_of(finding.fix):
        was = dict(zip(old.id.tolist(), old.track.tolist(), strict=True))
        draw_boxes(painter, viewport.boxes(new.box), *AFTER)
        moves = zip(new.id.tolist(), new.track.tolist(), strict=True)
        if text := ", ".join(f"{was[id]} becomes {track}" for id, track in moves):
            tag(new.box[(new.box[:, 1] + new.box[:, 3]).argmax()], text, AFTER[0])
        return
    draw_boxes(painter, viewport.boxes(old.box), *BEFORE)
    draw_boxes(painter, viewport.boxes(new.box), *AFTER)
    if len(new) == 1:
        tag(new.box[0], "Move here" if len(old) else "Add", AFTER[0])
    elif len(old) == 1 and not len(new):
        tag(old.box[0], "Delete", BEFORE[0])
