"""A researcher's whole job, on the first frames of the demo scene."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from crowdview.detectors.heights import Heights
from crowdview.evaluate import evaluate
from crowdview.formats import read_labels
from crowdview.gui.debug.steps_panel import StepsPanel
from crowdview.gui.debug.what_if_panel import WhatIfPanel
from crowdview.gui.debug.why_panel import WhyPanel
from crowdview.gui.scoring.report.window import ReportWindow
from crowdview.gui.shell.detect_dialog import DetectDialog
from crowdview.pipeline.settings import Settings
from tests.gui.debug.support import click_crop, open_page, open_tab, save_as


def finished_run(user, number):
    runs = user.session.runs.all
    user.wait(lambda: len(runs) == number and runs[-1].finished)
    user.settle()
    return runs[-1]


def test_from_two_methods_to_a_changed_constant_and_a_figure(user, short_demo, tmp_path):
    settings = Settings(heights=Heights(80, 130))
    session = user.open(short_demo.video, short_demo.truth, settings=lambda: settings)
    truth = read_labels(short_demo.truth, role="truth").labels
    crowd = finished_run(user, 1)

    user.press("Ctrl+R")
    dialog = user.shown(DetectDialog)
    user.pick(dialog.method, "paper")
    user.push("Detect", dialog)
    paper = finished_run(user, 2)
    aps = {run: evaluate(truth, run.labels()).ap for run in (crowd, paper)}
    assert open_page(user, "Compare").difference.text() == f"AP {aps[paper] - aps[crowd]:+.3f}"

    gallery = open_page(user, "Errors").gallery
    worst = gallery.crop(0)
    assert worst.caption == "6 frames"
    click_crop(user, gallery, 0)
    why = user.shown(WhyPanel)
    user.wait(lambda: why.controller.trace)
    assert (session.playhead.frame, session.view.selection) == (worst.frame, (worst.pick,))
    assert why.title.text() == "Missed: not nominated"
    user.push("Go to its step", why)
    assert user.shown(StepsPanel).title.text() == "Nomination"

    open_tab(user, "What if")
    what_if = user.shown(WhatIfPanel)
    user.type(what_if.numbers["threshold"], "1")
    assert "lost.\nMisses" in what_if.summary.text()
    user.push("Run on all frames")
    strict = finished_run(user, 3)
    aps[strict] = evaluate(truth, strict.labels()).ap
    assert aps[strict] < aps[paper]
    assert open_page(user, "Compare").baselines.currentText() == "paper"

    menu = user.shown(ReportWindow).export.menu()
    menu.popup(user.window.pos())
    for key in (Qt.Key.Key_Down, Qt.Key.Key_Down, Qt.Key.Key_Return):
        QTest.keyClick(menu, key)
    save_as(user, tmp_path / "figure.svg")
    drawn = (tmp_path / "figure.svg").read_text()
    assert all(f">{name}<" in drawn for name in ("crowd", "paper", "paper, threshold 1"))
    assert all(f">AP {ap:.3f}<" in drawn for ap in aps.values())
