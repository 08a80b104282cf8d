"""The version, and where the licences and the log are."""

import sys
from importlib.metadata import version
from pathlib import Path

from PySide6.QtCore import Qt, qVersion
from PySide6.QtWidgets import QMessageBox, QWidget

from crowdview.gui.shell.crashes import log_path
from crowdview.gui.widgets import open_dialog


def show_about(parent: QWidget) -> None:
    paragraphs = [
        f"crowdview {version('crowdview')}",
        f"Its code is under the MIT licence. It uses Qt {qVersion()}, under the LGPL, version 3.",
        f"Unexpected errors are logged in {log_path()}.",
    ]
    if getattr(sys, "frozen", False):
        notices = Path(sys.executable).with_name("NOTICES.txt")
        paragraphs.insert(2, f"This bundle also holds code under the GPL. See {notices}.")
    text = "\n\n".join(paragraphs)
    box = QMessageBox(QMessageBox.Icon.NoIcon, "About crowdview", text, parent=parent)
    box.setIconPixmap(parent.windowIcon().pixmap(64, 64))
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    box.addButton(QMessageBox.StandardButton.Ok)
    open_dialog(box)
