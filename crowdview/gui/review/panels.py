"""Review's panels: events, counts and notes."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QPixmap
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QListView,
    QListWidget,
    QListWidgetItem,
    QMenu,
    QPushButton,
    QWidget,
)

from crowdview.analytics.clock import duration_text
from crowdview.analytics.counts import Counts
from crowdview.analytics.events import Event
from crowdview.analytics.places import Place
from crowdview.core.arrays import Boxes
from crowdview.draw.pictures import to_qimage
from crowdview.draw.places import PLACE_COLOURS
from crowdview.gui import theme
from crowdview.gui.review.actions import ReviewCommands, RuleDialog
from crowdview.gui.review.model import ReviewModel
from crowdview.gui.review.records import RecordCache
from crowdview.gui.session.runs import Runs
from crowdview.gui.thumbnails import Thumbnails, view_around
from crowdview.gui.widgets import (
    STRETCH,
    column,
    hint,
    label,
    open_dialog,
    panel_button,
    row,
    swatch,
    unmnemonic,
)

_THUMBNAIL, _SHARE_FILLED = (80, 56), 0.77
Index = QModelIndex | QPersistentModelIndex


class RunChooser(QWidget):
    """Chooses the run that Review counts.

    It takes no room while there is one run, of this footage, with its usual cut-off.
    """

    def __init__(self, runs: Runs) -> None:
        super().__init__()
        self._runs = runs
        self.choice, self.cutoff = QComboBox(minimumContentsLength=8), label(role="muted")
        self.warning = label(role="strong", wrap=True)
        self.warning.setContentsMargins(8, 0, 8, 8)
        self.choice.setPlaceholderText("None yet")
        self.choice.setAccessibleName("People found by")
        self.choice.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.choice.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.choice.activated.connect(lambda index: runs.show(runs.all[index]))
        line = row(label("People found by", "muted"), self.choice, self.cutoff, margin=8)
        line.setStretchFactor(self.choice, 1)
        self._line = QWidget(self)
        self._line.setLayout(line)
        self.setLayout(column(self._line, self.warning, spacing=0))
        for signal in (runs.listed, runs.renamed, runs.shown_changed, runs.cutoff_changed):
            signal.connect(self._refresh)
        self._refresh()

    def _refresh(self, *_: object) -> None:
        runs, shown = self._runs, self._runs.shown
        self.choice.clear()
        self.choice.addItems([run.name for run in runs.all])
        self.choice.setCurrentIndex(runs.all.index(shown) if shown in runs.all else -1)
        is_unusual = bool(shown and runs.cutoff != shown.scores.cutoff)
        self.cutoff.setText(f"cut-off {runs.cutoff:g}" if is_unusual else "")
        warning = self._warning()
        self.warning.setText(warning)
        self.warning.setVisible(bool(warning))
        self._line.setVisible(len(runs.all) > 1 or is_unusual or bool(warning))

    def _warning(self) -> str:
        if shown := self._runs.shown:
            return "These people were found in other footage." * shown.of_other_footage
        if self._runs.all and not self._runs.fitting():
            return "This footage has not been analysed. Choose Detect to find its people."
        return ""


class EventList(QAbstractListModel):
    """The list model of events, with thumbnails that are decoded on demand."""

    def __init__(self, review: ReviewModel, view: QListView) -> None:
        super().__init__(view)
        self.events: list[Event] = []
        self._review = review
        self._thumbnails = Thumbnails(self, review.session, _THUMBNAIL, 30)
        self._thumbnails.arrived.connect(view.viewport().update)
        self._blank = QPixmap(*_THUMBNAIL)
        self._blank.fill(QColor(theme.STAGE))

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.events)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        event = self.events[index.row()]
        reviewed = event in self._review.tally.reviewed
        if role == Qt.ItemDataRole.DisplayRole:
            heading = self._review.time_text(event.first) + "   ✓ reviewed" * reviewed
            return f"{heading}\n{event.rule.text}\n{event.detail}"
        if role == Qt.ItemDataRole.DecorationRole:
            image = self._thumbnails.get(event.best_frame, self._view(event.box.round()))
            pixmap = self._blank if image is None else QPixmap.fromImage(to_qimage(image))
            icon = QIcon(pixmap)
            icon.addPixmap(pixmap, QIcon.Mode.Selected)
            return icon
        if role == Qt.ItemDataRole.ForegroundRole and reviewed:
            return QColor(theme.current().muted)
        return None

    def _view(self, box: Boxes) -> Boxes:
        """Kept within the picture."""
        footage, view = self._review.session.footage, view_around(box, _THUMBNAIL, _SHARE_FILLED)
        whole = np.array([footage.width, footage.height])
        sides = view[2:] * min(1, (whole / view[2:]).min())
        return np.r_[(view[:2] + (view[2:] - sides) / 2).clip(0, whole - sides), sides]


class EventsPanel(QWidget):
    """Lists the events with thumbnails, and has the menu of the rules that make them."""

    def __init__(self, review: ReviewModel) -> None:
        super().__init__()
        self._review = review
        self.status, self._empty, self.list = label(role="strong"), hint(), plain_list(QListView())
        self._model = EventList(review, self.list)
        self.list.setModel(self._model)
        self.list.setIconSize(QSize(*_THUMBNAIL))
        self.list.setUniformItemSizes(True)
        self.list.pressed.connect(lambda index: review.go_to(self._model.events[index.row()]))
        rules, self._menu = QPushButton("Rules"), QMenu(self)
        rules.setMenu(self._menu)
        self._menu.aboutToShow.connect(self._list_rules)
        self._next = panel_button("", review.mark_and_go_on, "primary")
        rules.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        top, foot = row(self.status, STRETCH, rules, margin=8), row(self._next, margin=8)
        layout = column(
            RunChooser(review.session.runs), top, self.list, self._empty, foot, spacing=0
        )
        layout.setStretchFactor(self._empty, 1)
        self.setLayout(layout)
        review.tally.changed.connect(self._refresh)
        review.session.playhead.clock_changed.connect(self._refresh)
        review.picked.connect(self._reveal)
        self._refresh()

    def _refresh(self) -> None:
        tally, scrolled = self._review.tally, self.list.verticalScrollBar().value()
        self._model.beginResetModel()
        self._model.events = events = tally.events
        self._model.endResetModel()
        self.list.doItemsLayout()
        self._show_current()
        self.list.verticalScrollBar().setValue(scrolled)
        done = bool(tally.counts and tally.counts.analysed.all())
        self.status.setText(
            f"{len(tally.reviewed)} of {len(events)} reviewed" + " so far" * (not done)
        )
        self._empty.setText(
            f"Nothing matches the rules. {tally.counts.searched.caveat}".strip()
            if done and tally.counts
            else "Events appear here as the footage is analysed."
        )
        self._empty.setVisible(not events)
        self.list.setVisible(bool(events))
        self._next.setEnabled(bool(events))

    def _show_current(self) -> None:
        current, events = self._review.current, self._model.events
        self._next.setText("Reviewed, go to the next (R)" if current else "Start reviewing (R)")
        if current and current in events:
            self.list.setCurrentIndex(self._model.index(events.index(current)))

    def _reveal(self) -> None:
        self._show_current()
        self.list.scrollTo(self.list.currentIndex())

    def _list_rules(self) -> None:
        rules, menu = self._review.rules, self._menu
        menu.clear()
        menu.addAction("Add a rule…", lambda: open_dialog(RuleDialog(self._review, self)))
        menu.addSeparator()
        for key, rule in rules.by_key().items():
            menu.addAction(f"Remove: {unmnemonic(rule.text)}", partial(rules.remove, key))
        if not rules.values:
            menu.addAction("Without rules, anyone in view is listed").setEnabled(False)


def plain_list(view: QListView) -> QListView:
    """Set up a list so that it never takes the keyboard's focus."""
    view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    view.setSpacing(2)
    return view


