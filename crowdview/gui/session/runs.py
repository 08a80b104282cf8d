"""The runs on this footage, of which one is shown."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from crowdview.pipeline.runs import DetectedRun, Run
from crowdview.project.runs import unique_name

if TYPE_CHECKING:
    from crowdview.pipeline.settings import Settings


class Runs(QObject):
    """The list of runs, the one shown, and each one's cut-off and what-if."""

    listed = Signal()
    """A run was added or removed."""
    renamed = Signal(object)
    shown_changed = Signal()
    cutoff_changed = Signal()
    baseline_changed = Signal()
    """The baseline was chosen, or its cut-off set."""
    what_if_changed = Signal()
    filled = Signal(object, object)
    """A run, and the sorted frames on which it has new results."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.all: list[Run] = []
        self.shown: Run | None = None
        self._baseline: Run | None = None
        self._cutoffs: dict[Run, float] = {}
        self._what_ifs: dict[Run, Settings] = {}

    @property
    def cutoff(self) -> float:
        """The cut-off of the run shown. Each run has its own, since their scores differ in kind."""
        return self.cutoff_of(self.shown) if self.shown else 0.0

    def cutoff_of(self, run: Run) -> float:
        return self._cutoffs.get(run, run.scores.cutoff)

    def set_cutoff(self, cutoff: float) -> None:
        if self.shown and cutoff != self.cutoff:
            self._cutoffs[self.shown] = cutoff
            self.cutoff_changed.emit()

    def others(self) -> list[Run]:
        return [run for run in self.all if run is not self.shown]

    @property
    def baseline(self) -> Run | None:
        """What the run shown is compared with: the one chosen, or else one of the same method."""
        others = self.others() if self.shown else []
        if self._baseline in others:
            return self._baseline
        return min(others, key=lambda run: _method(run) != _method(self.shown), default=None)

    def set_baseline(self, run: Run) -> None:
        self._baseline = run
        self.baseline_changed.emit()

    def set_baseline_cutoff(self, cutoff: float) -> None:
        if baseline := self.baseline:
            self._cutoffs[baseline] = cutoff
            self.baseline_changed.emit()

    def what_if_of(self, run: Run) -> "Settings | None":
        """The settings that Debug tries in place of the run's own."""
        return self._what_ifs.get(run)

    def set_what_if(self, run: Run, settings: "Settings | None") -> None:
        self._what_ifs.pop(run, None)
        if settings:
            self._what_ifs[run] = settings
        self.what_if_changed.emit()

    def fitting(self) -> list[Run]:
        """Return the runs that were made on the footage that is open."""
        return [run for run in self.all if not run.of_other_footage]

    def add(self, run: Run, cutoff: float | None = None) -> None:
        """Add a run under a unique name, and show it unless it is of other footage."""
        self._name(run, run.name)
        self.all.append(run)
        self._cutoffs[run] = run.scores.cutoff if cutoff is None else cutoff
        self.listed.emit()
        if not run.of_other_footage:
            self.show(run)

    def rename(self, run: Run, name: str) -> None:
        self._name(run, name)
        self.renamed.emit(run)

    def remove(self, run: Run) -> None:
        self.all.remove(run)
        if run is self.shown:
            self.show(next(reversed(self.fitting()), None))
        del self._cutoffs[run]
        self._what_ifs.pop(run, None)
        self.listed.emit()

    def show(self, run: Run | None) -> None:
        if run is not self.shown:
            self.shown = run
            self.shown_changed.emit()

    def _name(self, run: Run, wanted: str) -> None:
        run.name = unique_name(wanted, {other.name for other in self.all if other is not run})


def _method(run: Run | None) -> str:
    return run.settings.method.name if isinstance(run, DetectedRun) else ""
