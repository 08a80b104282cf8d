"""One table of actions feeds the menus, the bars, the keys and the list under F1."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QAction, QCursor, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QToolBar, QWidget

from crowdview.gui import theme
from crowdview.gui.preferences import preferences
from crowdview.gui.widgets import tooltip, unmnemonic

KeyBindings = Mapping[str, tuple[str, ...]]
"""By `Action.name`."""
_FIRST_MENUS, _LAST_MENU = ("File", "Edit", "View", "Go", "Detect"), "Help"


def chosen_keys() -> KeyBindings:
    """Read the keys that the user has chosen in place of the usual ones."""
    try:
        stored = json.loads(str(preferences().value("keys", "{}")))
        return {name: tuple(map(str, keys)) for name, keys in stored.items()}
    except (ValueError, TypeError, AttributeError):
        return {}


def choose_keys(chosen: KeyBindings) -> None:
    preferences().setValue("keys", json.dumps(chosen))


def portable(key: str) -> str:
    """Normalise the spelling of a key sequence."""
    return QKeySequence(key).toString()


def keys_text(keys: Iterable[str]) -> str:
    """Spell key sequences as the platform shows them."""
    native = QKeySequence.SequenceFormat.NativeText
    return ", ".join(QKeySequence(key).toString(native) for key in keys)


class HeldKey(QObject):
    """Tells a held key's auto-repeat from a new press.

    On a busy X11 machine Qt misses repeats. Each comes at the very time of a release.
    """

    def __init__(self, window: QObject) -> None:
        super().__init__(window)
        self.is_repeating = False
        self._released = (0, 0)
        window.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent):
            stroke = event.key(), event.timestamp()
            if event.type() == QEvent.Type.KeyRelease:
                self._released, self.is_repeating = stroke, False
            elif event.type() == QEvent.Type.ShortcutOverride:
                self.is_repeating = stroke == self._released and event.timestamp() > 0
        return False


@dataclass(frozen=True)
class Action:
    """One command of the window, with its menu item, keys and optional button."""

    menu: str
    """Such as `View`, or `View/Theme` for a submenu. A new name makes a new menu."""
    text: str
    run: Callable[[], object]
    keys: tuple[str, ...] = ()
    """Unless the user has chosen others."""
    icon: str = ""
    bar: str = ""
    """`top`, `transport` or a toolbar of the workspace's strip, to have a button there too."""
    enabled: Callable[[], object] = lambda: True
    checked: Callable[[], bool] | None = None
    checked_icon: str = ""
    starts_group: bool = False
    detail: Callable[[], str | None] | None = None
    """Shown after the text, as what Undo would undo."""
    repeats: bool = True
    """Whether a held key does it again. A verdict must not, or it is passed on things unseen."""

    @property
    def name(self) -> str:
        return f"{self.menu}/{self.text}"

    def keys_among(self, chosen: KeyBindings) -> tuple[str, ...]:
        """Return the keys that the user has chosen for it, or else the usual ones."""
        return tuple(map(portable, chosen.get(self.name, self.keys)))


class ActionTable(QObject):
    """Makes a window's menus, toolbar buttons and shortcuts from `Action` records."""

    def __init__(self, window: QMainWindow) -> None:
        super().__init__(window)
        self._window, self._key = window, HeldKey(window)
        self._shown: list[tuple[Action, QAction]] = []
        self._menus: dict[str, QMenu] = {}

    def show(self, actions: Sequence[Action], bars: Mapping[str, QToolBar]) -> None:
        """Replace all the actions shown. Of two with one key, the later gets it."""
        self._clear()
        named = [action.menu.split("/")[0] for action in actions]
        for name in dict.fromkeys([*_FIRST_MENUS, *named]):
            if name in named and name != _LAST_MENU:
                self._menu(name)
        for action in actions:
            item = QAction(unmnemonic(action.text), self)
            item.setCheckable(action.checked is not None)
            item.setAutoRepeat(action.repeats)
            item.triggered.connect(partial(self._run, action))
            if action.icon:
                item.setIcon(theme.icon(action.icon))
            if action.starts_group:
                self._menu(action.menu).addSeparator()
            self._menu(action.menu).addAction(item)
            if action.bar in bars:
                bars[action.bar].addAction(item)
            self._shown.append((action, item))
        self.bind_keys()
        self.refresh()

    def bind_keys(self) -> None:
        """Assign the shortcuts. A key that the user has chosen goes before a usual one."""
        chosen = chosen_keys()
        ranked = sorted(self._shown, key=lambda shown: shown[0].name in chosen)
        owners = {key: item for action, item in ranked for key in action.keys_among(chosen)}
        for action, item in self._shown:
            keys = [key for key in action.keys_among(chosen) if owners[key] is item]
            item.setShortcuts([QKeySequence(key) for key in keys])
            item.setToolTip(tooltip(f"{action.text}   {keys_text(keys)}".strip()))

    def refresh(self) -> None:
        """Update what is enabled and checked.

        It runs on every frame and edit, so ticks that only a menu shows wait for that menu.
        """
        self._update(in_menus=False)

    def _update(self, *, in_menus: bool) -> None:
        for action, item in self._shown:
            item.setEnabled(bool(action.enabled()))
            if action.detail:
                item.setText(unmnemonic(": ".join(filter(None, [action.text, action.detail()]))))
            if action.checked and (action.bar or in_menus):
                checked = action.checked()
                item.setChecked(checked)
                if action.checked_icon and item.data() != checked:
                    item.setData(checked)
                    item.setIcon(theme.icon(action.checked_icon if checked else action.icon))

    def _run(self, action: Action, *_: object) -> None:
        if action.repeats or not self._key.is_repeating:
            action.run()
        self.refresh()

    def _menu(self, path: str) -> QMenu:
        if path not in self._menus:
            above, _, name = path.rpartition("/")
            self._menus[path] = menu = QMenu(name if above else f"&{name}", self._window)
            (self._menu(above) if above else self._window.menuBar()).addMenu(menu)
            menu.aboutToShow.connect(lambda: self._update(in_menus=True))
        return self._menus[path]

    def _clear(self) -> None:
        self._window.menuBar().clear()
        for _, item in self._shown:
            item.setVisible(False)
            item.deleteLater()
        for menu in self._menus.values():
            menu.deleteLater()
        self._shown, self._menus = [], {}


def pop_up(actions: Sequence[Action], parent: QWidget) -> None:
    """Show a menu at the pointer, of those actions that are enabled."""
    menu, chosen = QMenu(parent), chosen_keys()
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    for action in actions:
        if action.starts_group:
            menu.addSeparator()
        if action.enabled():
            keys = keys_text(action.keys_among(chosen)[:1])
            item = menu.addAction(unmnemonic(f"{action.text}\t{keys}"))
            item.setCheckable(action.checked is not None)
            item.setChecked(bool(action.checked and action.checked()))
            item.triggered.connect(lambda _=False, run=action.run: run())
    menu.popup(QCursor.pos())
