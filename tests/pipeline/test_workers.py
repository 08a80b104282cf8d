import multiprocessing
import os
from functools import partial
from queue import SimpleQueue

import pytest

from crowdview.core.errors import CrowdviewError
from crowdview.core.progress import Cancelled, cancellable, check_cancelled
from crowdview.pipeline import workers
from crowdview.pipeline.workers import run_in_subprocess


class Refused(CrowdviewError):
    def __init__(self, number, unit):
        super().__init__(f"Not {number} {unit}.")
        self.number = number


def echo():
    workers.report_to_parent("Echoing", 1, 2)
    workers.send_to_parent(workers.receive_from_parent())
    return os.getpid()


def refuse():
    raise Refused(3, "frames")


def go_on_for_ever(mark):
    try:
        while True:
            workers.report_to_parent("Working", 0, 1)
    finally:
        mark.touch()


def test_progress_messages_and_the_result_come_back():
    seen, outbox = [], SimpleQueue()
    outbox.put("hello")
    pid = run_in_subprocess(echo, lambda *s: seen.append(s), receive=seen.append, outbox=outbox)
    assert pid != os.getpid()
    assert seen == [("Echoing", 1, 2), "hello"]


def test_an_error_keeps_its_type_and_attributes():
    with pytest.raises(Refused, match="Not 3 frames") as raised:
        run_in_subprocess(refuse)
    assert raised.value.number == 3


def test_a_bug_and_a_death_are_told_apart():
    with pytest.raises(RuntimeError, match="ValueError"):
        run_in_subprocess(partial(int, "x"))
    with pytest.raises(CrowdviewError, match="Training stopped unexpectedly"):
        run_in_subprocess(partial(os._exit, 1), name="Training")


def test_cancelled_work_cleans_up_and_ends(tmp_path):
    seen, work = [], partial(go_on_for_ever, tmp_path / "tidied")

    def check():
        if seen:
            raise Cancelled

    with pytest.raises(Cancelled), cancellable(check):
        run_in_subprocess(work, lambda *step: seen.append(step), grace_seconds=60)
    assert (tmp_path / "tidied").exists()
    assert not multiprocessing.active_children()
    check_cancelled()  # The check ended with its block.