class _ListPanel(QWidget):
    def __init__(self, advice: str) -> None:
        super().__init__()
        self.list, self._advice = QListWidget(), hint(advice)
        plain_list(self.list).setWordWrap(True)

    def lay_out(self, *rows: QBoxLayout | QWidget, above: Sequence[QWidget] = ()) -> None:
        layout = column(*above, self.list, self._advice, column(*rows, margin=8), spacing=0)
        layout.setStretchFactor(self._advice, 1)
        self.setLayout(layout)

    def fill(self, entries: Sequence[tuple[QIcon, str]]) -> None:
        """Items are reused, so the list keeps its scrolling and its current row."""
        while self.list.count() > len(entries):
            self.list.takeItem(len(entries))
        for place, (icon, text) in enumerate(entries):
            item = self.list.item(place) or QListWidgetItem(self.list)
            item.setIcon(icon)
            item.setText(text)
        self.list.setVisible(bool(entries))
        self._advice.setVisible(not entries)


class CountsPanel(_ListPanel):
    """Lists the lines and zones with their counts."""

    def __init__(self, review: ReviewModel, commands: ReviewCommands) -> None:
        super().__init__(
            "Draw a line to count who crosses it, or a zone to see how many are in it and for "
            "how long. People are judged by their feet."
        )
        self._review, self._caveat, draw = (
            review,
            label(role="muted", wrap=True),
            commands.tool.draw,
        )
        self._edits = _buttons(Rename=commands.rename_place, Remove=commands.remove_place)
        new = _buttons(
            Line=lambda: draw("line"), Zone=lambda: draw("zone"), Exclude=lambda: draw("excluded")
        )
        self.lay_out(self._caveat, self._edits, new, above=[RunChooser(review.session.runs)])
        self.list.pressed.connect(
            lambda at: review.pick_place(list(review.places.values)[at.row()])
        )
        self.list.doubleClicked.connect(commands.rename_place)
        for signal in (review.tally.changed, review.places.changed, review.picked):
            signal.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        review, counts = self._review, self._review.tally.counts
        places = review.places.by_key()
        self.fill(
            [
                (swatch(PLACE_COLOURS[p.kind]), f"{p.name}\n{_figures(p, counts)}")
                for p in places.values()
            ]
        )
        key = review.place_key
        self.list.setCurrentRow(list(places).index(key) if key in places else -1)
        self._edits.setVisible(key in places)
        caveats = [_caveat(counts), counts.searched.caveat] if counts and places else []
        self._caveat.setText(" ".join(filter(None, caveats)))


