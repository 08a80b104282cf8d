"""What the user has chosen to look at."""

from collections.abc import Iterable

from PySide6.QtCore import QObject, Signal

from crowdview.draw.scene import Pick


class View(QObject):
    filtered = Signal()
    """`hidden_types` or `shows_truth` has changed."""
    selected = Signal()
    hovered = Signal()
    workspace_changed = Signal()
    panel_wanted = Signal(str)
    """Emit it with the title of a panel, to bring that tab forward."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.hidden_types: frozenset[int] = frozenset()
        self.shows_truth = True
        self.selection: tuple[Pick, ...] = ()
        """It may name boxes on other frames: `Scene.selected` gives those in view."""
        self.hover: Pick | None = None
        self.workspace = ""

    def toggle_type(self, kind: int) -> None:
        self.hidden_types ^= {kind}
        self.filtered.emit()

    def toggle_truth(self) -> None:
        self.shows_truth = not self.shows_truth
        self.filtered.emit()

    def select(self, picks: Iterable[Pick] = ()) -> None:
        if (selection := tuple(picks)) != self.selection:
            self.selection = selection
            self.selected.emit()

    def select_next(self, picks: list[Pick], step: int = 1) -> None:
        """The one after the selected one among `picks`, going round. None if there are none."""
        places = [place for place, pick in enumerate(picks) if pick in self.selection]
        place = places[0] + step if places else min(step, 0)
        self.select([picks[place % len(picks)]] if picks else [])

    def set_hover(self, pick: Pick | None) -> None:
        if pick != self.hover:
            self.hover = pick
            self.hovered.emit()

    def switch_to(self, workspace: str) -> None:
        if workspace != self.workspace:
            self.workspace = workspace
            self.workspace_changed.emit()
