"""Beside the canvas: the tools, a word on what to do next, and crops or the finding in hand."""

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QFrame, QSizePolicy, QStackedLayout, QToolBar, QWidget

from crowdview.gui.annotate.audit import Audit
from crowdview.gui.annotate.editor import Editor, Scope
from crowdview.gui.annotate.edits.tool import EditTool
from crowdview.gui.annotate.following import Follower, FollowingCard
from crowdview.gui.annotate.views.crops import CropStrip
from crowdview.gui.annotate.views.display import ImageAdjustment
from crowdview.gui.annotate.views.lanes import frame_status
from crowdview.gui.widgets import column, label

_WIDTH, _AUDIT_WIDTH = 258, 402
"""The second has room for three crops that are large enough to judge by."""


class AnnotateStrip(QFrame):
    """The strip left of the canvas: tools, a hint, and crops or the current finding."""

    def __init__(
        self,
        editor: Editor,
        tool: EditTool,
        adjustment: ImageAdjustment,
        follower: Follower,
        audit: Audit,
        fine_tuning: QWidget,
    ) -> None:
        super().__init__()
        self.setObjectName("strip")
        self.setFixedWidth(_WIDTH)
        self._editor, self._tool, self._follower, self._audit = editor, tool, follower, audit
        bars = [QToolBar(iconSize=QSize(17, 17)) for _ in range(2)]
        for bar, name in zip(bars, ("boxes", "tracks"), strict=True):
            bar.setObjectName(name)
        self.status = label(role="muted", wrap=True)
        self.status.setIndent(5)
        self.status.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.crops = CropStrip(editor, adjustment, follower)
        self.crops.setParent(self)  # Or the stack shows it as a window, which takes the focus.
        self._pages = QStackedLayout()
        self._pages.addWidget(self.crops)
        self._pages.addWidget(audit.card)
        card = FollowingCard(editor.session, follower)
        layout = column(*bars, self.status, 4, fine_tuning, card, self._pages, margin=2, spacing=0)
        layout.setStretchFactor(self._pages, 1)
        self.setLayout(layout)
        editor.session.changed.connect(self._refresh)
        editor.session.view.workspace_changed.connect(self._refresh)

    def _refresh(self) -> None:
        if self._editor.selection.in_front:
            # By the tab and not the finding, or a click on the canvas would move it.
            self.setFixedWidth(_AUDIT_WIDTH if self._audit.queue.auditor.is_watched else _WIDTH)
            self.status.setText(self._advice())
            self._pages.setCurrentWidget(
                self._audit.card if self._audit.queue.active_entry else self.crops
            )

    def _advice(self) -> str:
        editor = self._editor
        if draw_mode := self._tool.draw_mode:
            return draw_mode.prompt
        if self._follower.offer:
            return "P or Enter accepts, Esc rejects"
        if len(editor.selection.sheet().ghosts):
            return "Drag the dashed box to add it here"
        if editor.scope is not Scope.FRAME and editor.selection.has_any():
            return f"Flags: {editor.scope.value.lower()}"
        return frame_status(editor, editor.frame)
