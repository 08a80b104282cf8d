"""The mouse in Review: choose a person, draw and move places, and cover areas by hand."""

from dataclasses import asdict, replace

import numpy as np
from PySide6.QtCore import Qt

from crowdview.analytics.geometry import distance_to_outline
from crowdview.analytics.places import Kind, Place, Point
from crowdview.core.arrays import Boxes
from crowdview.core.boxes import from_corners, to_corners
from crowdview.gui.canvas.tool import Pointer, SelectTool, Tool
from crowdview.gui.review.model import Review

_REACH = 7
"""In screen units."""


class _Choosing(SelectTool):
    def __init__(self, review: Review) -> None:
        super().__init__(review.session)
        self._review = review

    def click(self, pointer: Pointer) -> None:
        self._review.pick_place(None)
        self._review.person.choose_next(1, pointer.at)


class ReviewTool(Tool):
    """Hands each gesture to the part that it began with."""

    def __init__(self, review: Review) -> None:
        self.drawing: Kind | None = None
        self.draft: Place | None = None
        """The place that is being drawn or moved."""
        self._review, self._choosing = review, _Choosing(review)
        self._corners: list[Point] = []
        self._grip: tuple[Place, int | None, Point] | None = None
        self._cover_from: Point | None = None
        self.cover: Boxes | None = None
        """The area that is being covered."""

    def draw(self, kind: Kind) -> None:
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
                left, top, right, bottom = to_corners(np.array(cover["box"]))
                if left <= pointer.at[0] <= right and top <= pointer.at[1] <= bottom:
                    covers.remove(key)
                    break

    def finish(self) -> None:
        """Keep what is drawn, if it is whole."""
        places = self._review.places
        if self.drawing and len(self._corners) > 1:
            place = Place(self.drawing, places.free_name(self.drawing), tuple(self._corners))
            if place.has_extent:
                self._drop_gesture()
                self._review.pick_place(places.add(asdict(place)))

    def cancel(self) -> None:
        if not (self.drawing or self.draft):
            self._review.person.choose(None)
            self._review.pick_place(None)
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


def _rounded(point: Point) -> Point:
    return round(point[0], 1), round(point[1], 1)
