"""The bar above the canvas: workspaces, the run shown, its cut-off, and detection's progress."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtWidgets import (
    QComboBox,
    QDoubleSpinBox,
    QFrame,
    QProgressBar,
    QSlider,
    QToolBar,
    QToolButton,
    QWidget,
)

from crowdview.diagnose.differences import differences
from crowdview.gui.session import Session
from crowdview.gui.session.detection import DETECTING
from crowdview.gui.session.view import ViewState
from crowdview.gui.shell.detect_dialog import ask_to_detect
from crowdview.gui.widgets import (
    STRETCH,
    column,
    give_back_keys,
    label,
    panel_button,
    row,
    tooltip,
)
from crowdview.pipeline.runs import DetectedRun, Run

_SLIDER_STEPS = 200


class WorkspaceSwitcher(QFrame):
    """The buttons that switch between workspaces."""

    def __init__(self, view: ViewState, names: Sequence[str]) -> None:
        super().__init__()
        self.setObjectName("switcher")
        self._view = view
        self.tabs = {name: QToolButton() for name in names}
        for name, tab in self.tabs.items():
            tab.setText(name)
            tab.setCheckable(True)
            tab.setAutoExclusive(True)
            tab.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            tab.pressed.connect(partial(view.switch_to, name))
        self.setLayout(row(*self.tabs.values(), margin=2, spacing=2))
        view.workspace_changed.connect(self._follow)

    def _follow(self) -> None:
        self.tabs[self._view.workspace].setChecked(True)


class RunControls(QWidget):
    """Chooses the run shown and its cut-off."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._runs = runs = session.runs
        self.choice = QComboBox(placeholderText="None yet")
        self.choice.setAccessibleName("Run")
        self.choice.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.choice.setMinimumWidth(140)
        self.choice.setMaximumWidth(260)
        self.choice.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setRange(0, _SLIDER_STEPS)
        self.slider.setMinimumWidth(80)
        self.slider.setMaximumWidth(170)
        self.slider.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.slider.setToolTip("Detections that score less are hidden")
        self.number = QDoubleSpinBox(minimum=-1e12, maximum=1e12)
        self.number.setAccessibleName("Cut-off")
        self.number.setFixedWidth(72)
        give_back_keys(self.number)
        run, cutoff = label("Run", "muted"), label("Cut-off", "muted")
        self.setLayout(row(run, self.choice, 10, cutoff, self.slider, self.number))

        self.choice.activated.connect(lambda index: runs.show(runs.all[index]))
        self.slider.valueChanged.connect(self._slide)
        self.number.valueChanged.connect(runs.set_cutoff)
        runs.listed.connect(self._list)
        runs.renamed.connect(self._list)
        runs.shown_changed.connect(self._list)
        runs.cutoff_changed.connect(self._show_cutoff)
        self._list()

    def _list(self) -> None:
        runs = self._runs
        self.choice.clear()
        for index, run in enumerate(runs.all):
            self.choice.addItem(run.name)
            self.choice.setItemData(index, _about(run), Qt.ItemDataRole.ToolTipRole)
        self.choice.setToolTip(_about(runs.shown) if runs.shown else "")
        self.choice.setCurrentIndex(runs.all.index(runs.shown) if runs.shown in runs.all else -1)
        self.setEnabled(bool(runs.all))
        for control in (self.slider, self.number):
            control.setEnabled(runs.shown is not None)
        self._show_cutoff()

    def _slide(self, step: int) -> None:
        if run := self._runs.shown:
            low, high = run.scores.low, run.scores.high
            cutoff = round(low + (high - low) * step / _SLIDER_STEPS, 3)
            self._runs.set_cutoff(cutoff if step else low)

    def _show_cutoff(self) -> None:
        if run := self._runs.shown:
            low, span = run.scores.low, run.scores.high - run.scores.low
            share = max(0.0, min((self._runs.cutoff - low) / span, 1.0))
            with QSignalBlocker(self.slider), QSignalBlocker(self.number):
                self.slider.setValue(round(share * _SLIDER_STEPS))
                self.number.setSingleStep(max(0.01, round(span / 100, 2)))
                self.number.setValue(self._runs.cutoff)


def _about(run: Run) -> str:
    if not isinstance(run, DetectedRun):
        return tooltip(run.name)
    made = [f"Method: {run.settings.method.name}", *differences(run.settings)]
    return tooltip(f"{run.name}\n{', '.join(made)}")


class DetectionStatus(QWidget):
    """Shows detection's progress, with one button that cancels, resumes or starts it."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.text = label(role="muted")
        self.text.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.bar = QProgressBar(textVisible=False)
        self.bar.setMinimumWidth(190)
        self.button = panel_button("", self._act)
        self.setLayout(row(column(self.text, self.bar, spacing=2), self.button, spacing=10))
        session.detection.changed.connect(self._refresh)
        session.runs.shown_changed.connect(self._refresh)
        session.playhead.indexed.connect(self._refresh)
        self._refresh()

    def _act(self) -> None:
        detection = self._session.detection
        if detection.stage:
            detection.cancel()
        elif run := detection.resumable():
            detection.resume(run)
        else:
            ask_to_detect(self._session, self)

    def _refresh(self) -> None:
        detection, total = self._session.detection, self._session.playhead.frame_count
        stage, stopped = detection.stage, detection.resumable()
        run = detection.run if stage else self._session.runs.shown
        text, counts = (
            stage and f"{stage}…",
            isinstance(run, DetectedRun) and stage in ("", DETECTING),
        )
        self.bar.setMaximum(total if counts else 0)
        if counts and isinstance(run, DetectedRun):
            self.bar.setValue(run.analysed_count)
            text = f"{stage or 'Analysed'} {run.analysed_count:,} of {total:,} frames"
        self.text.setText(text)
        self.bar.setVisible(bool(stage or stopped))
        self.button.setText("Cancel" if stage else "Resume" if stopped else "Detect…")


class TopBar(QFrame):
    """The bar above the canvas: workspaces, buttons, the run shown and detection's progress."""

    def __init__(self, session: Session, workspaces: Sequence[str]) -> None:
        super().__init__()
        self.setObjectName("topBar")
        self.switcher = WorkspaceSwitcher(session.view, workspaces)
        self.buttons = QToolBar()
        self.buttons.setIconSize(QSize(20, 20))
        self.runs = RunControls(session)
        self.status = DetectionStatus(session)
        parts = (self.switcher, 4, self.buttons, 10, self.runs, STRETCH, self.status)
        self.setLayout(row(*parts, margin=5))
