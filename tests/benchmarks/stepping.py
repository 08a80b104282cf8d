"""Stepping and what-if in the real window, on the most crowded frame of pets-s1l1."""

import time

import numpy as np
from PySide6.QtWidgets import QApplication

import crowdview
from crowdview.gui.debug.steps_panel import StepsPanel
from crowdview.gui.shell.application import set_up_application
from tests.conftest import REAL_DATA
from tests.gui.user import User

SEQUENCE = REAL_DATA / "sequences/pets-s1l1"


class Waiter:
    """The part of `qtbot` that a `User` needs."""

    def waitUntil(self, condition, timeout):
        while not condition():
            QApplication.processEvents()
            time.sleep(0.001)


def timed(user, controller, action, *arguments):
    """Until the window has been painted with the result."""
    started = time.perf_counter()
    action(*arguments)
    user.wait(lambda: not controller.busy)
    QApplication.processEvents()
    return 1000 * (time.perf_counter() - started)


def report(name, times, target):
    median, slow = np.percentile(times, [50, 95])
    print(f"{name:18} median {median:5.1f} ms, 95% {slow:5.1f}, most {max(times):5.1f}   {target}")


def measure(user, method, frame):
    with crowdview.open_footage(SEQUENCE / "video.mp4") as footage:
        run = crowdview.detect(footage, crowdview.Settings(method), range(frame, frame + 1))
    user.session.runs.add(run)
    user.press("{")
    panel = user.shown(StepsPanel)
    controller, steps = panel.controller, range(panel.controller.trace.step_count)
    report(
        f"{method} step",
        [timed(user, controller, panel.slider.setValue, i) for i in steps],
        "target 30",
    )
    usual = run.settings.constants.threshold
    trials = [run.settings.with_constants(threshold=usual + 0.01 * n) for n in range(1, 11)]
    report(
        f"{method} what-if",
        [timed(user, controller, controller.try_settings, t) for t in trials],
        "target 100",
    )


def main():
    set_up_application(QApplication([]))
    user = User(Waiter())
    session = user.open(SEQUENCE / "video.mp4", SEQUENCE / "gt.txt")
    people = np.bincount(session.truth.source.labels().boxes.frame)
    frame = int(people.argmax())
    print(f"frame {frame}, {people[frame]} people")
    session.view.switch_to("Debug")
    session.playhead.seek(frame)
    for method in ("crowd", "paper"):
        measure(user, method, frame)
    user.window.close()


if __name__ == "__main__":
    main()
