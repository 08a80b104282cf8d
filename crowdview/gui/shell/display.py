"""Saying what is missing before Qt would abort. Importing this loads no Qt."""

import ctypes
import importlib.util
import os
import sys
from pathlib import Path

from crowdview.core.errors import CrowdviewError

_WITHOUT_A_WINDOW = "The other commands, such as 'crowdview detect', need no display."


def prepare_display() -> None:
    """Check that a window can open, or raise an error that names what is missing."""
    prepare_drawing()
    if sys.platform != "linux":
        return
    platform = os.environ.get("QT_QPA_PLATFORM", "")
    if platform not in ("", "xcb") or (not platform and os.environ.get("WAYLAND_DISPLAY")):
        return
    display = os.environ.get("DISPLAY")
    if not display:
        raise CrowdviewError(
            "There is no display to open a window on: DISPLAY is not set. Run crowdview on a "
            f"desktop, or connect with 'ssh -X'. {_WITHOUT_A_WINDOW}"
        )
    _load("plugins/platforms/libqxcb.so")
    if not _answers():
        raise CrowdviewError(
            f"Cannot connect to the display '{display}'. Check DISPLAY. {_WITHOUT_A_WINDOW}"
        )


def prepare_drawing() -> None:
    """Check that Qt can load, which it must even to draw with no display."""
    _forget_opencvs_qt()
    _load("lib/libQt6Gui.so.6")


def _forget_opencvs_qt() -> None:
    """The build of OpenCV that has windows points Qt at its own Qt 5, when it is imported."""
    import cv2

    for name in ("QT_QPA_PLATFORM_PLUGIN_PATH", "QT_QPA_FONTDIR"):
        if name in os.environ and Path(os.environ[name]).is_relative_to(Path(cv2.__file__).parent):
            del os.environ[name]


def _load(name: str) -> None:
    """The loader names the library that is really missing, which Qt does not."""
    package = importlib.util.find_spec("PySide6")
    path = Path(package.origin or "").parent / "Qt" / name if package else None
    try:
        if path and path.exists():
            ctypes.CDLL(str(path))
    except OSError as error:
        missing = str(error.__cause__ or error).partition(":")[0]  # The bundle wraps the error.
        raise CrowdviewError(
            f"Qt needs the system library {missing}, which cannot be loaded. "
            "Install its package: docs/install.md has the line for Debian and Ubuntu."
        ) from error


def _answers() -> bool:
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    connection = ctypes.c_void_p(xcb.xcb_connect(None, None))
    failed = xcb.xcb_connection_has_error(connection)
    xcb.xcb_disconnect(connection)
    return not failed
