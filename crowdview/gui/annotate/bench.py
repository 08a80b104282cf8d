"""Under the canvas: the tools, a word on what to do next, and the crops."""

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QFrame, QSizePolicy, QToolBar

from crowdview.gui.annotate.crops import CropStrip
from crowdview.gui.annotate.editor import Editor, Scope
from crowdview.gui.annotate.lanes import frame_status
from crowdview.gui.annotate.tone import Tone
from crowdview.gui.annotate.tool import EditTool
from crowdview.gui.widgets import column, label, row


class Bench(QFrame):
    def __init__(self, editor: Editor, tool: EditTool, tone: Tone) -> None:
        super().__init__()
        self.setObjectName("bottomBar")
        self._editor, self._tool = editor, tool
        bars = [QToolBar(iconSize=QSize(17, 17)) for _ in range(2)]
        for bar, name in zip(bars, ("boxes", "tracks"), strict=True):
            bar.setObjectName(name)
        self.status = label(role="muted")
        self.status.setIndent(5)
        self.status.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.crops = CropStrip(editor, tone)
        layout = row(column(*bars, self.status, spacing=0), self.crops, margin=2)
        layout.setStretchFactor(self.crops, 1)
        self.setLayout(layout)
        editor.session.changed.connect(self._refresh)
        editor.session.view.workspace_changed.connect(self._refresh)

    def _refresh(self) -> None:
        if self._editor.selection.in_front:
            self.status.setText(self._advice())

    def _advice(self) -> str:
        editor = self._editor
        if pen := self._tool.pen:
            return pen.prompt
        if len(editor.selection.sheet().ghosts):
            return "Drag the dashed box to add it here"
        if editor.scope is not Scope.FRAME and editor.selection.has_any():
            return f"Flags: {editor.scope.value.lower()}"
        return frame_status(editor, editor.frame)
