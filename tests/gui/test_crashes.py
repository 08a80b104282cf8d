import subprocess
import sys
import threading

from PySide6.QtWidgets import QMessageBox

from crowdview.gui.shell.crashes import log_path, report_exceptions
from crowdview.gui.tasks import Task
from crowdview.project import commands, unnamed_projects


def test_errors_on_other_threads_are_shown_and_logged_and_the_work_is_safe(user, scored):
    def fail(words):
        raise RuntimeError(words)

    project = scored.project
    starts = {
        "in a thread": lambda words: threading.Thread(target=fail, args=[words]).start(),
        "in a task": lambda words: Task(user.window).submit(lambda: fail(words)),
    }
    with report_exceptions(user.window):
        for words, start in starts.items():
            project.apply(commands.add(project.truth, 1, [1, 2, 10, 30]))
            start(words)
            assert words in user.shown(QMessageBox).detailedText()
            user.dismiss_message()
            assert words in log_path().read_text()
    user.press("Ctrl+W")
    assert unnamed_projects()[0].edits == 2


def test_an_error_is_shown_again_after_a_quiet_while(user, scored, monkeypatch):
    monkeypatch.setattr("crowdview.gui.shell.crashes._QUIET_SECONDS", 0)
    monkeypatch.setattr(scored.playhead, "play", lambda: 1 / 0)
    with report_exceptions(user.window):
        for _ in range(2):
            user.press("Space")
            assert "bug" in user.dismiss_message()


def test_a_failure_of_the_detector_is_logged(user, scored):
    scored.detection.failed.emit("The detector stopped unexpectedly.")
    assert user.dismiss_message() in log_path().read_text()


def test_a_crash_in_compiled_code_is_logged():
    code = "import os, crowdview.gui.shell.crashes as c\nwith c.log_hard_crashes(): os.abort()"
    assert subprocess.run([sys.executable, "-c", code]).returncode
    assert "Fatal Python error" in log_path().read_text()


def test_about_says_where_the_log_is(user):
    user.menu("About crowdview")
    assert str(log_path()) in user.dismiss_message()
