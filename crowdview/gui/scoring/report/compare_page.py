"""The run shown against another: the difference in AP, and the people gained and lost."""

from collections.abc import Callable
from functools import partial

from crowdview.diagnose.stretches import longest_first
from crowdview.evaluate.comparison import CONFIDENCE, RunComparison
from crowdview.gui.scoring.report.cards import Cards
from crowdview.gui.scoring.report.gallery import Gallery
from crowdview.gui.scoring.report.page import Page
from crowdview.gui.scoring.report.snapshot import Snapshot
from crowdview.gui.scoring.rules_bar import choice
from crowdview.gui.session import Session
from crowdview.gui.widgets import STRETCH, column, label, row
from crowdview.pipeline.runs import DetectedRun, Run


class ComparePage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._chosen: Run | None = None
        self._comparison: RunComparison | None = None
        self._unfinished = False
        self.baselines, self.cards, self.gallery = choice("Baseline"), Cards(2), Gallery(session)
        self.difference, self.verdict = label(role="figure"), label(wrap=True)
        self.scope = label(role="muted", wrap=True)
        heading = row(self.difference, STRETCH, label("Against", "muted"), self.baselines)
        self.set_body(
            column(heading, self.verdict, self.scope, self.cards, self.gallery, margin=12)
        )
        self.baselines.activated.connect(self._choose)
        self.cards.group.idClicked.connect(self.gallery.rewind)
        self.cards.group.idClicked.connect(self._show_people)

    def baseline(self) -> Run | None:
        """Until one is chosen it is the first other run, and of the same method if possible."""
        others, method = self._others(), _method(self.session.runs.shown)
        if self._chosen in others:
            return self._chosen
        return min(others, key=lambda run: _method(run) != method, default=None)

    def prepare(self, snapshot: Snapshot) -> Callable[[], RunComparison] | str:
        baseline = Snapshot.of(self.session, self.baseline())
        if baseline is None:
            return "To compare, add a second run: New run in the Detect menu, or Import detections."
        names, box = [run.name for run in self._others()], self.baselines
        if names != [box.itemText(index) for index in range(box.count())]:
            box.clear()
            box.addItems(names)
        box.setCurrentText(baseline.run.name)
        self._unfinished = not (snapshot.run.finished and baseline.run.finished)
        return partial(snapshot.against, baseline)

    def present(self, result: RunComparison) -> None:
        self._comparison = result
        scored = result.difference is not None
        self.difference.setText(f"AP {result.difference:+.3f}" if scored else "No truth")
        self.verdict.setText(_verdict(result, self._unfinished) if scored else "")
        ours, theirs = result.cutoffs
        self.scope.setText(
            f"{result.run.description}. At their cut-offs, {ours:.3g} and {theirs:.3g}, the runs "
            f"have {result.run.at(ours).false_positives:,} and "
            f"{result.baseline.at(theirs).false_positives:,} false alarms."
        )
        gained, lost = self.cards.buttons
        gained.setText(f"{len(result.gained):,} gained\nboxes found only by this run")
        lost.setText(f"{len(result.lost):,} lost\nboxes found only by the other")
        self._show_people()

    def _others(self) -> list[Run]:
        return [run for run in self.session.runs.all if run is not self.session.runs.shown]

    def _choose(self, index: int) -> None:
        name = self.baselines.itemText(index)
        self._chosen = next((run for run in self._others() if run.name == name), None)
        self.refresh()

    def _show_people(self) -> None:
        if comparison := self._comparison:
            people = (comparison.gained, comparison.lost)[self.cards.chosen]
            self.gallery.exhibit("truth", longest_first(people, comparison.run.frames))


def _method(run: Run | None) -> str:
    return run.settings.method_name if isinstance(run, DetectedRun) else ""


def _verdict(comparison: RunComparison, unfinished: bool) -> str:
    aps = f"{comparison.run.ap:.3f} against {comparison.baseline.ap:.3f}"
    if unfinished:
        return f"{aps} so far. A run is unfinished, and its boxes may still improve."
    if comparison.interval is None:
        return f"{aps}. There are too few frames for an interval."
    low, high = comparison.interval
    meaning = "could be chance" if low <= 0 <= high else "is clear on this footage"
    return (
        f"{aps}. The {CONFIDENCE:.0%} interval, from {comparison.block_frames}-frame blocks, is "
        f"{low:+.3f} to {high:+.3f}: the difference {meaning}."
    )
