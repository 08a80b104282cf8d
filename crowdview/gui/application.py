"""The Qt application around the main window."""

import signal
import sys

from PySide6.QtCore import QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from crowdview.core.errors import CrowdviewError
from crowdview.core.files import bundled
from crowdview.gui import theme
from crowdview.gui.crashes import report_exceptions
from crowdview.gui.files.request import Opened
from crowdview.gui.window import MainWindow


def dress(application: QApplication) -> None:
    application.setApplicationName("crowdview")
    application.setWindowIcon(QIcon(str(bundled("resources", "icon.svg"))))
    application.setStyle("Fusion")
    theme.apply()
    application.styleHints().colorSchemeChanged.connect(lambda: theme.apply())
    # The interface thread gets the GIL back from a task within a millisecond rather than five.
    sys.setswitchinterval(0.001)


def run_window(opened: Opened | None) -> None:
    application = QApplication(["crowdview"])
    dress(application)
    window, failures = MainWindow(), []

    def give_up(error: CrowdviewError) -> None:
        failures.append(error)
        window.close()

    if opened:
        window.show_footage(opened, give_up)
    else:
        window.show_welcome()
    window.show()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: QTimer.singleShot(0, application.closeAllWindows))
    # Python handles signals only while it runs, so it must run now and then.
    heartbeat = QTimer(interval=250)
    heartbeat.timeout.connect(lambda: None)
    heartbeat.start()
    with report_exceptions(window):
        application.exec()
    if failures:
        raise failures[0]
