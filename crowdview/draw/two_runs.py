"""Two runs on one frame: each alone or as a difference, and a page of people gained and lost."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter

from crowdview.core.arrays import Boxes, Flags, Image
from crowdview.diagnose.differences import pair_boxes
from crowdview.draw import strokes
from crowdview.draw.charts import page
from crowdview.draw.colours import TRUTH_COLOUR
from crowdview.draw.key import Key, KeyEntry, paint_key
from crowdview.draw.overlays import Overlay
from crowdview.draw.pictures import painted, to_qimage
from crowdview.draw.scene import Scene, Viewport
from crowdview.draw.strokes import Stroke, draw_boxes, draw_tag
from crowdview.evaluate import NO_MATCH

RUN_COLOURS = ("#B6FF3C", "#FF6BD6")
"""Of the run and of its baseline."""
BOTH_SIDES = (0, 1)

_SHARED_COLOUR = "#7FD4FF"
_SHARED, _SHARED_FALSE = Stroke(1, halo=0.45), Stroke(1, (5, 4), halo=0.3)
_MISSED = Stroke(1, (2, 2), halo=0.25)
_OWN, _OWN_FALSE = Stroke(2, fill=0.12), strokes.FALSE_ALARM
_LONGEST_NAME = 28
_TILE, _GAP, _ACROSS, _LINE = (138, 192), 12, 10, 38


class _Layer(NamedTuple):
    group: str
    name: str
    boxes: Boxes
    colour: str
    stroke: Stroke


@dataclass(frozen=True, eq=False)
class ScenePair:
    """One frame under a run, side 0, and under its baseline, side 1. Each has its own cut-off."""

    scenes: tuple[Scene, Scene]
    names: tuple[str, str]
    hidden_groups: frozenset[str] = frozenset()

    @property
    def is_scored(self) -> bool:
        return all(scene.matches for scene in self.scenes)

    @cached_property
    def shared(self) -> list[Flags]:
        """Per side and detection: whether the other side has it too.

        Hits are the same if they hit one person. Other boxes are the same if they overlap well.
        """
        shared = [np.zeros(len(scene.detections), bool) for scene in self.scenes]
        rest = [scene.kept.copy() for scene in self.scenes]
        for side, scene in enumerate(self.scenes):
            if self.is_scored and scene.matches:
                hits = scene.kept & (scene.matches.truth_row != NO_MATCH)
                shared[side][hits] = self.scenes[1 - side].found[scene.matches.truth_row[hits]]
                rest[side] &= ~hits
        ours, theirs = (s.detections.box[rows] for s, rows in zip(self.scenes, rest, strict=True))
        for side, paired in enumerate(pair_boxes(ours, theirs)):
            shared[side][np.flatnonzero(rest[side])[paired]] = True
        return shared

    def key(self, sides: Sequence[int] = BOTH_SIDES) -> Key:
        entries = (
            KeyEntry(name, colour, stroke, str(len(boxes)), group)
            for group, name, boxes, colour, stroke in reversed(self._layers(sides))
        )
        return Key(None, tuple(entries))

    def title(self, side: int) -> str:
        scene, name = self.scenes[side], _shortened(self.names[side])
        if not scene.analysed:
            return f"{name}: not analysed"
        if not scene.matches:
            return f"{name}: {scene.kept.sum()} found"
        counts = scene.found.sum(), scene.false_alarms.sum(), scene.missed.sum()
        return f"{name}: " + "{} hit, {} false, {} missed".format(*counts)

    def paint(self, sides: Sequence[int], painter: QPainter, viewport: Viewport, _: Scene) -> None:
        """Draw what only one side has in its colour, and what both have faintly."""
        for group, _name, boxes, colour, stroke in self._layers(sides):
            if group not in self.hidden_groups:
                draw_boxes(painter, viewport.boxes(boxes), colour, stroke)
        line = painter.fontMetrics().height() + 8
        for index, side in enumerate(sides, 1):
            corner = QRectF(7, 6 + index * line, 0, 0)
            draw_tag(painter, viewport, corner, self.title(side), RUN_COLOURS[side])

    def picture(self, image: Image, *, side_by_side: bool) -> Image:
        """The frame for export, with the key."""
        panes = [(0,), (1,)] if side_by_side else [BOTH_SIDES]
        overlays: list[list[Overlay]] = [
            [partial(self.paint, sides), partial(self._paint_key, sides)] for sides in panes
        ]
        return np.hstack([painted(image, self.scenes[0], each) for each in overlays])

    def _paint_key(
        self, sides: Sequence[int], painter: QPainter, viewport: Viewport, _: Scene
    ) -> None:
        entries = [e for e in self.key(sides).entries if e.group not in self.hidden_groups]
        painter.translate(
            0, viewport.height - (painter.fontMetrics().height() + 4) * len(entries) - 24
        )
        paint_key(painter, Key(None, tuple(entries)))

    def _layers(self, sides: Sequence[int]) -> list[_Layer]:
        """From the back to the front."""
        first, scored = self.scenes[sides[0]], self.is_scored
        boxes, shared = first.detections.box, self.shared[sides[0]]
        false = first.false_alarms & scored
        layers = [_Layer("both", "Both", boxes[shared & ~false], _SHARED_COLOUR, _SHARED)]
        if scored:
            missed = first.truth.box[np.all([self.scenes[side].missed for side in sides], axis=0)]
            who = "Both missed" if len(sides) > 1 else "Missed"
            layers[:0] = [
                _Layer("both missed", who, missed, TRUTH_COLOUR, _MISSED),
                _Layer(
                    "both false",
                    "Both false",
                    boxes[shared & false],
                    _SHARED_COLOUR,
                    _SHARED_FALSE,
                ),
            ]
        for side in reversed(sides):
            scene, colour = self.scenes[side], RUN_COLOURS[side]
            boxes, own = scene.detections.box, scene.kept & ~self.shared[side]
            false, name = scene.false_alarms & scored, f"{_shortened(self.names[side], 16)} only"
            if scored:
                layers.append(
                    _Layer(f"false {side}", "False", boxes[own & false], colour, _OWN_FALSE)
                )
            layers.append(_Layer(f"only {side}", name, boxes[own & ~false], colour, _OWN))
        return layers


def _shortened(name: str, longest: int = _LONGEST_NAME) -> str:
    """Cut in the middle, since the names of two runs often differ only at the end."""
    return name if len(name) <= longest else f"{name[: longest // 2 - 1]}…{name[-longest // 2 :]}"


class ComparedCrop(NamedTuple):
    """A person whom only one run finds."""

    view: Boxes
    """The part of the frame that the tile shows."""
    truth: Boxes
    boxes: Boxes
    """Shape (2, 4): the box that each side has nearest to the person, or NaN."""
    hit: Flags
    """Per side: whether that box finds the person at its run's cut-off."""


