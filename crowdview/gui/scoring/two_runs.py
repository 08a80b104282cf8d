"""The run shown and its baseline on the frame in view: side by side, or as a difference."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QFrame, QToolButton

from crowdview.draw.key import Key
from crowdview.draw.overlays import Overlay, paint_overlays, paint_selection
from crowdview.draw.scene import Pick, Scene, Viewport
from crowdview.draw.two_runs import BOTH_SIDES, ScenePair
from crowdview.footage.images import write_image
from crowdview.gui.actions import Action
from crowdview.gui.canvas.canvas import Canvas
from crowdview.gui.canvas.tool import Pointer, SelectTool
from crowdview.gui.files.dialogs import ask_and_write
from crowdview.gui.session import Session
from crowdview.gui.session.runs import Runs
from crowdview.gui.session.view import COMPARING_WORKSPACE, DIFFERENCE, SIDE_BY_SIDE
from crowdview.gui.widgets import STRETCH, give_back_keys, label, panel_button, row


class BaselineChoice(QComboBox):
    """Chooses the run that the one shown is compared with."""

    def __init__(self, runs: Runs) -> None:
        super().__init__()
        self._runs = runs
        self.setAccessibleName("Baseline")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.setMinimumWidth(100)
        self.setMaximumWidth(260)
        self.activated.connect(lambda index: runs.set_baseline(runs.others()[index]))
        for signal in (runs.listed, runs.renamed, runs.shown_changed, runs.baseline_changed):
            signal.connect(self._list)
        self._list()

    def _list(self) -> None:
        others, baseline = self._runs.others(), self._runs.baseline
        self.clear()
        self.addItems([run.name for run in others])
        self.setCurrentIndex(others.index(baseline) if baseline else -1)


class TwoRuns(QFrame):
    """The bar above the canvas. `pane` goes beside it, and shares its playhead, zoom and pan.

    Make it after the workspaces, since it stands back for what they put in the legend.
    """

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setObjectName("strip")
        self._session, view, runs = session, session.view, session.runs
        self._pair: ScenePair | None = None
        self._workspace_key, view.key = view.key, self._key
        self.pane = _BaselinePane(session)
        self.pane.equip(_TruthTool(session), [self._paint_baseline])

        self.modes = {mode: self._mode_button(mode) for mode in (SIDE_BY_SIDE, DIFFERENCE)}
        switcher = QFrame()
        switcher.setObjectName("switcher")
        switcher.setLayout(row(*self.modes.values(), margin=2, spacing=2))
        self.baselines = BaselineChoice(runs)
        self.cutoff = QDoubleSpinBox(minimum=-1e12, maximum=1e12, singleStep=0.05)
        self.cutoff.setAccessibleName("The baseline's cut-off")
        self.cutoff.setFixedWidth(72)
        give_back_keys(self.cutoff)
        self.cutoff.valueChanged.connect(runs.set_baseline_cutoff)
        self.note = label(role="muted")
        self.note.setMinimumWidth(1)
        against = label("Against", "muted"), self.baselines, label("Cut-off", "muted"), self.cutoff
        export = panel_button("Export…", self.export)
        export.setToolTip("Save this frame with both runs")
        close = panel_button("Close", partial(view.compare, ""))
        self.setLayout(row(switcher, 6, *against, self.note, STRETCH, export, close, margin=4))

        for signal in (runs.listed, runs.renamed, runs.baseline_changed, view.comparison_changed):
            signal.connect(self._refresh)
        runs.filled.connect(self._refresh_if_baseline)
        view.workspace_changed.connect(self._follow)
        session.changed.connect(self._follow)
        self._follow()

    @property
    def mode(self) -> str:
        """`SIDE_BY_SIDE`, `DIFFERENCE`, or empty while one run is in view."""
        view = self._session.view
        is_possible = view.workspace == COMPARING_WORKSPACE and self._session.runs.baseline
        return view.comparison if is_possible else ""

    def menu_actions(self) -> list[Action]:
        action = partial(Action, "Score", enabled=lambda: self._session.runs.baseline)
        return [
            action(
                text,
                partial(self._toggle, mode),
                (key,),
                checked=partial(self._is, mode),
                starts_group=mode == SIDE_BY_SIDE,
            )
            for text, mode, key in (
                ("Two runs side by side", SIDE_BY_SIDE, "F6"),
                ("Difference of two runs", DIFFERENCE, "Shift+F6"),
            )
        ]

    def instead_of(self, usual: Sequence[Overlay]) -> Overlay:
        """An overlay for the main canvas that paints the comparison, or else `usual`."""

        def paint(painter: QPainter, viewport: Viewport, scene: Scene) -> None:
            overlays = usual
            if not self._other_use() and (pair := self.pair()):
                sides = (0,) if self.mode == SIDE_BY_SIDE else BOTH_SIDES
                overlays = [partial(pair.paint, sides), paint_selection]
            paint_overlays(painter, viewport, scene, overlays)

        return paint

    def pair(self) -> ScenePair | None:
        """Both runs on the frame in view, while they are compared."""
        session, shown, baseline = (
            self._session,
            self._session.runs.shown,
            self._session.runs.baseline,
        )
        if not (self.mode and shown and baseline):
            return None
        scene = session.scene()
        is_stale = self._pair is None or self._pair.scenes[0] is not scene
        if is_stale and not session.signalsBlocked():
            scenes = scene, session.scene_of(scene.frame, baseline)
            self._pair = ScenePair(scenes, (shown.name, baseline.name), session.view.hidden_groups)
        return self._pair

    def export(self) -> None:
        session = self._session
        session.playhead.pause()
        if pair := self.pair():
            still = session.playhead.still
            image = pair.picture(still.image, side_by_side=self.mode == SIDE_BY_SIDE)
            name = f"{session.footage.path.resolve().stem}-{still.frame}-comparison.png"
            ask_and_write(self, session, "Save both runs", name, partial(write_image, image=image))

    def _mode_button(self, mode: str) -> QToolButton:
        tab = QToolButton()
        tab.setText(mode)
        tab.setCheckable(True)
        tab.setAutoExclusive(True)
        tab.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        tab.pressed.connect(partial(self._session.view.compare, mode))
        return tab

    def _is(self, mode: str) -> bool:
        return self.mode == mode

    def _toggle(self, mode: str) -> None:
        self._session.view.compare("" if self._is(mode) else mode)

    def _other_use(self) -> str:
        """What the main canvas shows in place of the comparison, if anything."""
        runs = self._session.runs
        if self._workspace_key():
            return "Showing the panel's view"
        return "Showing the what-if" if runs.shown and runs.what_if_of(runs.shown) else ""

    def _key(self) -> Key | None:
        pair = None if self._other_use() else self.pair()
        return pair.key() if pair else self._workspace_key()

    def _paint_baseline(self, painter: QPainter, viewport: Viewport, _: Scene) -> None:
        if pair := self.pair():
            scene = pair.scenes[1]
            # The ids of detections mean something only within their own run.
            people = tuple(pick for pick in scene.selection if pick.kind == "truth")
            hover = scene.hover if scene.hover and scene.hover.kind == "truth" else None
            overlays = partial(pair.paint, (1,)), paint_selection
            paint_overlays(
                painter, viewport, replace(scene, selection=people, hover=hover), overlays
            )

    def _refresh(self) -> None:
        self._pair = None
        if self.mode or not self.isHidden():
            self._session.changed.emit()

    def _refresh_if_baseline(self, run: object, frames: Sequence[int]) -> None:
        if run is self._session.runs.baseline and self._session.playhead.frame in frames:
            self._refresh()

    def _follow(self) -> None:
        mode, runs = self.mode, self._session.runs
        self.setHidden(not mode)
        self.pane.setHidden(mode != SIDE_BY_SIDE)
        if mode and runs.baseline:
            self.modes[mode].setChecked(True)
            self.note.setText(self._other_use())
            if not self.cutoff.hasFocus():
                with QSignalBlocker(self.cutoff):
                    self.cutoff.setValue(runs.cutoff_of(runs.baseline))


class _BaselinePane(Canvas):
    def is_awaited(self, scene: Scene) -> bool:
        return False  # Its title says so.


class _TruthTool(SelectTool):
    """Picks only truth, which both runs share."""

    def picks_at(self, pointer: Pointer) -> list[Pick]:
        return [pick for pick in super().picks_at(pointer) if pick.kind == "truth"]
