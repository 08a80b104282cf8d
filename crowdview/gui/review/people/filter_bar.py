"""The gallery's filters: time, place, direction, and the colours of top and trousers."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from crowdview.analytics.colours import COLOURS
from crowdview.analytics.gallery import DIRECTIONS, GalleryFilter, place_choices
from crowdview.core.errors import CrowdviewError, window_text
from crowdview.gui.review.model import ReviewModel
from crowdview.gui.review.people.listing import Listing
from crowdview.gui.widgets import column, row, swatch


class FilterBar(QWidget):
    """Two rows of fields that set the listing's filter."""

    def __init__(self, review: ReviewModel, listing: Listing) -> None:
        super().__init__()
        self._review, self._listing = review, listing
        self.start, self.end = self._time_field("From"), self._time_field("To")
        self.place, self.direction = self._choice("Anywhere"), self._choice("Any way")
        self.top, self.trousers = self._choice("Any top"), self._choice("Any trousers")
        for way in DIRECTIONS:
            self.direction.addItem(f"Going {way}", way)
        for name, colour in COLOURS.items():
            for choice in (self.top, self.trousers):
                choice.addItem(swatch(colour.swatch), name.capitalize(), name)
        where = row(self.start, self.end, self.place, spacing=4)
        what = row(self.top, self.trousers, self.direction, spacing=4)
        for line, shares in ((where, (3, 3, 4)), (what, (6, 7, 6))):
            for place, share in enumerate(shares):
                line.setStretch(place, share)
        self.setLayout(column(where, what, spacing=4))
        review.places.changed.connect(self._list_places)
        review.session.playhead.clock_changed.connect(self._show_times)
        self._list_places()

    def clear(self) -> None:
        for choice in (self.place, self.direction, self.top, self.trousers):
            choice.setCurrentIndex(0)
        self._listing.set_filter(GalleryFilter())
        self._show_times()

    def _time_field(self, name: str) -> QLineEdit:
        field = QLineEdit(placeholderText=f"{name} time", maxLength=30)
        field.setAccessibleName(name)
        field.setToolTip("Hours:minutes:seconds, as on the timeline")
        field.editingFinished.connect(lambda: self._apply_time(field))
        field.returnPressed.connect(field.clearFocus)
        return field

    def _choice(self, anything: str) -> QComboBox:
        choice = QComboBox(minimumContentsLength=3, maxVisibleItems=len(COLOURS) + 1)
        choice.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        choice.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        choice.setAccessibleName(anything)
        choice.addItem(anything, "")
        choice.activated.connect(self._apply)
        return choice

    def _list_places(self) -> None:
        old = self.place.currentData()
        while self.place.count() > 1:
            self.place.removeItem(1)
        for name in place_choices(self._review.places.all()):
            self.place.addItem(name, name)
        self.place.setCurrentIndex(max(self.place.findData(old), 0))
        self.place.setEnabled(self.place.count() > 1)
        self.place.setToolTip("Draw a line or a zone to filter by it" * (self.place.count() == 1))
        self._apply()

    def _apply(self) -> None:
        names = "place", "direction", "top", "trousers"
        chosen = {name: getattr(self, name).currentData() for name in names}
        self._listing.set_filter(replace(self._listing.filter, **chosen))

    def _apply_time(self, field: QLineEdit) -> None:
        if not field.isModified():
            return
        old = self._listing.filter
        try:
            if field is self.start:
                self._listing.set_filter(replace(old, first=self._frame_in(field, 0)))
            else:
                self._listing.set_filter(replace(old, last=self._frame_in(field, 1)))
        except CrowdviewError as error:
            self._review.session.notes.say(window_text(error))
        self._show_times()

    def _frame_in(self, field: QLineEdit, later: int) -> int | None:
        """The first frame of the typed second or, with `later` 1, its last."""
        playhead = self._review.session.playhead
        if not field.text().strip():
            return None
        seconds = playhead.clock.seconds(field.text(), playhead.times[-1]) + later
        return playhead.frame_at(seconds) - later * int(seconds <= playhead.times[-1])

    def _show_times(self) -> None:
        shown = self._listing.filter
        for field, frame in ((self.start, shown.first), (self.end, shown.last)):
            field.setText(self._review.time_text(frame) if frame else "")
