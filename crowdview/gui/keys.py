"""The keys that the user has chosen in place of the usual ones."""

import json
from collections.abc import Iterable, Mapping

from PySide6.QtGui import QKeySequence

from crowdview.gui.preferences import preferences

Chosen = Mapping[str, tuple[str, ...]]
"""By `Action.name`."""


def chosen_keys() -> Chosen:
    try:
        stored = json.loads(str(preferences().value("keys", "{}")))
        return {name: tuple(map(str, keys)) for name, keys in stored.items()}
    except (ValueError, TypeError, AttributeError):
        return {}


def choose_keys(chosen: Chosen) -> None:
    preferences().setValue("keys", json.dumps(chosen))


def portable(key: str) -> str:
    """One spelling for each key."""
    return QKeySequence(key).toString()


def keys_text(keys: Iterable[str]) -> str:
    native = QKeySequence.SequenceFormat.NativeText
    return ", ".join(QKeySequence(key).toString(native) for key in keys)
