"""Boxes that someone has flagged as wrong. Every workspace shows them."""

from functools import partial
from typing import Self

import numpy as np
from PySide6.QtGui import QPainter

from crowdview.draw.places import FLAG_COLOUR
from crowdview.draw.scene import Scene, Viewport
from crowdview.draw.strokes import Stroke, draw_boxes, draw_tag
from crowdview.gui.actions import Action
from crowdview.gui.review.records import RecordCache
from crowdview.gui.session import Session
from crowdview.gui.timeline.lane import MarkLane
from crowdview.gui.workspace import Workspace

_STROKE = Stroke(2, (4, 1, 1, 1), halo=0.6, fill=0.15)
_MOST_LETTERS = 40


class Flags(RecordCache):
    """The boxes flagged as wrong. Each record has a `frame`, a `box` and a `note`."""

    @classmethod
    def of(cls, session: Session) -> Self:
        return session.findChild(cls) or cls(session, "flag")

    def marks(self) -> list[tuple[int, str]]:
        return sorted((flag["frame"], _text(flag["note"])) for flag in self.values.values())

    def paint(self, painter: QPainter, viewport: Viewport, scene: Scene) -> None:
        for key in self.on_frame(scene.frame):
            box, text = np.array(self.values[key]["box"]), _text(self.values[key]["note"])
            draw_boxes(
                painter,
                viewport.boxes(box[None]) + np.array([-5, -5, 10, 10]),
                FLAG_COLOUR,
                _STROKE,
            )
            below = viewport.rect(box)
            below.moveTop(below.bottom() + painter.fontMetrics().height() + 14)
            draw_tag(painter, viewport, below, text[:_MOST_LETTERS], FLAG_COLOUR)


def companion(session: Session) -> Workspace:
    """Build the flags' overlay, lane and actions, which go with every workspace."""
    flags, playhead = Flags.of(session), session.playhead
    lane = MarkLane(session, "Flags", FLAG_COLOUR, flags.marks)
    flags.changed.connect(lane.refresh)

    def go_on() -> None:
        frames = [frame for frame, _ in flags.marks()]
        playhead.seek(next((frame for frame in frames if frame > playhead.wanted), frames[0]))

    def clear() -> None:
        for key in flags.on_frame(playhead.frame):
            flags.remove(key)

    here = partial(Action, "Go", enabled=lambda: flags.on_frame(playhead.frame))
    actions = [
        Action("Go", "Next flag", go_on, ("F8",), enabled=lambda: flags.values, starts_group=True),
        here("Remove this frame's flags", clear, ("Shift+F8",)),
    ]
    return Workspace("Flags", overlays=[flags.paint], actions=actions, lanes=[lane])


def _text(note: str) -> str:
    return f"Flagged: {note}" if note else "Flagged as wrong"
