"""The canvas in Review: its mouse tool and its overlay."""

from collections.abc import Callable
from dataclasses import asdict, replace

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage, QPainter

from crowdview.analytics.counts import Counts
from crowdview.analytics.geometry import distance_to_outline, feet
from crowdview.analytics.people import heat_map
from crowdview.analytics.places import Place, PlaceKind, Point
from crowdview.core.arrays import Boxes
from crowdview.core.boxes import from_corners, to_corners
from crowdview.draw import strokes
from crowdview.draw.pictures import to_qimage
from crowdview.draw.places import CHOSEN_COLOUR, FLAG_COLOUR, PERSON_COLOUR, draw_place, draw_trail
from crowdview.draw.scene import Scene, Viewport
from crowdview.draw.strokes import Stroke, draw_boxes, draw_tag
from crowdview.gui.canvas.tool import Pointer, SelectTool, Tool
from crowdview.gui.review.clips import preview_pixelation
from crowdview.gui.review.model import ReviewModel

_REACH = 7
"""In screen units."""
_TRAIL_POINTS, _MOST_LETTERS = 400, 60
_COVER, _ADVICE_COLOUR = Stroke(1, (4, 3)), "#D8DDE3"
_ADVICE = {
    "line": "Drag a line across where people's feet will pass. Esc cancels.",
    "zone": "Click the corners of the zone on the ground, then press Enter. Esc cancels.",
    "excluded": "Click the corners of the ground to leave out, then press Enter. Esc cancels.",
}
_JOIN_ADVICE = "Click the track to join it with, on any frame or on a card. Esc cancels."
_PREVIEW_ADVICE = "Pixelation preview. Drag to cover more, right-click to uncover, P to leave."


class _Choosing(SelectTool):
    def __init__(self, review: ReviewModel) -> None:
        super().__init__(review.session)
        self._review = review

    def click(self, pointer: Pointer) -> None:
        self._review.pick_place(None)
        self._review.person.choose_next(1, pointer.at)
        self._review.person.clicked.emit()


class ReviewTool(Tool):
    """Chooses a person, draws and moves lines and zones, and covers areas by hand."""

    def __init__(self, review: ReviewModel, show_menu: Callable[[], object]) -> None:
        self._show_menu = show_menu
        self.drawing: PlaceKind | None = None
        self.draft: Place | None = None
        """The place that is being drawn or moved."""
        self._review, self._choosing = review, _Choosing(review)
        self._corners: list[Point] = []
        self._grip: tuple[Place, int | None, Point] | None = None
        self._cover_from: Point | None = None
        self.cover: Boxes | None = None
        """The area that is being covered."""

    def draw(self, kind: PlaceKind) -> None:
        """Start drawing a place of this kind, or stop if one is being drawn."""
        again = self.drawing == kind
        self._drop_gesture()
        if not again:
            self.drawing, self.cursor = kind, Qt.CursorShape.CrossCursor
            self._review.session.view.panel_wanted.emit("Counts")

    def press(self, pointer: Pointer) -> None:
        if self.drawing:
            self._add_corner(pointer)
        elif self._review.previews:
            self._cover_from = pointer.at
        elif not self._take_hold(pointer):
            self._choosing.press(pointer)

    def move(self, pointer: Pointer) -> None:
        if self.drawing and self._corners:
            self.draft = Place(self.drawing, "", (*self._corners, _rounded(pointer.at)))
        elif self._grip:
            place, corner, start = self._grip
            points = np.array(place.points)
            points[slice(None) if corner is None else corner] += np.subtract(pointer.at, start)
            self.draft = replace(place, points=tuple(map(_rounded, points.tolist())))
        elif self._cover_from:
            self.cover = from_corners(np.array([*self._cover_from, *pointer.at]))
        else:
            if not self.drawing:
                self._choosing.move(pointer)
                self.cursor = self._choosing.cursor
            return
        self._review.session.changed.emit()

    def release(self, pointer: Pointer) -> None:
        review = self._review
        if self.drawing:
            if self.drawing == "line" and self._corners:
                self._add_corner(pointer)
            return
        if self.draft and self.draft.has_extent and review.place_key is not None:
            review.places.put(review.place_key, asdict(self.draft))
        elif self.cover is not None and self.cover[2:].min() * pointer.scale > _REACH:
            review.covers.add({"box": self.cover.tolist()})
        elif self._cover_from:
            self._choosing.click(pointer)
        self._choosing.release(pointer)
        self._drop_gesture()

    def double_click(self, pointer: Pointer) -> None:
        if self.drawing:
            self.finish()
        else:
            self.press(pointer)

    def context_menu(self, pointer: Pointer) -> None:
        covers = self._review.covers
        if self.drawing:
            self.finish()
        elif self._review.previews:
            for key, cover in reversed(covers.values.items()):
                if _holds(np.array(cover["box"]), pointer.at):
                    covers.remove(key)
                    break
        else:
            person = self._review.person
            if (box := person.box()) is None or not _holds(box, pointer.at):
                person.choose_next(1, pointer.at)
            if person.box() is not None:
                self._show_menu()

    def finish(self) -> None:
        """Keep what is drawn, if it is whole."""
        places = self._review.places
        if self.drawing and len(self._corners) > 1:
            place = Place(self.drawing, places.free_name(self.drawing), tuple(self._corners))
            if place.has_extent:
                self._drop_gesture()
                self._review.pick_place(places.add(asdict(place)))

    def cancel(self) -> None:
        if not (self.drawing or self.draft or self._review.joining):
            self._review.person.choose(None)
            self._review.pick_place(None)
        self._review.joining = None
        self._drop_gesture()

    def _add_corner(self, pointer: Pointer) -> None:
        near = [
            np.hypot(*np.subtract(pointer.at, c)) * pointer.scale < _REACH for c in self._corners
        ]
        if not any(near):
            self._corners.append(_rounded(pointer.at))
        if self.drawing == "line" or any(near[:1]):
            self.finish()

    def _take_hold(self, pointer: Pointer) -> bool:
        """Of a corner, or else of a whole place by its outline."""
        reach, places = _REACH / pointer.scale, self._review.places.by_key()
        grips: list[tuple[bool, float, int, int | None]] = []
        for key, place in places.items():
            gaps = np.hypot(*np.subtract(place.points, pointer.at).T)
            outline = distance_to_outline(np.array([pointer.at]), place.points)[0]
            if gaps.min() <= reach:
                grips.append((False, gaps.min(), key, int(gaps.argmin())))
            elif outline <= reach:
                grips.append((True, outline, key, None))
        if grips:
            *_, key, corner = min(grips)
            self._grip = (places[key], corner, pointer.at)
            self._review.pick_place(key)
        return bool(grips)

    def _drop_gesture(self) -> None:
        self.drawing = self.draft = self._grip = self._cover_from = self.cover = None
        self._corners, self.cursor = [], Qt.CursorShape.ArrowCursor
        self._choosing.cancel()
        self._review.session.changed.emit()


