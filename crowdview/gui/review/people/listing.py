"""Which cards the gallery lists: everyone who passes the filter, or candidates by likeness."""

import numpy as np
from PySide6.QtCore import QObject, Signal

from crowdview.analytics.corrections import Anchor, anchor_at, seen_together
from crowdview.analytics.gallery import GalleryFilter
from crowdview.core.arrays import Flags, Floats, Ints
from crowdview.gui.review.model import ReviewModel
from crowdview.gui.review.people.live_gallery import GalleryState, LiveGallery

PANEL = "People"


class Listing(QObject):
    """The rows of the gallery in the order shown, and the search that orders them."""

    changed = Signal()
    restarted = Signal()
    """There is a new search or filter, so the list is to be seen from its top."""

    def __init__(self, review: ReviewModel) -> None:
        super().__init__(review)
        self.live = LiveGallery(review.session, review.tally)
        self.state = GalleryState()
        self.filter = GalleryFilter()
        self.rows: Ints = np.zeros(0, np.int64)
        self.query: Anchor | None = None
        """The person whom the operator is looking for."""
        self.confirmed: list[int] = []
        """That person, and the rest of their subject."""
        self.likeness: Floats = np.zeros(0)
        self.together: Flags = np.zeros(0, bool)
        """By row of the gallery: whether they are in view together with someone confirmed."""
        self._review = review
        self.live.changed.connect(self._refresh)
        review.subjects.resolved.connect(self._refresh)

    @property
    def subject_key(self) -> int | None:
        return self._review.subjects.key_of.get(self.confirmed[0]) if self.confirmed else None

    def set_filter(self, wanted: GalleryFilter) -> None:
        if wanted != self.filter:
            self.filter = wanted
            self._restart()

    def search_for(self, person: int) -> None:
        """List the candidates for being this person. Nothing is changed."""
        self.query = self.anchor_of(person)
        self._review.session.view.panel_wanted.emit(PANEL)
        self.live.wake()
        self._restart()

    def end_search(self) -> None:
        self.query = None
        self._restart()

    def anchor_of(self, person: int) -> Anchor:
        """The view that the operator has judged: the box that was clicked, or their card's."""
        if (chosen := self._review.person).anchor and chosen.number == person:
            return chosen.anchor
        counts, gallery = self._review.tally.counts, self.state.gallery
        assert counts
        path = counts.people.path_of(person)
        shown = np.flatnonzero(np.isin(path.frame, gallery.frame[gallery.rows_of([person])]))
        return anchor_at(path, int(shown[0]) if len(shown) else len(path) // 2)

    def go_to(self, place: int) -> None:
        """Show the person on this card, and choose them."""
        gallery, row = self.state.gallery, self.rows[place]
        self._review.session.playhead.seek(int(gallery.frame[row]))
        self._review.person.choose(gallery.box[row], int(gallery.frame[row]))

    def place_of(self, person: int | None) -> int | None:
        places = np.flatnonzero(self.state.gallery.track[self.rows] == person)
        return int(places[0]) if len(places) else None

    def step(self, way: int) -> None:
        self._review.session.view.panel_wanted.emit(PANEL)
        now = self.place_of(self._review.person.number)
        if 0 <= (place := 0 if now is None else now + way) < len(self.rows):
            self.go_to(place)

    def _restart(self) -> None:
        self._refresh()
        self.restarted.emit()

    def _refresh(self) -> None:
        self.state = state = self.live.state
        gallery, subjects = state.gallery, self._review.subjects
        wanted = subjects.person_of(self.query) if self.query else None
        key = None if wanted is None else subjects.key_of.get(wanted)
        self.confirmed = subjects.members[key] if key else [] if wanted is None else [wanted]
        self.live.urgent = self.confirmed
        known = np.isin(gallery.track, self.confirmed)
        rows = np.flatnonzero(known | self.filter.passes(gallery, state.whereabouts))
        self.likeness, self.together = np.zeros(len(gallery)), np.zeros(len(gallery), bool)
        if state.counts and known.any():
            self.likeness = gallery.likeness(gallery.embedding[known])
            for path in map(state.counts.people.path_of, gallery.track[known].tolist()):
                around = state.counts.people.everyone.between(path.frame[0], path.frame[-1])
                self.together[gallery.rows_of(seen_together(path, around))] = True
        # Later keys go first: the confirmed by time, then the candidates, then the ruled out.
        by_likeness = np.where(known, -np.inf, -self.likeness)
        keys = gallery.first, by_likeness, self.together & ~known
        self.rows = rows[np.lexsort([key[rows] for key in keys])]
        self.changed.emit()
