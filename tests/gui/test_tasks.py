import threading
import time

import numpy as np
import pytest
from PySide6.QtCore import QObject

from crowdview.core.errors import CrowdviewError
from crowdview.gui.tasks import Backlog, Task, retire


@pytest.fixture
def owner(no_leaks):
    return QObject()


def test_a_newer_request_cancels_older_ones(owner, qtbot):
    task, begun, ran, delivered = Task(owner), threading.Event(), [], []

    def endless():
        begun.set()
        while True:
            task.stop_if_cancelled()
            time.sleep(0.001)

    task.submit(endless, delivered.append)
    begun.wait()
    task.submit(threading.current_thread, lambda worker: ran.append(worker))
    qtbot.waitUntil(lambda: not task.busy)
    assert not delivered
    assert len(ran) == 1
    assert ran[0] is not threading.current_thread()


def test_only_expected_errors_go_to_the_handler(owner, qtbot):
    def refuse():
        raise CrowdviewError("no")

    task, errors = Task(owner), []
    task.submit(refuse, failed=errors.append)
    qtbot.waitUntil(lambda: not task.busy)
    with qtbot.captureExceptions() as raised:
        task.submit(lambda: 1 / 0, failed=errors.append)
        qtbot.waitUntil(lambda: not task.busy)
    assert (list(map(str, errors)), raised[0][0]) == (["no"], ZeroDivisionError)


def test_a_retired_owner_hears_nothing(owner, qtbot):
    delivered, done = [], threading.Event()
    Task(owner).submit(done.set, delivered.append)
    done.wait()
    retire(owner)
    qtbot.wait(30)
    assert not delivered


def test_a_backlog_does_a_frame_again_if_it_changes_meanwhile(owner, qtbot):
    done = []
    backlog = Backlog(owner, lambda frames: frames.tolist, done.extend)
    backlog.add(np.arange(1, 2501))
    backlog.add(np.array([1, 2500]))
    qtbot.waitUntil(lambda: 2500 in done)
    assert sorted(done) == [1, *range(1, 2501)]
