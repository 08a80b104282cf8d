"""Taking the detector's boxes as truth."""

from functools import partial

import numpy as np

from crowdview.core.arrays import Boxes
from crowdview.core.boxes import iou
from crowdview.core.errors import CrowdviewError
from crowdview.core.table import BoxTable, Origin
from crowdview.formats.values import counted
from crowdview.gui.annotate.editor import Editor, as_one, moved_to
from crowdview.gui.annotate.edits.tool import EditTool
from crowdview.gui.tasks import Task
from crowdview.gui.widgets import confirm
from crowdview.project import Edit, Truth, as_truth, commands

_LEAST_OVERLAP = 0.2
_SAME_PERSON = 0.5


class AdoptionEdits:
    """Turns detections into truth boxes."""

    def __init__(self, editor: Editor, tool: EditTool) -> None:
        self._editor, self._tool, self._session = editor, tool, editor.session
        self._gathering = Task(editor)

    def adopt(self) -> None:
        """Adopt the detections selected or pointed at. With none, snap the selection."""
        self._editor.do(self._adopted, select_new=True)

    def snap(self) -> None:
        """Move the selected boxes onto the detections that overlap them most."""
        self._editor.do(self._snapped)

    def start_from_run(self) -> None:
        """Replace the truth with the shown run's detections at the cut-off."""
        session, run, truth = self._session, self._session.runs.shown, self._editor.truth
        if run is None or truth is None:
            return
        cutoff = session.runs.cutoff

        def start() -> None:
            self._gathering.submit(
                lambda: as_truth(run.labels(), cutoff),
                lambda labels: session.project.replace_truth(labels, run.name),
                session.notes.fail,
            )

        if truth.box_count:
            question = (
                f"Replace the truth, of {counted(truth.box_count, 'box')}, with the detections of "
                f"'{run.name}' that reach the cut-off? You can undo this."
            )
            confirm(self._editor.widget, question, "Replace", start)
        else:
            start()

    def _chosen(self) -> Boxes:
        scene = self._session.scene()
        return scene.detections.box[[row for p, row in scene.selected() if p.kind == "detection"]]

    def _pointed_at(self) -> Boxes:
        scene, pointer = self._session.scene(), self._tool.pointer
        picks = self._tool.picks_at(pointer) if pointer and scene.hover else []
        ids = [pick.id for pick in picks if pick.kind == "detection"][:1]
        return scene.detections.box[np.isin(scene.detections.id, ids)]

    def _adopted(self, truth: Truth) -> Edit:
        frame, held = self._editor.frame, self._editor.selection.movable()
        boxes = self._chosen() if len(self._chosen()) else self._pointed_at()
        if not len(boxes) and not len(held):
            raise CrowdviewError("Point at a detection, or select one, to adopt it.")
        if not len(boxes):
            return self._snapped(truth)
        if len(held) == len(boxes) == 1 and _same_person(held, boxes, frame):
            return moved_to(truth, frame, held, boxes, adopt=True)
        known = np.isclose(truth.on_frame(frame).box[:, None], boxes).all(axis=2).any(axis=0)
        if known.all():
            raise CrowdviewError("That detection is in the truth already.")
        steps = [partial(commands.adopt, frame=frame, box=box) for box in boxes[~known]]
        return as_one(truth, f"Adopt {len(steps)} boxes", steps)

    def _snapped(self, truth: Truth) -> Edit:
        """Each to a detection of its own, even one under the cut-off, best overlap first."""
        held, chosen = self._editor.selection.movable(), self._chosen()
        if len(held) == len(chosen) == 1:
            return moved_to(truth, self._editor.frame, held, chosen, adopt=True)
        boxes = chosen if len(chosen) else self._session.scene().detections.box
        overlaps, pairs = iou(held.box[:, None], boxes[None]), []
        while overlaps.max(initial=0) >= _LEAST_OVERLAP:
            pairs.append(pair := np.unravel_index(overlaps.argmax(), overlaps.shape))
            overlaps[pair[0], :] = overlaps[:, pair[1]] = 0
        if not pairs:
            raise CrowdviewError("No detection is near enough to snap to.")
        rows, targets = np.transpose(pairs)
        return moved_to(truth, self._editor.frame, held.take(rows), boxes[targets], adopt=True)


def _same_person(held: BoxTable, box: Boxes, frame: int) -> bool:
    """A box that was adopted on this frame has its detection, so another is someone beside it."""
    overlap = float(iou(held.box, box)[0])
    if held.frame[0] != frame:
        return overlap >= _LEAST_OVERLAP
    return overlap >= _SAME_PERSON and not (held.origin[0] == Origin.ADOPTED and held.keyframe[0])
