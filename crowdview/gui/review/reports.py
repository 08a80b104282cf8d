"""Saving counts, events, the summary and the places, and loading places."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from crowdview.analytics.places import Place, load_places, save_places
from crowdview.analytics.reports import Row, event_rows, interval_rows, summary_page, write_csv
from crowdview.gui.files.dialogs import choose_file, choose_output, output_guard, write_output
from crowdview.gui.review.model import ReviewModel
from crowdview.gui.tasks import Task


class Reports(QObject):
    """Saves counts, events and the summary page, and saves and loads lines and zones."""

    def __init__(self, review: ReviewModel, parent: QWidget) -> None:
        super().__init__(parent)
        self._review, self._parent, self._notes = review, parent, review.session.notes

    def save_counts(self, seconds: int) -> None:
        if counts := self._review.tally.counts:
            rows = partial(interval_rows, counts, self._review.session.playhead.clock, seconds)
            self._save("counts.csv", lambda path: write_csv(path, rows()))

    def save_events(self) -> None:
        rows = self._event_rows()
        self._save("events.csv", lambda path: write_csv(path, rows()))

    def save_summary(self) -> None:
        session, rows = self._review.session, self._event_rows()
        if counts := self._review.tally.counts:
            page = partial(summary_page, session.footage.name, counts, session.playhead.clock)
            self._save(
                "summary.html", lambda path: path.write_text(page(rows()), "utf-8", "replace")
            )

    def save_places(self) -> None:
        self._save("zones.json", partial(save_places, self._review.places.all()), of_counts=False)

    def load_places(self) -> None:
        def load(path: Path) -> None:
            self._review.session.inputs[path.absolute()] = "zones"
            Task(self).submit(lambda: load_places(path), self._adopt, self._notes.fail)

        choose_file(self._parent, "Load lines and zones", load, "Zones (*.json)")

    def _adopt(self, places: list[Place]) -> None:
        footage = self._review.session.footage
        self._review.places.adopt(places)
        if not all(place.touches(footage.width, footage.height) for place in places):
            self._notes.warn("Some of these lie outside the picture. Are they for another camera?")

    def _event_rows(self) -> Callable[[], list[Row]]:
        tally, playhead = self._review.tally, self._review.session.playhead
        marks = [(each["frame"], each["note"]) for each in self._review.bookmarks.values.values()]
        return partial(
            event_rows, tally.events, tally.reviewed, marks, playhead.clock, playhead.times
        )

    def _save(self, ending: str, write: Callable[[Path], object], of_counts: bool = True) -> None:
        counts = self._review.tally.counts
        is_partial = of_counts and not (counts and counts.analysed.all())
        caveat = " It covers only what is analysed so far." * is_partial

        def save(path: Path) -> None:
            guard = output_guard(self._review.session, "" if of_counts else "zones")
            tell = self._notes.caution if is_partial else self._notes.say
            Task(self).submit(
                lambda: write_output(guard, path, write) + caveat, tell, self._notes.fail
            )

        stem = self._review.session.footage.path.resolve().stem
        choose_output(self._parent, "Save as", save, f"{stem}-{ending}")
