"""The method's constants, its detectors and the size prior, to change and try on this frame."""

import math
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QGridLayout, QScrollArea

from crowdview.core.parts import PartType
from crowdview.draw.colours import TYPE_COLOURS, type_name
from crowdview.gui.debug import outputs
from crowdview.gui.debug.controller import DebugController
from crowdview.gui.debug.reloading import reload_method
from crowdview.gui.debug.widgets import TracePanel, scrolling, small_button
from crowdview.gui.session import Session
from crowdview.gui.widgets import STRETCH, column, give_back_keys, label, row, swatch, tooltip
from crowdview.methods.constants import Constant
from crowdview.pipeline.runs import DetectedRun


def _decimals(step: float, default: float) -> int:
    if step >= 1 and default == round(default):
        return 0
    return 2 if step >= 0.02 else max(3, math.ceil(-math.log10(step)))


class _Number(QDoubleSpinBox):
    def __init__(self, constant: Constant, default: float) -> None:
        super().__init__(minimum=constant.lowest, maximum=constant.highest)
        self.setSingleStep(constant.step)
        self.setDecimals(_decimals(constant.step, default))
        self.setToolTip(tooltip(f"{constant.help}\nThe default is {default:g}.".strip()))
        self.label = label(constant.label)
        self.label.setToolTip(self.toolTip())
        self.setAccessibleName(constant.label)
        give_back_keys(self)

    def display(self, value: float, in_run: float) -> None:
        """Show a value, in bold and with the run's own if the two differ."""
        if self.value() != value:
            with QSignalBlocker(self):
                self.setValue(value)
        self.label.setText(self.accessibleName() + f" (was {in_run:g})" * (value != in_run))
        self.setStyleSheet("padding: 1px 6px;" + "font-weight: 600" * (value != in_run))

    def wheelEvent(self, event: QWheelEvent) -> None:
        # Scrolling through the list must not change what passes under the pointer.
        if self.hasFocus():
            super().wheelEvent(event)
        else:
            event.ignore()


class WhatIfPanel(TracePanel):
    """Edits the method's constants and part types, and shows what changes on this frame."""

    def __init__(self, session: Session, controller: DebugController) -> None:
        super().__init__(controller)
        self._session = session
        self.numbers: dict[str, _Number] = {}
        self.switches: dict[PartType, QCheckBox] = {}
        self.summary = label(role="strong", wrap=True)
        self.summary.setContentsMargins(8, 0, 8, 3)
        self._caveat = label("Tracks from nearby frames can hide a change.", "muted", wrap=True)
        self._caveat.setContentsMargins(8, 0, 8, 0)
        self._run: DetectedRun | None = None
        self._form, self._prior = QScrollArea(), QCheckBox()
        self._reset = small_button("Reset", controller.reset)
        self._run_all = small_button(
            "Run on all frames", partial(outputs.run_all, session, controller)
        )
        save = small_button("Save…", partial(outputs.save_settings, session, controller, self))
        self._reload = small_button("Reload", partial(reload_method, session, self))
        self._reload.setToolTip("Read the method's code again, and start a run with it")
        buttons = row(self._reset, save, self._reload, STRETCH, self._run_all, margin=4)
        self._layout = column(self.summary, self._form, self._caveat, buttons, spacing=0)
        self.content.setLayout(self._layout)
        session.runs.cutoff_changed.connect(self.refresh)

    def fill(self) -> str:
        controller, settings = self.controller, self.controller.settings
        if not (controller.run and settings):
            return controller.status_text
        if controller.run is not self._run:
            self._build(controller.run)
        for name, box in self.numbers.items():
            box.display(
                *(getattr(each.constants, name) for each in (settings, controller.run.settings))
            )
        for part_type, switch in self.switches.items():
            switch.setChecked(part_type not in settings.switched_off)
        self._prior.setChecked(controller.shows_prior)
        self._reload.setVisible(settings.plugin is not None)
        self._reset.setEnabled(controller.has_what_if)
        self._run_all.setEnabled(settings != controller.run.settings)
        self._caveat.setVisible(controller.has_what_if and settings.method.tracks)
        self.summary.setText(self._summary())
        return ""

    def _summary(self) -> str:
        if self.controller.trace is None:
            return self.controller.status_text
        if changes := self.controller.changes():
            return f"On this frame: {changes.summary}.\n{self._errors()}".strip()
        return "Change anything to decide this frame again."

    def _errors(self) -> str:
        """Whether the change helped, where there is truth to tell."""
        before, after = self._session.scene(), self.controller.scene()
        counts = {
            "Misses": (before.missed.sum(), after.missed.sum()),
            "False alarms": (before.false_alarms.sum(), after.false_alarms.sum()),
        }
        return " ".join(f"{what} {a} → {b}." for what, (a, b) in counts.items() if a != b)

    def _build(self, run: DetectedRun) -> None:
        self._run, defaults, grid = run, run.settings.defaults, QGridLayout()
        grid.setVerticalSpacing(3)
        grid.setColumnStretch(0, 1)
        self.numbers, self.switches = {}, {}
        for position, (name, constant) in enumerate(defaults.described().items()):
            self.numbers[name] = box = _Number(constant, getattr(defaults, name))
            box.valueChanged.connect(partial(self._set_constant, name))
            grid.addWidget(box.label, position, 0)
            grid.addWidget(box, position, 1)
        first = grid.rowCount()
        for position, part_type in enumerate(run.part_types):
            self.switches[part_type] = switch = QCheckBox(type_name(part_type))
            switch.setIcon(swatch(TYPE_COLOURS[part_type]))
            switch.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            switch.clicked.connect(partial(self._switch, part_type))
            grid.addWidget(switch, first + position // 2, position % 2)
        self._prior = QCheckBox("Show and correct the size prior")
        self._prior.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._prior.clicked.connect(self.controller.show_prior)
        page = column(self._prior, grid, STRETCH, spacing=4)
        page.setContentsMargins(8, 2, 8, 2)
        old, self._form = self._form, scrolling(page)
        self._prior.setVisible(defaults.uses_prior)
        self._layout.replaceWidget(old, self._form)
        old.hide()
        old.deleteLater()

    def _set_constant(self, name: str, value: float) -> None:
        if (settings := self.controller.settings) and self._run:
            own = self._run.settings
            changed = settings.changed | {name: round(value, 12)}
            if name not in own.changed and changed[name] == getattr(own.constants, name):
                del changed[name]
            self.controller.try_settings(replace(settings, changed=changed))

    def _switch(self, part_type: PartType, *_: object) -> None:
        if settings := self.controller.settings:
            self.controller.try_settings(
                replace(settings, switched_off=settings.switched_off ^ {part_type})
            )
