"""What the workspace paints, and the actions that change it."""

from functools import partial

from PySide6.QtGui import QPainter

from crowdview.draw.editing import paint_editable_truth, paint_faint_detections, paint_tags
from crowdview.draw.overlays import Overlay
from crowdview.draw.scene import Scene, Viewport
from crowdview.gui.actions import Action
from crowdview.gui.annotate.editor import Editor
from crowdview.gui.annotate.views.lanes import TrackLanes
from crowdview.gui.annotate.views.tone import Tone


class Look:
    def __init__(self, editor: Editor, tone: Tone) -> None:
        self._editor, self._tone = editor, tone
        self._every_id = False

    def overlays(self) -> list[Overlay]:
        return [self._tone.paint, paint_faint_detections, self._paint_truth]

    def actions(self, lanes: TrackLanes) -> list[Action]:
        tone = self._tone
        view = partial(Action, "View")
        return [
            view(
                "Show every track's number",
                self._toggle_ids,
                ("Shift+T",),
                checked=lambda: self._every_id,
                starts_group=True,
            ),
            view("More track lanes", lanes.toggle_height, ("Ctrl+L",), checked=lanes.is_tall),
            view("Brighter", partial(tone.brighten, 10), ("Ctrl+.",), starts_group=True),
            view("Darker", partial(tone.brighten, -10), ("Ctrl+,",)),
        ]

    def _toggle_ids(self) -> None:
        self._every_id ^= True
        self._editor.session.changed.emit()

    def _paint_truth(self, painter: QPainter, viewport: Viewport, scene: Scene) -> None:
        sheet = self._editor.selection.sheet()
        paint_editable_truth(painter, viewport, scene, sheet)
        paint_tags(painter, viewport, scene, sheet, self._every_id)