def draw_compared_boxes(painter: QPainter, tile: QRectF, crop: ComparedCrop, bold: int = 1) -> None:
    """Draw the truth and each run's box on a tile. The one that finds the person is solid."""
    scale, corner = tile.width() / crop.view[2], np.array([tile.left(), tile.top()])
    layers = [(crop.truth, TRUTH_COLOUR, strokes.TRUTH)] + [
        (box, colour, strokes.DETECTION if hit else strokes.FALSE_ALARM)
        for box, colour, hit in zip(crop.boxes, RUN_COLOURS, crop.hit, strict=True)
        if not np.isnan(box[0])
    ]
    painter.save()
    painter.setClipRect(tile)
    for box, colour, stroke in layers:
        placed = np.append((box[:2] - crop.view[:2]) * scale + corner, box[2:] * scale)
        draw_boxes(painter, placed[None], colour, replace(stroke, width=stroke.width * bold))
    painter.restore()


Exhibit = tuple[Image, ComparedCrop, str]
"""A tile's picture, its boxes and its caption."""


def save_comparison(
    path: Path,
    names: tuple[str, str],
    summary: Sequence[str],
    groups: Sequence[tuple[str, Sequence[Exhibit]]],
) -> None:
    """Write a page of the summary's lines, and each titled group of crops."""
    pitch = _TILE[0] + _GAP, _TILE[1] + _LINE + _GAP
    rows = [-(-len(exhibits) // _ACROSS) for _, exhibits in groups]
    width = _ACROSS * pitch[0] + 2 * _LINE - _GAP
    height = _LINE * (4 + len(summary) + 2 * len(groups)) + sum(rows) * pitch[1]
    with page(path, width, height) as painter:
        painter.translate(_LINE, _LINE)

        def write(text: str, indent: int = 0) -> None:
            room = QRectF(indent, 0, width - 2 * _LINE - indent, _LINE)
            text = painter.fontMetrics().elidedText(
                text, Qt.TextElideMode.ElideRight, int(room.width())
            )
            painter.drawText(room, Qt.AlignmentFlag.AlignVCenter, text)
            painter.translate(0, _LINE)

        for name, role, colour in zip(names, ("Run", "Baseline"), RUN_COLOURS, strict=True):
            painter.fillRect(QRectF(0, 8, 22, 22), colour)
            write(f"{role}: {name}", 34)
        for line in summary:
            write(line)
        for (title, exhibits), count in zip(groups, rows, strict=True):
            painter.translate(0, _LINE)
            write(title)
            for index, (picture, crop, caption) in enumerate(exhibits):
                down, across = divmod(index, _ACROSS)
                tile = QRectF(across * pitch[0], down * pitch[1], *_TILE)
                painter.drawImage(tile, to_qimage(picture))
                draw_compared_boxes(painter, tile, crop, bold=2)
                below = QRectF(tile.left(), tile.bottom(), tile.width(), _LINE)
                painter.drawText(below, Qt.AlignmentFlag.AlignCenter, caption)
            painter.translate(0, count * pitch[1])
