"""Fixtures for every test of the window. The window itself is imported only when it is used."""

import multiprocessing
import threading

import pytest
from PySide6.QtCore import QEvent


@pytest.fixture(scope="session")
def styled_application(qapp, _private_user_folders):
    from crowdview.gui.shell.application import set_up_application

    set_up_application(qapp)
    return qapp


@pytest.fixture
def no_leaks(styled_application, qtbot):
    """Fails a test that leaves a thread, a process or a window behind."""
    threads, windows = set(threading.enumerate()), set(styled_application.topLevelWidgets())
    yield

    def check():
        assert not set(threading.enumerate()) - threads
        assert not multiprocessing.active_children()

    qtbot.waitUntil(check, timeout=60_000)
    styled_application.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert not set(styled_application.topLevelWidgets()) - windows


@pytest.fixture
def user(no_leaks, qtbot, tmp_path, monkeypatch):
    """A fresh window with nothing remembered, and a `tests.gui.user.User` at it."""
    from tests.gui.user import User

    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    user = User(qtbot)
    yield user
    user.window.close_session()
    user.window.close()
    user.window.deleteLater()


@pytest.fixture(scope="session")
def numbered_clip(tmp_path_factory):
    """120 frames of 192x96."""
    from tests.footage.clips import write_numbered_clip

    return write_numbered_clip(tmp_path_factory.mktemp("numbered") / "clip.mp4")


@pytest.fixture(scope="session")
def short_demo(tmp_path_factory):
    """The first six frames of the demo scene, with their truth."""
    from crowdview.demo import camera, save_demo

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(camera, "FRAME_COUNT", 6)
        return save_demo(tmp_path_factory.mktemp("short-demo"))


@pytest.fixture(scope="session")
def dressed(tmp_path_factory):
    """The footage and tracks of `tests.pipeline.dressed`."""
    from tests.pipeline.dressed import write_dressed

    return write_dressed(tmp_path_factory.mktemp("dressed"))
