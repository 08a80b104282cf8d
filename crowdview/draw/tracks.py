"""Detections in the colours of their tracks, with numbers and trails."""

from collections.abc import Collection

import numpy as np
from PySide6.QtGui import QPainter

from crowdview.analytics.geometry import feet
from crowdview.core.arrays import Flags
from crowdview.core.table import NO_TRACK, BoxTable
from crowdview.draw import strokes
from crowdview.draw.colours import TRUTH_COLOUR, track_colour
from crowdview.draw.key import Key, KeyEntry
from crowdview.draw.places import draw_trail
from crowdview.draw.scene import Scene, Viewport
from crowdview.draw.strokes import Stroke, draw_boxes, draw_tag, draw_tag_under

_TRACKED, _FILLED, _LOOSE = "tracked", "filled", "loose"
_TRAILS, _NUMBERS = "trails", "numbers"
_STROKES = {
    _TRACKED: ("Tracked, a colour each", strokes.DETECTION),
    _FILLED: ("Filled in", Stroke(1, halo=0.2, fill=0.25)),
    _LOOSE: ("No track", Stroke(1, (2, 2))),
}
_UNDER_CUTOFF = Stroke(2, (1, 1))
_FADED = 0.3


def paint_tracks(
    painter: QPainter,
    viewport: Viewport,
    scene: Scene,
    history: BoxTable,
    focus: Collection[int],
    hidden: Collection[str],
) -> None:
    """Draw tracks, with trails through their boxes in `history`.

    Tracks in `focus` are drawn even under the cut-off, and the others then fade.
    """
    found = scene.detections
    in_focus = np.isin(found.track, list(focus))
    looks = {
        row: _STROKES[group][1]
        for group, rows in _groups(scene).items()
        if group not in hidden
        for row in np.flatnonzero(rows).tolist()
    }
    looks |= dict.fromkeys(np.flatnonzero(in_focus & ~scene.kept).tolist(), _UNDER_CUTOFF)
    if _TRAILS not in hidden:
        for track in {*found.track[list(looks)].tolist(), *focus} - {NO_TRACK}:
            painter.setOpacity(_FADED if focus and track not in focus else 1)
            path = feet(history.box[history.track == track]).tolist()
            draw_trail(painter, viewport, path, track_colour(track))
    for row in sorted(looks, key=lambda row: bool(in_focus[row])):
        track, box = int(found.track[row]), found.box[row]
        painter.setOpacity(_FADED if focus and not in_focus[row] else 1)
        draw_boxes(painter, viewport.boxes(box[None]), track_colour(track), looks[row])
        if track != NO_TRACK and _NUMBERS not in hidden and viewport.shows(box):
            text = f"{track}{' · under the cut-off' * (not scene.kept[row])}"
            draw_tag(painter, viewport, viewport.rect(box), text, track_colour(track))
    painter.setOpacity(1)


def paint_person(painter: QPainter, viewport: Viewport, scene: Scene, person: int) -> None:
    """Draw one person of the truth, named underneath."""
    for box in scene.truth.box[scene.truth.track == person]:
        draw_boxes(painter, viewport.boxes(box[None]), TRUTH_COLOUR, strokes.MISSED)
        draw_tag_under(painter, viewport, viewport.rect(box), f"Person {person}", TRUTH_COLOUR)


def tracks_key(scene: Scene) -> Key:
    entries = [
        KeyEntry(_STROKES[group][0], track_colour(NO_TRACK), _STROKES[group][1], str(n), group)
        for group, rows in _groups(scene).items()
        if (n := np.count_nonzero(rows)) or group == _TRACKED
    ]
    switches = [KeyEntry(g.capitalize(), TRUTH_COLOUR, None, "", g) for g in (_TRAILS, _NUMBERS)]
    return Key(None, (*entries, *switches))


def _groups(scene: Scene) -> dict[str, Flags]:
    linked = scene.detections.track != NO_TRACK
    filled = np.zeros_like(linked) if scene.hypotheses is None else scene.hypotheses.filled
    groups = {_TRACKED: linked & ~filled, _FILLED: linked & filled, _LOOSE: ~linked}
    return {group: rows & scene.kept for group, rows in groups.items()}
