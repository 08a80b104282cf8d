"""The Qt application around the main window."""

import signal
import sys
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from crowdview.core.errors import CrowdviewError
from crowdview.core.files import bundled
from crowdview.core.signals import on_stop_request
from crowdview.gui import theme
from crowdview.gui.files.request import Opened, Request
from crowdview.gui.shell.crashes import log_hard_crashes, report_exceptions
from crowdview.gui.shell.housekeeping import Housekeeping
from crowdview.gui.shell.window import MainWindow


def dress(application: QApplication) -> None:
    application.setApplicationName("crowdview")
    application.setDesktopFileName("crowdview")
    application.setWindowIcon(QIcon(str(bundled("resources", "icon.svg"))))
    application.setStyle("Fusion")
    theme.apply()
    application.styleHints().colorSchemeChanged.connect(lambda: theme.apply())
    # The interface thread gets the GIL back from a task within a millisecond rather than five.
    sys.setswitchinterval(0.001)


def run_window(opened: Opened | Request | list[Path] | None) -> None:
    application = QApplication(["crowdview"])
    dress(application)
    window, failures = MainWindow(), []

    def give_up(error: CrowdviewError) -> None:
        failures.append(error)
        window.close()

    def close_soon(*_: object) -> None:
        QTimer.singleShot(0, application.closeAllWindows)

    signal.signal(signal.SIGINT, close_soon)
    on_stop_request(close_soon)
    with report_exceptions(window), log_hard_crashes():
        if isinstance(opened, Opened):
            window.show_footage(opened, give_up)
        else:
            window.show_welcome()
        window.show()
        if isinstance(opened, Request):
            window.opener.open(opened)
        elif isinstance(opened, list):
            window.opener.open_dropped(opened)
        Housekeeping(window)
        application.exec()
    if failures:
        raise failures[0]