class NotesPanel(_ListPanel):
    """Lists the bookmarks and flags."""

    def __init__(self, review: ReviewModel, commands: ReviewCommands) -> None:
        super().__init__("Press B to bookmark a moment, or N to write a note on it.")
        self._review, self._commands = review, commands
        self._entries: list[tuple[RecordCache, int]] = []
        self.lay_out(_buttons(Edit=self._edit, Remove=self._remove))
        self.list.pressed.connect(self._go_there)
        self.list.doubleClicked.connect(self._edit)
        for signal in (
            review.bookmarks.changed,
            review.flags.changed,
            review.session.playhead.clock_changed,
        ):
            signal.connect(self._refresh)
        review.session.playhead.indexed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        review, rows = self._review, []
        entries = [(kept, key) for kept in (review.bookmarks, review.flags) for key in kept.values]
        self._entries = sorted(entries, key=lambda entry: entry[0].values[entry[1]]["frame"])
        for kept, key in self._entries:
            icon, name = ("flag", "Wrong box") if kept is review.flags else ("bookmark", "Bookmark")
            value = kept.values[key]
            text = f"{review.time_text(value['frame'])}   {value['note'] or name}"
            rows.append((theme.icon(f"{icon}-outline"), text))
        self.fill(rows)

    def _current(self) -> list[tuple[RecordCache, int]]:
        return [self._entries[index.row()] for index in self.list.selectedIndexes()]

    def _go_there(self) -> None:
        for kept, key in self._current():
            self._review.session.playhead.seek(kept.values[key]["frame"])

    def _edit(self) -> None:
        for kept, key in self._current():
            self._commands.edit_note(kept, key)

    def _remove(self) -> None:
        for kept, key in self._current():
            self._commands.remove_note(kept, key)


def _buttons(**commands: Callable[[], object]) -> QWidget:
    widget, buttons = QWidget(), [panel_button(text, run) for text, run in commands.items()]
    widget.setLayout(row(*buttons))
    return widget


def _figures(place: Place, counts: Counts | None) -> str:
    if place.kind == "excluded":
        return "People who stand here are left out"
    if counts and (line := counts.lines.get(place.name)):
        return f"{line.forward} forward (with the arrow), {line.backward} backward"
    if counts and (zone := counts.zones.get(place.name)):
        mean, longest = duration_text(zone.mean_stay), duration_text(zone.longest_stay)
        stays = f"{mean} on average, {longest} at most"
        visits = f"{len(zone.visits)} visit{'s' * (len(zone.visits) != 1)}"
        return f"{visits}, at most {zone.peak} at once" + f"\nStays: {stays}" * bool(zone.visits)
    return "Not counted yet"


def _caveat(counts: Counts) -> str:
    if not counts.analysed.all():
        return f"So far: {int(100 * counts.analysed.mean())}% of the footage is analysed."
    if len(counts.people.loose) > len(counts.people.paths):
        return "These boxes are not linked from frame to frame, so crossings and visits are missed."
    return ""
