"""The run shown, cut-offs, what-if values and protocol, which are stored in the project."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import msgspec

from crowdview.core.errors import CrowdviewError
from crowdview.evaluate.protocols import choose_protocol
from crowdview.gui.session.runs import Runs
from crowdview.gui.session.score import Score
from crowdview.pipeline.runs import DetectedRun, Run
from crowdview.project import Project

_WHAT_IF_KEYS = ("method", "constants", "switched_off", "size_prior")


class _Stored(msgspec.Struct):
    """Runs go by their numbers in the project."""

    footage: str = ""
    """The fingerprint of the footage that `shown` was chosen for."""
    shown: int | None = None
    latest: int = 0
    """A run added after this one, by a command, is shown in place of `shown`."""
    cutoffs: dict[int, float] = {}
    what_ifs: dict[int, dict[str, Any]] = {}
    protocol: str = "paper"
    iou: float | None = None


class ViewState:
    """It is written only after a change, so that a project which is just looked at stays as is."""

    def __init__(self, file: Project, runs: Runs, score: Score) -> None:
        self._file, self._runs, self._score = file, runs, score
        self._stored = _Stored()
        with suppress(CrowdviewError, msgspec.ValidationError):
            self._stored = msgspec.convert(file.view_state, _Stored, str_keys=True)
        self._written: _Stored | None = None
        """None until the project's runs are back."""

    def restore_rules(self) -> None:
        stored = self._stored
        with suppress(CrowdviewError):
            if (stored.protocol, stored.iou) != self._rules():
                self._score.set_rules(stored.protocol, stored.iou)

    def add(self, run: Run, number: int) -> None:
        """List one of the project's runs, with its cut-off and what-if."""
        from crowdview.pipeline.settings import Settings

        if isinstance(run, DetectedRun) and (stored := self._stored.what_ifs.get(number)):
            with suppress(CrowdviewError, ValueError, TypeError):
                tried = Settings.from_json(stored)
                settings = replace(
                    run.settings,
                    changed=tried.changed,
                    switched_off=tried.switched_off,
                    size_prior=tried.size_prior,
                )
                self._runs.set_what_if(run, settings)
        self._runs.add(run, self._stored.cutoffs.get(number))

    def restore_shown(self) -> None:
        """Once every run has been added. From then on changes are saved."""
        stored, runs = self._stored, self._numbered()
        is_valid = stored.footage == self._file.fingerprint and stored.shown in runs
        if is_valid and stored.shown and max(runs) <= stored.latest:
            self._runs.show(runs[stored.shown])
        self._written = self._current()

    def save(self) -> None:
        """After the runs are saved, which gives them their numbers. One thread at a time."""
        if self._written and (current := self._current()) != self._written:
            self._file.keep_view_state(msgspec.to_builtins(current, str_keys=True))
            self._written = current

    def _numbered(self) -> dict[int, Run]:
        return {stored.id: run for run in list(self._runs.all) if (stored := run.stored)}

    def _rules(self) -> tuple[str, float | None]:
        rules = self._score.rules
        return rules.name, None if rules.ious == choose_protocol(rules.name).ious else rules.ious[0]

    def _current(self) -> _Stored:
        runs, numbered = self._runs, self._numbered()
        state = _Stored(self._file.fingerprint, latest=max(numbered, default=0))
        state.protocol, state.iou = self._rules()
        for number, run in numbered.items():
            if run is runs.shown:
                state.shown = number
            if (cutoff := runs.cutoff_of(run)) != run.scores.cutoff:
                state.cutoffs[number] = cutoff
            if settings := runs.what_if_of(run):
                whole = settings.to_json()
                state.what_ifs[number] = {key: whole[key] for key in _WHAT_IF_KEYS}
        return state
