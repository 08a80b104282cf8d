from types import SimpleNamespace

import pytest
from PySide6.QtCore import QSize

from crowdview.gui.shell.window import MainWindow

FRAME = QSize(16, 40)
"""The title bar and border on Windows."""


@pytest.mark.parametrize(
    ("screen", "maximised"),
    [((1366, 728), True), ((1600, 860), True), ((1600, 900), True), ((1920, 1040), False)],
)
def test_it_fits_the_screen_with_its_frame(
    styled_application, qtbot, monkeypatch, tmp_path, screen, maximised
):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    available = QSize(*screen)
    monkeypatch.setattr(
        MainWindow, "screen", lambda _: SimpleNamespace(availableSize=lambda: available)
    )
    window = MainWindow()
    qtbot.addWidget(window)
    outside = window.size() + FRAME
    assert outside.boundedTo(available) == outside
    assert window.isMaximized() == maximised
