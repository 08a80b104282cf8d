"""The overlay for one step of a trace, and its key."""

from collections import Counter
from dataclasses import replace
from functools import reduce

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QFontMetrics, QPainter, QPen, QRegion

from crowdview.core.arrays import Boxes
from crowdview.core.parts import NO_PARTS_TYPE, TYPE_LABELS
from crowdview.diagnose.step_view import PARTS, StepView
from crowdview.draw.callouts import Callout, draw_callouts, place_callouts
from crowdview.draw.colours import TRUTH_COLOUR, TYPE_COLOURS
from crowdview.draw.hypothesis import HIDDEN_COLOUR, draw_part_mark
from crowdview.draw.key import Key, KeyEntry
from crowdview.draw.regions import draw_region, region
from crowdview.draw.scene import Viewport
from crowdview.draw.strokes import INK, Stroke, draw_boxes, faded

_PERSON, _CHOSEN = Stroke(1, opacity=0.6, halo=0, fill=0.14), Stroke(3, halo=0.9)
_STROKES = {
    "dropped": Stroke(1, (2, 3), opacity=0.35, halo=0),
    "kept": Stroke(1, opacity=0.9, halo=0),
    "accepted": _PERSON,
    "in the set": _PERSON,
    "group": Stroke(1, opacity=0.9, halo=0),
    "lowest": Stroke(2, (3, 2)),
    "removed": Stroke(2, (1, 1)),
    "added": _CHOSEN,
    "choice": _CHOSEN,
}
_OTHER, _WHOLE_PERSON = Stroke(1, halo=0), Stroke(1, (1, 3), halo=0)
_NAMES = {"choice": "Chosen", "group": "Rivals"}
_FADED = 0.5
"""The opacity of whatever is not labelled."""
_ATTRACTION_COLOUR, _REPULSION_COLOUR, _TEXT_COLOUR = "#7CE38B", "#FF8A80", "#D8DDE3"


def paint_step(painter: QPainter, viewport: Viewport, view: StepView) -> None:
    """Dim the frame, and draw a step's hypotheses as the regions that their detectors saw."""
    labelled = {*view.rivals, *view.neighbours}
    _dim(painter, viewport, _box(view, view.focus) if view.focus else None)
    strokes = {
        id: _STROKES.get(group, _OTHER) for group, ids in view.drawn.items() for id in ids.tolist()
    }
    painter.setOpacity(_FADED if labelled else 1)
    for id, stroke in strokes.items():
        if id not in labelled and viewport.shows(_box(view, id)):
            draw_region(painter, viewport.boxes(_box(view, id)), _kind(view, id), stroke)
    painter.setOpacity(1)
    if not view.focus:
        return
    _hatch(painter, viewport, view)
    strokes[view.focus] = _CHOSEN
    for id in [*view.neighbours, *reversed(view.rivals)]:
        box = viewport.boxes(_box(view, id))
        draw_region(painter, box, _kind(view, id), replace(strokes.get(id, _OTHER), opacity=1))
    whole = viewport.boxes(_box(view, view.focus)[None])
    draw_boxes(painter, whole, TYPE_COLOURS[_kind(view, view.focus)], _WHOLE_PERSON)
    _paint_influences(painter, viewport, view)
    for part in view.parts:
        draw_part_mark(painter, viewport, part.box, visible=part.visible)
    draw_callouts(painter, step_labels(view, viewport, painter.fontMetrics()))


def step_labels(
    view: StepView, viewport: Viewport, metrics: QFontMetrics
) -> list[tuple[Callout, QRectF]]:
    """The rivals' labels on the left of the action, and the neighbours' on the right."""

    def callout(id: int, *details: str) -> Callout:
        kind = _kind(view, id)
        name = f"#{id}" if kind == NO_PARTS_TYPE else f"#{id} {TYPE_LABELS[kind]}"
        text = f"{name}\n{' · '.join(filter(None, details))}"
        return Callout(id, text, TYPE_COLOURS[kind], _seen(viewport, view, id), id == view.focus)

    rivals = [callout(id, view.figure(id), view.standing(id)) for id in view.rivals]
    neighbours = [
        callout(id, f"score {view.score(id):z.2f}", effect)
        for id, effect in view.neighbours.items()
    ]
    if not (rivals and viewport.shows(_box(view, view.focus))):
        return []
    own = viewport.rect(_box(view, view.focus))
    taken = [each.target for each in [*rivals, *neighbours]]
    around = reduce(QRectF.united, filter(own.intersects, taken), own)
    left = place_callouts(rivals, around, metrics, viewport, on_left=True, taken=taken)
    taken += [label for _, label in left]
    return left + place_callouts(neighbours, around, metrics, viewport, on_left=False, taken=taken)


