"""Review's panels of counts and notes, and what all its panels share."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QListView,
    QListWidget,
    QListWidgetItem,
    QWidget,
)

from crowdview.analytics.clock import duration_text
from crowdview.analytics.counts import Counts
from crowdview.analytics.places import Place
from crowdview.draw.places import PLACE_COLOURS
from crowdview.gui import theme
from crowdview.gui.review.actions import ReviewCommands
from crowdview.gui.review.model import ReviewModel
from crowdview.gui.review.records import RecordCache
from crowdview.gui.session.runs import Runs
from crowdview.gui.widgets import (
    column,
    hint,
    label,
    panel_button,
    row,
    swatch,
)

_NOTE_KINDS = {
    "bookmark": ("bookmark-outline", "Bookmark"),
    "flag": ("flag-outline", "Wrong box"),
    "join": ("call-merge", "Tracks joined"),
    "split": ("call-split", "Track split"),
    "crossing": ("plus", "Crossing added"),
}
"""Icon and name."""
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


def plain_list(view: QListView) -> QListView:
    """Set up a list so that it never takes the keyboard's focus."""
    view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    view.setSpacing(2)
    return view


class ListPanel(QWidget):
    """Base of the panels with a list and buttons. While the list is empty it shows advice."""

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


class CountsPanel(ListPanel):
    """Lists the lines and zones with their counts."""

    def __init__(
        self, review: ReviewModel, commands: ReviewCommands, add_crossing: Callable[[], object]
    ) -> None:
        super().__init__(
            "Draw a line to count who crosses it, or a zone to see how many are in it and for "
            "how long. People are judged by their feet."
        )
        self._review, self._caveat, draw = (
            review,
            label(role="muted", wrap=True),
            commands.tool.draw,
        )
        self._edits = button_row(Rename=commands.rename_place, Remove=commands.remove_place)
        new = button_row(
            Line=lambda: draw("line"), Zone=lambda: draw("zone"), Exclude=lambda: draw("excluded")
        )
        self._add = panel_button("Add a missed crossing…", add_crossing)
        self.lay_out(
            self._caveat, self._add, self._edits, new, above=[RunChooser(review.session.runs)]
        )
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
        self._add.setVisible(bool(counts and counts.lines))
        caveats = []
        if counts and places:
            caveats = [_caveat(counts), counts.searched.caveat, counts.corrections.caveat]
        self._caveat.setText(" ".join(filter(None, caveats)))


class NotesPanel(ListPanel):
    """Lists the bookmarks, flags and corrections."""

    def __init__(self, review: ReviewModel, commands: ReviewCommands) -> None:
        super().__init__("Press B to bookmark a moment, or N to write a note on it.")
        self._review, self._commands = review, commands
        self._entries: list[tuple[RecordCache, int]] = []
        self.lay_out(button_row(Edit=self._edit, Remove=self._remove))
        self.list.pressed.connect(self._go_there)
        self.list.doubleClicked.connect(self._edit)
        for signal in (
            review.bookmarks.changed,
            review.flags.changed,
            review.corrections.changed,
            review.session.playhead.clock_changed,
        ):
            signal.connect(self._refresh)
        review.session.playhead.indexed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        review, rows = self._review, []
        kinds = {review.bookmarks: "bookmark", review.flags: "flag", review.corrections: ""}
        entries = [(kept, key) for kept in kinds for key in kept.values]
        self._entries = sorted(entries, key=lambda entry: entry[0].values[entry[1]]["frame"])
        for kept, key in self._entries:
            value = kept.values[key]
            icon, name = _NOTE_KINDS[kinds[kept] or value["kind"]]
            if "line" in value:
                name += f": {value['line']} {'forward' if value['forward'] else 'backward'}"
            text = f"{review.time_text(value['frame'])}   {value['note'] or name}"
            rows.append((theme.icon(icon), text))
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


def button_row(**commands: Callable[[], object]) -> QWidget:
    """Make a row of buttons, named by the keywords."""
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
