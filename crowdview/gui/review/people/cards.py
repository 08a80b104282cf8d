"""The grid of people's cards. Only those in view are painted, and only their crops decoded."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QAbstractListModel, QPoint, QRect, QSize, Qt
from PySide6.QtGui import QColor, QFont, QMouseEvent, QPainter, QPen, QResizeEvent
from PySide6.QtWidgets import QListView, QStyledItemDelegate, QStyleOptionViewItem

from crowdview.analytics.clock import duration_text
from crowdview.analytics.gallery import DIRECTIONS
from crowdview.draw.pictures import to_qimage
from crowdview.gui import theme
from crowdview.gui.actions import Action, pop_up
from crowdview.gui.review.model import ReviewModel
from crowdview.gui.review.panels import Index, plain_list
from crowdview.gui.review.people.edits import PeopleEdits
from crowdview.gui.review.people.listing import Listing
from crowdview.gui.thumbnails import Thumbnails, view_around
from crowdview.gui.widgets import tooltip

_CROP, _SHARE_FILLED = (50, 104), 0.94
_LEAST_WIDTH, _GAP, _BUTTON_HEIGHT = 164, 3, 21
_MOST_WAITING = 60
_ARROWS = dict(zip(DIRECTIONS, "←→↑↓", strict=True))


class CardList(QAbstractListModel):
    """The list model of the cards: their words, as lines."""

    def __init__(self, review: ReviewModel, listing: Listing, view: QListView) -> None:
        super().__init__(view)
        self._review, self._listing = review, listing

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self._listing.rows)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.DisplayRole:
            return "\n".join(self.lines(index.row()))
        if role == Qt.ItemDataRole.ToolTipRole:
            return tooltip("\n".join(filter(None, self.lines(index.row()))))
        return None

    def lines(self, place: int) -> list[str]:
        """Name, times, duration and direction, zones and lines, and likeness in a search."""
        review, listing, row = self._review, self._listing, self._listing.rows[place]
        card = listing.state.gallery.take(slice(row, row + 1))
        person, first, last = int(card.track[0]), int(card.first[0]), int(card.last[0])
        arrows = "".join(arrow for way, arrow in _ARROWS.items() if card.going(way)[0])
        likeness = f"Likeness {listing.likeness[row]:.2f}" if card.described[0] else "Not seen yet"
        places = listing.state.whereabouts.of_person(person)
        is_candidate = bool(listing.confirmed) and person not in listing.confirmed
        return [
            review.subjects.name_of(person),
            f"{review.time_text(first)} to {review.time_text(last)}",
            f"{duration_text(review.seconds_of(first, last))}  {arrows}".strip(),
            *([", ".join(places)] if listing.confirmed else _shared_out(places)),
            ("In view together" if listing.together[row] else likeness) * is_candidate,
        ]


def _shared_out(places: list[str]) -> list[str]:
    """A line for each, as far as a card has room."""
    return [*places[:2], ", ".join(places[2:])]


class CardPainter(QStyledItemDelegate):
    """Paints a card: the crop, the words beside it and, in a search, the button that confirms."""

    def __init__(self, review: ReviewModel, listing: Listing, view: "CardGrid") -> None:
        super().__init__(view)
        self._review, self._listing, self._view = review, listing, view
        self._crops = Thumbnails(self, review.session, _CROP, _MOST_WAITING)
        self._crops.arrived.connect(view.viewport().update)

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return self._view.gridSize()

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        listing, subjects, colours = self._listing, self._review.subjects, theme.current()
        gallery, row = listing.state.gallery, listing.rows[index.row()]
        person, card = int(gallery.track[row]), _card(option.rect)
        is_chosen = person == self._review.person.number
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.fillRect(card, QColor(colours.selected if is_chosen else colours.window))
        crop = QRect(card.topLeft(), QSize(*_CROP))
        view = view_around(gallery.box[row].round(), _CROP, _SHARE_FILLED)
        if (image := self._crops.get(int(gallery.frame[row]), view)) is None:
            painter.fillRect(crop, QColor(colours.raised))
        else:
            painter.drawImage(crop, to_qimage(image))
        if (key := subjects.key_of.get(person)) is not None:
            painter.fillRect(crop.adjusted(0, _CROP[1] - 5, 0, 0), QColor(subjects.colour(key)))
        self._paint_words(painter, _beside_crop(card), self._view.cards.lines(index.row()))
        if listing.confirmed:
            self._paint_button(painter, button_of(option.rect), person in listing.confirmed)
        if is_chosen:
            painter.setPen(QPen(QColor(colours.accent), 2))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(card)
        painter.restore()

    def _paint_words(self, painter: QPainter, area: QRect, lines: list[str]) -> None:
        colours, font, top = theme.current(), QFont(self._view.font()), area.top()
        font.setPixelSize(11)
        for place, line in enumerate(filter(None, lines)):
            font.setBold(place == 0)
            painter.setFont(font)
            painter.setPen(QColor(colours.muted if place else colours.text))
            text = painter.fontMetrics().elidedText(line, Qt.TextElideMode.ElideRight, area.width())
            painter.drawText(QRect(area.left(), top, area.width(), 15), 0, text)
            top += 15

    def _paint_button(self, painter: QPainter, area: QRect, is_on: bool) -> None:
        colours = theme.current()
        painter.setPen(QColor(colours.accent if is_on else colours.line))
        painter.setBrush(QColor(colours.accent if is_on else colours.raised))
        painter.drawRoundedRect(area, 5, 5)
        painter.setPen(QColor(colours.on_accent if is_on else colours.text))
        text = "✓ Same person" if is_on else "Same person?"
        painter.drawText(area, Qt.AlignmentFlag.AlignCenter, text)


def _card(cell: QRect) -> QRect:
    return cell.adjusted(_GAP, _GAP, -_GAP, -_GAP)


def _beside_crop(card: QRect) -> QRect:
    return card.adjusted(_CROP[0] + 5, 2, -3, -3)


def button_of(cell: QRect) -> QRect:
    """Where the button that confirms a candidate lies in a cell of the grid."""
    area = _beside_crop(_card(cell))
    return area.adjusted(0, area.height() - _BUTTON_HEIGHT, 0, 0)


class CardGrid(QListView):
    """A click goes to the person, a double click finds similar ones, and a right one has a menu."""

    def __init__(
        self, review: ReviewModel, listing: Listing, edits: PeopleEdits, menu: Sequence[Action]
    ) -> None:
        super().__init__()
        self._review, self._listing, self._edits, self._menu = review, listing, edits, menu
        self.cards = CardList(review, listing, self)
        plain_list(self).setModel(self.cards)
        self.setItemDelegate(CardPainter(review, listing, self))
        self.setFlow(QListView.Flow.LeftToRight)
        self.setWrapping(True)
        self.setUniformItemSizes(True)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setSelectionMode(QListView.SelectionMode.NoSelection)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setAccessibleName("People")
        self._count = 0
        listing.changed.connect(self._refresh)
        listing.restarted.connect(self.scrollToTop)
        review.person.chosen.connect(self._reveal)
        for signal in (review.session.playhead.clock_changed, review.subjects.resolved):
            signal.connect(self.viewport().update)

    def resizeEvent(self, event: QResizeEvent) -> None:
        room = self.viewport().width() - 1
        self.setGridSize(QSize(room // max(room // _LEAST_WIDTH, 1), _CROP[1] + 2 * _GAP))
        super().resizeEvent(event)

    def updateGeometries(self) -> None:
        super().updateGeometries()
        self.verticalScrollBar().setSingleStep(_CROP[1] // 3)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point, listing = event.position().toPoint(), self._listing
        if not (index := self.indexAt(point)).isValid():
            return
        if event.button() == Qt.MouseButton.LeftButton and self._is_on_button(point):
            self._edits.toggle_same(int(listing.state.gallery.track[listing.rows[index.row()]]))
            return
        listing.go_to(index.row())
        if event.button() == Qt.MouseButton.RightButton:
            pop_up(self._menu, self)
        else:
            self._review.person.clicked.emit()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        if self.indexAt(point).isValid() and not self._is_on_button(point):
            self._edits.find_similar()

    def _is_on_button(self, point: QPoint) -> bool:
        cell = self.visualRect(self.indexAt(point))
        return bool(self._listing.confirmed) and button_of(cell).contains(point)

    def _refresh(self) -> None:
        if len(self._listing.rows) != self._count:
            self._count, scrolled = len(self._listing.rows), self.verticalScrollBar().value()
            self.cards.beginResetModel()
            self.cards.endResetModel()
            self.doItemsLayout()
            self.verticalScrollBar().setValue(scrolled)
        self.viewport().update()

    def _reveal(self) -> None:
        if (place := self._listing.place_of(self._review.person.number)) is not None:
            self.scrollTo(self.cards.index(place))
        self.viewport().update()