def step_key(view: StepView) -> Key:
    """How many of each part type and each group are drawn, and what the other marks mean."""
    types = view.hypotheses.part_type[view.hypotheses.rows_of(view.all_drawn)]
    entries = []
    for group, ids in reversed(view.groups.items()):
        if len(ids):
            drawn, name = len(view.drawn[group]), _NAMES.get(group, group.capitalize())
            count = f"{drawn:,}" if drawn == len(ids) else f"{drawn:,} of {len(ids):,}"
            entries.append(KeyEntry(name, _TEXT_COLOUR, _STROKES.get(group, _OTHER), count, group))
    for kind, number in sorted(Counter(each.kind for each in view.influences).items()):
        entries.append(KeyEntry(kind.capitalize(), *_line(kind), str(number), kind))
    if view.step.parts and view.focus == view.step.subject:
        hidden = str(sum(not part.visible for part in view.step.parts))
        entries.append(KeyEntry("Hidden parts", HIDDEN_COLOUR, Stroke(1, fill=0.5), hidden, PARTS))
    return Key(Counter(types.tolist()), tuple(entries))


def paint_caption(painter: QPainter, viewport: Viewport, text: str) -> None:
    """Write text in a band along the bottom of the view."""
    flags = Qt.TextFlag.TextWordWrap | Qt.AlignmentFlag.AlignBottom
    room = QRectF(10, 0, viewport.width - 20, viewport.height - 7)
    top = painter.boundingRect(room, flags, text).top() - 7
    painter.fillRect(QRectF(0, top, viewport.width, viewport.height - top), faded(INK, 0.85))
    painter.setPen(QColor(TRUTH_COLOUR))
    painter.drawText(room, flags, text)


def _box(view: StepView, hypothesis: int) -> Boxes:
    return view.hypotheses.box[view.hypotheses.rows_of(hypothesis)]


def _kind(view: StepView, hypothesis: int) -> int:
    return int(view.hypotheses.part_type[view.hypotheses.rows_of(hypothesis)])


def _seen(viewport: Viewport, view: StepView, hypothesis: int) -> QRectF:
    """The rectangle around a hypothesis's region, on the screen."""
    return region(viewport.boxes(_box(view, hypothesis)), _kind(view, hypothesis)).boundingRect()


def _dim(painter: QPainter, viewport: Viewport, spared: Boxes | None) -> None:
    region = QRegion(0, 0, round(viewport.width), round(viewport.height))
    if spared is not None:
        region -= QRegion(viewport.rect(spared).toRect())
    for rectangle in region:  # type: ignore[attr-defined]
        painter.fillRect(rectangle, faded(INK, 0.45))


def _hatch(painter: QPainter, viewport: Viewport, view: StepView) -> None:
    """What others hide of the step's subject."""
    if view.focus != view.step.subject or PARTS in view.hidden_groups:
        return
    hidden, own = QRegion(), viewport.rect(_box(view, view.focus)).toRect()
    for box in view.step.hidden_region:
        hidden += viewport.rect(box).toRect().intersected(own)
    for rectangle in hidden:  # type: ignore[attr-defined]
        painter.fillRect(rectangle, QBrush(faded(TRUTH_COLOUR, 0.5), Qt.BrushStyle.BDiagPattern))


def _line(kind: str) -> tuple[str, Stroke]:
    """The look of an influence: solid green if it pulls, and dashed red if not."""
    if kind == "attraction":
        return _ATTRACTION_COLOUR, Stroke(2)
    return _REPULSION_COLOUR, Stroke(2, (2, 1))


def _paint_influences(painter: QPainter, viewport: Viewport, view: StepView) -> None:
    """A line to each who acts on the focus, thicker for a stronger effect."""
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    start = _seen(viewport, view, view.focus).center()
    for each in view.influences:
        is_labelled = each.by in view.neighbours or each.by in view.rivals
        if is_labelled and each.kind not in view.hidden_groups:
            (colour, stroke), end = _line(each.kind), _seen(viewport, view, each.by).center()
            pen = QPen(QColor(colour), float(np.clip(1.5 + 2 * abs(each.amount), 2, 4)))
            pen.setCapStyle(Qt.PenCapStyle.FlatCap)
            pen.setDashPattern(list(stroke.dashes))
            painter.setPen(pen)
            painter.drawLine(start, end)
            painter.setPen(QPen(INK, 1))
            painter.setBrush(QColor(colour))
            painter.drawEllipse(end, 4, 4)
    painter.restore()
