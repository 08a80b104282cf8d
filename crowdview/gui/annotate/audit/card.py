"""The entry in hand: its reason, its crops, and what can be done about it."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton, QSizePolicy, QWidget

from crowdview.audit.fixes import describe
from crowdview.gui.actions import Action
from crowdview.gui.annotate.audit.comparison import Comparison
from crowdview.gui.annotate.audit.entries import Entry
from crowdview.gui.annotate.audit.queue import Queue
from crowdview.gui.keys import chosen_keys, keys_text
from crowdview.gui.widgets import STRETCH, button, column, label, row, tooltip

_MOST_LETTERS = 240


class Card(QWidget):
    def __init__(self, queue: Queue, apply: Action, dismiss: Action, bring_back: Action) -> None:
        super().__init__()
        self._queue = queue
        self.title, self.reason = label(role="strong"), label(wrap=True)
        self.fix = label(role="strong", wrap=True)
        self.comparison = Comparison(queue.session)
        self._apply, self._dismiss, self._back = buttons = [
            _button("Apply", apply, "primary"),
            _button("Dismiss", dismiss),
            _button("Bring back", bring_back),
        ]
        self._keys = label(role="muted")
        self._keys.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._actions = {"applies": apply, "dismisses": dismiss}
        texts = column(self.title, self.reason, spacing=2)
        foot = column(self.fix, row(*buttons), self._keys, spacing=4)
        self.setLayout(column(texts, self.comparison, STRETCH, foot, margin=4, spacing=4))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._shown: Entry | None = None
        queue.changed.connect(self._refresh)

    def _refresh(self) -> None:
        queue, proposal = self._queue, self._queue.proposal
        if not (entry := queue.in_hand):
            return
        fix, reason = entry.finding.fix, entry.reason
        self.title.setText(entry.title)
        self.reason.setText(reason[:_MOST_LETTERS] + "…" * (len(reason) > _MOST_LETTERS))
        self.reason.setToolTip(tooltip(reason) if len(reason) > _MOST_LETTERS else "")
        by_hand = "" if queue.shows_dismissed else "Correct it by hand if need be, then dismiss it."
        self.fix.setText((proposal and proposal.obstacle) or (describe(fix) if fix else by_hand))
        if proposal:
            self.comparison.show_looks(proposal.looks, fix is not None)
        elif not (self._shown and self._shown.again_in([entry])):
            self.comparison.show_looks([], fix is not None)
        self._shown = entry
        self._apply.setVisible(fix is not None)
        self._apply.setEnabled(queue.can_apply())
        self._dismiss.setVisible(not queue.shows_dismissed)
        self._back.setVisible(queue.shows_dismissed)
        chosen = chosen_keys()
        keys = {verb: action.keys_among(chosen)[:1] for verb, action in self._actions.items()}
        told = [f"{keys_text(key)} {verb}" for verb, key in keys.items() if key]
        self._keys.setText("" if queue.shows_dismissed else ", ".join(told[fix is None :]))


def _button(text: str, action: Action, role: str = "") -> QPushButton:
    widget = button(text, action.run, role)
    widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    return widget
