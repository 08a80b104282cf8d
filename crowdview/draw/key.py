"""What an overlay tells the legend when it draws something other than the scene's boxes."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter

from crowdview.draw.colours import TRUTH_COLOUR, type_name
from crowdview.draw.regions import draw_type_sample
from crowdview.draw.strokes import INK, Stroke, draw_boxes, faded


class KeyEntry(NamedTuple):
    """A line style and its meaning. A click in the legend hides `group`."""

    name: str
    colour: str
    stroke: Stroke | None
    """None for something that is only switched on and off."""
    number: str
    group: str


class Key(NamedTuple):
    types: Mapping[int, int] | None
    """How many of each part type are drawn. None where colour means something else."""
    entries: tuple[KeyEntry, ...]


def paint_key(painter: QPainter, key: Key) -> None:
    """Draw the key in the top left corner, for a picture that has no legend beside it."""
    types = sorted((key.types or {}).items())
    texts = [f"{type_name(kind)} {count}" for kind, count in types]
    texts += [f"{entry.name} {entry.number}" for entry in key.entries]
    if not texts:
        return
    metrics = painter.fontMetrics()
    pitch, width = metrics.height() + 4, max(map(metrics.horizontalAdvance, texts))
    painter.fillRect(QRectF(8, 8, width + 36, pitch * len(texts) + 8), faded(INK, 0.85))
    samples = np.array([[16.0, 14 + pitch * n, 10, pitch - 5] for n in range(len(texts))])
    for sample, (kind, _) in zip(samples, types, strict=False):
        draw_type_sample(painter, sample, kind)
    for sample, entry in zip(samples[len(types) :], key.entries, strict=True):
        if entry.stroke:
            draw_boxes(painter, sample[None], entry.colour, entry.stroke)
    painter.setPen(QColor(TRUTH_COLOUR))
    for n, text in enumerate(texts):
        painter.drawText(36, 13 + pitch * n + metrics.ascent(), text)
