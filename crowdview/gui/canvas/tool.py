"""Mouse tools: small state machines that the canvas feeds."""

from dataclasses import dataclass

from PySide6.QtCore import QPointF, Qt

from crowdview.draw.scene import Pick, Scene
from crowdview.gui.session import Session

_REACH = 3
_DRAG_DISTANCE = 4


@dataclass(frozen=True)
class Pointer:
    """Where the mouse is, and which modifier keys are held."""

    at: tuple[float, float]
    """In the frame's pixels."""
    screen: QPointF
    """On the canvas."""
    scale: float
    """Screen units for each pixel of the frame."""
    modifiers: Qt.KeyboardModifier


class Tool:
    """Handles the left and right buttons. The canvas itself handles the wheel and middle one."""

    cursor = Qt.CursorShape.ArrowCursor
    """Read after each event."""

    def press(self, pointer: Pointer) -> None:
        pass

    def move(self, pointer: Pointer) -> None:
        """Handle a movement, whether or not the button is down."""

    def release(self, pointer: Pointer) -> None:
        pass

    def double_click(self, pointer: Pointer) -> None:
        """Handle a double click, which comes in place of the second press."""
        self.press(pointer)

    def context_menu(self, pointer: Pointer) -> None:
        pass

    def tab_order(self, scene: Scene) -> list[Pick]:
        """The boxes that Tab goes through."""
        return scene.picks()

    def cancel(self) -> None:
        """Abandon any gesture: on Escape, and when the workspace is left."""


class SelectTool(Tool):
    """A click selects, and further clicks go through the pile under the pointer. A drag pans."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self._held_at: QPointF | None = None
        self._panning = False

    def picks_at(self, pointer: Pointer) -> list[Pick]:
        return self.session.scene().picks(pointer.at, _REACH / pointer.scale)

    def click(self, pointer: Pointer) -> None:
        self.session.view.select_next(self.picks_at(pointer))

    def press(self, pointer: Pointer) -> None:
        self._held_at = pointer.screen

    def move(self, pointer: Pointer) -> None:
        if self._held_at is None:
            self.session.view.set_hover(next(iter(self.picks_at(pointer)), None))
            return
        move = pointer.screen - self._held_at
        if self._panning or move.manhattanLength() > _DRAG_DISTANCE:
            self._panning, self._held_at = True, pointer.screen
            self.cursor = Qt.CursorShape.ClosedHandCursor
            self.session.camera.pan_by(move)

    def release(self, pointer: Pointer) -> None:
        if self._held_at is not None and not self._panning:
            self.click(pointer)
        self.cancel()

    def double_click(self, pointer: Pointer) -> None:
        if self.picks_at(pointer):
            self.press(pointer)
        else:
            self.session.camera.fit()

    def cancel(self) -> None:
        self._held_at, self._panning = None, False
        self.cursor = Qt.CursorShape.ArrowCursor