def _holds(box: Boxes, point: Point) -> bool:
    left, top, right, bottom = to_corners(box)
    return bool(left <= point[0] <= right and top <= point[1] <= bottom)


def _rounded(point: Point) -> Point:
    return round(point[0], 1), round(point[1], 1)


class ReviewOverlay:
    """Paints people, lines, zones and the heat map, or the preview of pixelation."""

    def __init__(self, review: ReviewModel, tool: ReviewTool) -> None:
        self._review, self._tool = review, tool
        self._heat: tuple[Counts | None, QImage] = (None, QImage())

    def __call__(self, painter: QPainter, viewport: Viewport, scene: Scene) -> None:
        review, still = self._review, self._review.session.playhead.still
        whole = viewport.rect(np.array([0, 0, *still.image.shape[1::-1]]))
        if review.previews:
            painter.drawImage(
                whole, to_qimage(preview_pixelation(review, still.frame, still.image))
            )
            covers = [cover["box"] for cover in review.covers.values.values()]
            covers += [] if self._tool.cover is None else [self._tool.cover]
            draw_boxes(painter, viewport.boxes(np.reshape(covers, (-1, 4))), "#FFFFFF", _COVER)
        else:
            if review.shows_heat and review.tally.counts:
                painter.drawImage(whole, self._heat_picture(review.tally.counts))
            self._paint_places(painter, viewport, scene.frame)
            self._paint_people(painter, viewport, scene.frame)
        self._paint_chosen(painter, viewport, scene.frame)
        advice = _ADVICE.get(self._tool.drawing or "", _PREVIEW_ADVICE * review.previews)
        if advice := _JOIN_ADVICE if review.joining else advice:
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

    def _paint_people(self, painter: QPainter, viewport: Viewport, frame: int) -> None:
        review, subjects, here = self._review, self._review.subjects, self._review.person.in_view()
        draw_boxes(painter, viewport.boxes(here.box), PERSON_COLOUR, strokes.DETECTION)
        if counts := review.tally.counts:
            flagged = counts.people.flagged.between(frame, frame).box
            draw_boxes(painter, viewport.boxes(flagged), FLAG_COLOUR, strokes.IGNORED)
        for person, box in zip(here.track.tolist(), here.box, strict=True):
            if (key := subjects.key_of.get(person)) is not None and person != review.person.number:
                _highlight(painter, viewport, box, subjects.name_of(person), subjects.colour(key))

    def _paint_chosen(self, painter: QPainter, viewport: Viewport, frame: int) -> None:
        person, event = self._review.person, self._review.current
        if event and event.rule.kind != "more" and event.best_frame == frame:
            _highlight(painter, viewport, event.box, event.rule.text)
        if (box := person.box()) is not None:
            so_far = person.path.between(1, frame).box
            draw_trail(
                painter, viewport, feet(so_far[:: -1 - len(so_far) // _TRAIL_POINTS]).tolist()
            )
            number = person.number
            name = "Chosen" if number is None else self._review.subjects.name_of(number)
            _highlight(painter, viewport, box, "Following: " * person.following + name)

    def _heat_picture(self, counts: Counts) -> QImage:
        if self._heat[0] is not counts:
            footage = self._review.session.footage
            heat = heat_map(counts.people, footage.width, footage.height)
            picture = QImage(heat.data, heat.shape[1], heat.shape[0], QImage.Format.Format_ARGB32)
            self._heat = (counts, picture.copy())
        return self._heat[1]


def _highlight(
    painter: QPainter, viewport: Viewport, box: Boxes, text: str, colour: str = CHOSEN_COLOUR
) -> None:
    draw_boxes(painter, viewport.boxes(box[None]), colour, strokes.SELECTED)
    draw_tag(painter, viewport, viewport.rect(box), text[:_MOST_LETTERS], colour)


def _caption(place: Place, counts: Counts | None, frame: int) -> str:
    if counts and place.kind == "line" and (line := counts.lines.get(place.name)):
        so_far = "" if counts.analysed.all() else " so far"
        return f"{place.name}: {line.forward} forward, {line.backward} backward{so_far}"
    zone = counts.zones.get(place.name) if counts and counts.analysed[frame - 1] else None
    return f"{place.name}: {zone.present[frame - 1]} now" if zone else place.name
