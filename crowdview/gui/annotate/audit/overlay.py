"""The proposed fix, on the canvas."""

from PySide6.QtGui import QPainter

from crowdview.audit.fixes import tracks_of
from crowdview.core.arrays import Boxes
from crowdview.draw.scene import Scene, Viewport
from crowdview.draw.strokes import Stroke, draw_boxes, draw_tag
from crowdview.gui.annotate.audit.queue import Queue

BEFORE = "#FF6B8B", Stroke(2, (3, 2), halo=0.6)
AFTER = "#5CF2A5", Stroke(2, halo=0.6)


def paint_proposal(queue: Queue, painter: QPainter, viewport: Viewport, scene: Scene) -> None:
    if not (entry := queue.in_hand):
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
