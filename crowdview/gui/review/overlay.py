"""What Review paints on the footage."""

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter

from crowdview.analytics.counts import Counts
from crowdview.analytics.geometry import feet
from crowdview.analytics.heat import heat_map
from crowdview.analytics.places import Place
from crowdview.core.arrays import Boxes
from crowdview.draw import strokes
from crowdview.draw.pictures import to_qimage
from crowdview.draw.places import CHOSEN_COLOUR, PERSON_COLOUR, draw_place, draw_trail
from crowdview.draw.scene import Scene, Viewport
from crowdview.draw.strokes import Stroke, draw_boxes, draw_tag
from crowdview.gui.review.model import Review
from crowdview.gui.review.sharing.handover import preview
from crowdview.gui.review.tool import ReviewTool

_TRAIL_POINTS = 400
_COVER, _ADVICE_COLOUR = Stroke(1, (4, 3)), "#D8DDE3"
_ADVICE = {
    "line": "Drag a line across where people's feet will pass. Esc cancels.",
    "zone": "Click the corners of the zone on the ground, then press Enter. Esc cancels.",
    "excluded": "Click the corners of the ground to leave out, then press Enter. Esc cancels.",
}
_PREVIEW_ADVICE = "Pixelation preview. Drag to cover more, right-click to uncover, P to leave."


class ReviewOverlay:
    def __init__(self, review: Review, tool: ReviewTool) -> None:
        self._review, self._tool = review, tool
        self._heat: tuple[Counts | None, QImage] = (None, QImage())

    def __call__(self, painter: QPainter, viewport: Viewport, scene: Scene) -> None:
        review, still = self._review, self._review.session.playhead.still
        whole = viewport.rect(np.array([0, 0, *still.image.shape[1::-1]]))
        if review.previews:
            painter.drawImage(whole, to_qimage(preview(review, still.frame, still.image)))
            covers = [cover["box"] for cover in review.covers.values.values()]
            covers += [] if self._tool.cover is None else [self._tool.cover]
            draw_boxes(painter, viewport.boxes(np.reshape(covers, (-1, 4))), "#FFFFFF", _COVER)
        else:
            if review.shows_heat and review.tally.counts:
                painter.drawImage(whole, self._heat_picture(review.tally.counts))
            self._paint_places(painter, viewport, scene.frame)
            boxes = review.person.in_view().box
            draw_boxes(painter, viewport.boxes(boxes), PERSON_COLOUR, strokes.DETECTION)
        self._paint_chosen(painter, viewport, scene.frame)
        advice = _ADVICE.get(self._tool.drawing or "", _PREVIEW_ADVICE * review.previews)
        if advice:
            draw_tag(painter, viewport, QRectF(9, 32, 0, 0), advice, _ADVICE_COLOUR)

    def _paint_places(self, painter: QPainter, viewport: Viewport, frame: int) -> None:
        review, draft = self._review, self._tool.draft
        for key, place in review.places.by_key().items():
            chosen = key == review.place_key
            shown = draft if draft and chosen and not self._tool.drawing else place
            text = _caption(place, review.tally.counts, frame)
            draw_place(painter, viewport, shown, text, chosen=chosen)
        if draft and self._tool.drawing:
            draw_place(painter, viewport, draft, "", chosen=True)

    def _paint_chosen(self, painter: QPainter, viewport: Viewport, frame: int) -> None:
        person, event = self._review.person, self._review.current
        if event and event.rule.kind != "more" and event.best_frame == frame:
            _highlight(painter, viewport, event.box, event.rule.text)
        if (box := person.box()) is not None:
            so_far = person.path.between(1, frame).box
            draw_trail(
                painter, viewport, feet(so_far[:: -1 - len(so_far) // _TRAIL_POINTS]).tolist()
            )
            _highlight(painter, viewport, box, "Following" if person.following else "Chosen")

    def _heat_picture(self, counts: Counts) -> QImage:
        if self._heat[0] is not counts:
            footage = self._review.session.footage
            heat = heat_map(counts.people, footage.width, footage.height)
            picture = QImage(heat.data, heat.shape[1], heat.shape[0], QImage.Format.Format_ARGB32)
            self._heat = (counts, picture.copy())
        return self._heat[1]


def _highlight(painter: QPainter, viewport: Viewport, box: Boxes, text: str) -> None:
    draw_boxes(painter, viewport.boxes(box[None]), CHOSEN_COLOUR, strokes.SELECTED)
    draw_tag(painter, viewport, viewport.rect(box), text, CHOSEN_COLOUR)


def _caption(place: Place, counts: Counts | None, frame: int) -> str:
    if counts and place.kind == "line" and (line := counts.lines.get(place.name)):
        so_far = "" if counts.analysed.all() else " so far"
        return f"{place.name}: {line.forward} forward, {line.backward} backward{so_far}"
    zone = counts.zones.get(place.name) if counts and counts.analysed[frame - 1] else None
    return f"{place.name}: {zone.present[frame - 1]} now" if zone else place.name
