"""What the window remembers between runs."""

from pathlib import Path

import platformdirs
from PySide6.QtCore import QSettings

_MOST_RECENT = 8


def preferences() -> QSettings:
    path = platformdirs.user_config_path("crowdview") / "window.ini"
    return QSettings(str(path), QSettings.Format.IniFormat)


def recent_footage() -> list[Path]:
    """Return the footage and projects opened lately, the latest first."""
    stored = preferences().value("recent", [], list)
    return [Path(str(path)) for path in stored] if isinstance(stored, list) else []


def remember_footage(path: Path) -> None:
    paths = dict.fromkeys([path.absolute(), *recent_footage()])
    preferences().setValue("recent", [str(path) for path in paths][:_MOST_RECENT])
