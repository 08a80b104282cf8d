"""The proposed track, on the canvas."""

import numpy as np
from PySide6.QtGui import QPainter, QPen

from crowdview.draw.scene import Scene, Viewport
from crowdview.draw.strokes import INK, Stroke, draw_boxes, draw_tag, faded
from crowdview.gui.annotate.following.follower import Follower

_COLOUR = "#B6FF3C"
_PROPOSED = Stroke(2, (4, 2), halo=0.7, fill=0.1)
_PATH_FRAMES = 250
"""The path is drawn for so many frames on either side."""


def paint_offer(follower: Follower, painter: QPainter, viewport: Viewport, scene: Scene) -> None:
    """The path of the feet, and the box on this frame."""
    if (offer := follower.offer) is None:
        return
    rows = offer.rows
    here = int(np.searchsorted(rows.frame, scene.frame))
    near = rows.box[max(here - _PATH_FRAMES, 0) : here + _PATH_FRAMES]
    feet = [viewport.point(x + width / 2, y + height) for x, y, width, height in near.tolist()]
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for pen in (QPen(faded(INK, 0.5), 4), QPen(faded(_COLOUR, 1), 2)):
        painter.setPen(pen)
        painter.drawPolyline(feet)
    painter.restore()
    if scene.frame != offer.proposal.start.frame[0]:
        for box in filter(viewport.shows, rows.on_frame(scene.frame).box):
            draw_boxes(painter, viewport.boxes(box[None]), _COLOUR, _PROPOSED)
            draw_tag(painter, viewport, viewport.rect(box), "Proposed", _COLOUR)
