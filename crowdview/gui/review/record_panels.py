"""The panels of lines and zones, and of bookmarks and flags."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QBoxLayout, QListWidget, QListWidgetItem, QWidget

from crowdview.analytics.clock import duration_text
from crowdview.analytics.counts import Counts
from crowdview.analytics.places import Place
from crowdview.draw.places import PLACE_COLOURS
from crowdview.gui import theme
from crowdview.gui.review.commands import Commands
from crowdview.gui.review.events_panel import plain_list
from crowdview.gui.review.kept import Kept
from crowdview.gui.review.model import Review
from crowdview.gui.review.source import Source
from crowdview.gui.widgets import button, column, hint, label, row, swatch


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
    def __init__(self, review: Review, commands: Commands) -> None:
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
        self.lay_out(self._caveat, self._edits, new, above=[Source(review.session.runs)])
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
        self._caveat.setText(_caveat(counts) if places else "")


class NotesPanel(_ListPanel):
    def __init__(self, review: Review, commands: Commands) -> None:
        super().__init__("Press B to bookmark a moment, or N to write a note on it.")
        self._review, self._commands = review, commands
        self._entries: list[tuple[Kept, int]] = []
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

    def _current(self) -> list[tuple[Kept, int]]:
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
    widget, buttons = QWidget(), [button(text, run) for text, run in commands.items()]
    for each in buttons:
        each.setFocusPolicy(Qt.FocusPolicy.NoFocus)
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


def _caveat(counts: Counts | None) -> str:
    if counts and not counts.analysed.all():
        return f"So far: {int(100 * counts.analysed.mean())}% of the footage is analysed."
    if counts and len(counts.people.loose) > len(counts.people.paths):
        return "These boxes are not linked from frame to frame, so crossings and visits are missed."
    return ""
