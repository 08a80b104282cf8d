"""The People panel, with the gallery, and the Subjects panel."""

from collections.abc import Callable, Sequence

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QProgressBar, QSizePolicy, QWidget

from crowdview.analytics.clock import duration_text
from crowdview.analytics.gallery import GalleryFilter
from crowdview.gui import theme
from crowdview.gui.actions import Action
from crowdview.gui.review.model import ReviewModel
from crowdview.gui.review.panels import ListPanel, RunChooser, button_row
from crowdview.gui.review.people.cards import CardGrid
from crowdview.gui.review.people.edits import PeopleEdits
from crowdview.gui.review.people.filter_bar import FilterBar
from crowdview.gui.review.people.listing import Listing
from crowdview.gui.widgets import column, hint, label, panel_button, row, swatch

_MOST_SPANS = 6


class PeoplePanel(QWidget):
    """The gallery with its filters or, during a search, the candidates to confirm."""

    def __init__(
        self, review: ReviewModel, listing: Listing, edits: PeopleEdits, menu: Sequence[Action]
    ) -> None:
        super().__init__()
        self._review, self._listing = review, listing
        self.filters, self.grid = FilterBar(review, listing), CardGrid(review, listing, edits, menu)
        self.status, self._empty = label(role="strong"), hint()
        self.status.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._progress = QProgressBar(textVisible=False, maximum=1000)
        policy = self._progress.sizePolicy()
        policy.setRetainSizeWhenHidden(True)  # So that no card moves under the pointer.
        self._progress.setSizePolicy(policy)
        self._back = panel_button("Everyone", listing.end_search)
        self._back.setIcon(theme.icon("arrow-left"))
        self._name = panel_button("Name…", lambda: edits.name(listing.confirmed[0]))
        self._clear = panel_button("Clear filters", self.filters.clear)
        heading = row(self._back, self.status, self._clear, self._name)
        heading.setStretchFactor(self.status, 1)
        heading.addStrut(self._back.sizeHint().height())
        foot = row(
            panel_button("Find similar", edits.find_similar, "primary"),
            panel_button("Join", edits.join),
            panel_button("Split", edits.split),
            panel_button("Wrong", edits.flag),
            margin=6,
            spacing=4,
        )
        top = column(heading, self.filters, self._progress, spacing=4)
        top.setContentsMargins(6, 6, 6, 0)
        chooser = RunChooser(review.session.runs)
        layout = column(chooser, top, self.grid, self._empty, foot, spacing=0)
        layout.setStretchFactor(self._empty, 1)
        self.setLayout(layout)
        listing.changed.connect(self._refresh)
        self._refresh()

    def showEvent(self, event: QShowEvent) -> None:
        self._listing.live.wake()

    def _refresh(self) -> None:
        listing, state = self._listing, self._listing.state
        is_filtered, is_searching = listing.filter != GalleryFilter(), bool(listing.confirmed)
        self._back.setVisible(is_searching)
        self._name.setVisible(is_searching)
        self._clear.setVisible(is_filtered and not is_searching)
        self.status.setText(self._status())
        self._progress.setValue(round(1000 * state.described_share))
        self._progress.setVisible(bool(len(state.missing)))
        self.grid.setVisible(bool(len(listing.rows)))
        self._empty.setVisible(not len(listing.rows))
        self._empty.setText(self._advice())

    def _status(self) -> str:
        listing, state = self._listing, self._listing.state
        if listing.confirmed:
            return f"Like {self._review.subjects.name_of(listing.confirmed[0])}"
        listed, count = len(listing.rows), len(state.gallery)
        text = (
            f"{listed:,} of " * (listed < count)
            + f"{count:,} {'person' if count == 1 else 'people'}"
        )
        if len(state.missing):
            return f"{text}, {int(100 * state.described_share)}% described"
        return text + " so far" * (not (state.counts and state.counts.analysed.all()))

    def _advice(self) -> str:
        state = self._listing.state
        if len(state.gallery):
            return "Nobody passes the filters" + (" so far." if len(state.missing) else ".")
        if not (state.counts and state.counts.analysed.all()):
            return "People appear here as the footage is analysed."
        if len(state.counts.people.loose):
            return "These boxes are not linked from frame to frame, so they make no cards."
        return f"Nobody was found. {state.counts.searched.caveat}".strip()


class SubjectsPanel(ListPanel):
    """Lists the subjects. A click goes through one's appearances."""

    def __init__(self, review: ReviewModel, listing: Listing, edits: PeopleEdits) -> None:
        super().__init__(
            "A subject is one person with all their appearances. Choose someone, press Find "
            "similar under People, and confirm the cards that show the same person."
        )
        self._review, self._listing, self._subjects = review, listing, review.subjects
        self._buttons = button_row(
            Show=self._on_current(self._show),
            Rename=self._on_current(edits.rename_subject),
            Remove=self._on_current(edits.remove_subject),
        )
        self.lay_out(self._buttons)
        self.list.pressed.connect(self._on_current(self._go_on))
        review.subjects.resolved.connect(self._refresh)
        review.session.playhead.clock_changed.connect(self._refresh)
        self._refresh()

    def _on_current(self, run: Callable[[int], object]) -> Callable[[], object]:
        return lambda *_: run(list(self._subjects.members)[max(self.list.currentRow(), 0)])

    def _show(self, key: int) -> None:
        if members := self._subjects.members[key]:
            self._listing.search_for(members[0])

    def _go_on(self, key: int) -> None:
        playhead = self._review.session.playhead
        if starts := [first for first, _ in self._subjects.spans(key)]:
            playhead.seek(next((first for first in starts if first > playhead.wanted), starts[0]))

    def _refresh(self) -> None:
        subjects = self._subjects
        self.fill([(swatch(subjects.colour(key)), self._text(key)) for key in subjects.members])
        self._buttons.setVisible(bool(subjects.members))
        self.list.setCurrentRow(max(self.list.currentRow(), 0))

    def _text(self, key: int) -> str:
        review, spans = self._review, self._subjects.spans(key)
        if not spans:
            return f"{self._subjects.by_key[key].name}\nNot among the people who count now"
        seconds = duration_text(sum(review.seconds_of(*span) for span in spans))
        lines = [f"{review.time_text(first)} to {review.time_text(last)}" for first, last in spans]
        if len(lines) > _MOST_SPANS:
            lines[_MOST_SPANS - 1 :] = [f"and {len(lines) - _MOST_SPANS + 1} more"]
        count = f"{len(spans)} appearance{'s' * (len(spans) > 1)}, {seconds} in all"
        return "\n".join([self._subjects.by_key[key].name, count, *lines])
