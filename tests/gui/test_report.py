import csv
import json

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QInputDialog

from crowdview.detectors.heights import Heights
from crowdview.evaluate.protocols import choose_protocol
from crowdview.evaluate.report import ReportSpec
from crowdview.gui.scoring.curve_panel import CurvePanel
from crowdview.gui.scoring.report.window import ReportWindow
from crowdview.pipeline.settings import Settings
from crowdview.project import commands
from tests.gui.debug.support import click_crop, open_page
from tests.gui.labels import FOUND, FRAMES, MISSED, STRAY, WEAK, write_mot, write_truth
from tests.gui.user import LEFT


@pytest.fixture
def two_runs(user, numbered_clip, tmp_path):
    """The run shown tracks both people until frame 60. The other finds one throughout."""
    old = [(n, -1, box, score) for n in FRAMES for box, score in ((FOUND, 0.9), (STRAY, 0.7))]
    found = ((1, FOUND, 0.9), (2, MISSED, 0.6), (3, WEAK, 0.2))
    new = [(n, *each) for n in range(1, 61) for each in found]
    runs = [write_mot(tmp_path / "<b>old.txt", old), write_mot(tmp_path / "new.txt", new)]
    session = user.open(numbered_clip, write_truth(tmp_path / "gt.txt"), runs)
    session.runs.set_cutoff(0.5)
    user.settle()
    return session


def side_plot(user):
    curves = user.shown(CurvePanel).curves
    user.wait(lambda: curves.plot and curves.plot.lines and curves.plot.isVisible())
    return curves.plot


def cells(table):
    items = map(table.topLevelItem, range(table.topLevelItemCount()))
    return [[item.text(n) for n in range(item.columnCount())] for item in items]


def selected(session):
    scene = session.scene()
    ((pick, row),) = scene.selected()
    return scene.frame, scene.outcome(pick, row), tuple(scene.table(pick).box[row])


def export(user, text, path):
    window = user.shown(ReportWindow)
    next(action for action in window.export.menu().actions() if action.text() == text).trigger()
    user.choose(path)
    assert window.notes.all[-1] == f"Saved {path}."
    return path


def test_dragging_along_the_curve_sets_the_cut_off_and_one_click_finds_the_best(user, two_runs):
    plot = side_plot(user)
    user.wait(lambda: len(plot.lines) == 2)

    def at(recall, precision):
        in_scene = plot.view.getViewBox().mapViewToScene(QPointF(recall, precision))
        return plot.view.mapFromScene(in_scene).toTuple()

    user.drag(at(0.4, 0.9), at(0.1, 1), plot.view.viewport())
    assert (two_runs.runs.cutoff, two_runs.scene().shown.sum()) == (0.9, 1)
    user.drag(at(0.1, 1), at(0.5, 0.6), plot.view.viewport())
    assert (two_runs.runs.cutoff, two_runs.scene().shown.sum()) == (0.2, 3)
    user.push("Best F1")
    assert two_runs.runs.cutoff == 0.6


def test_every_run_is_on_the_plot_and_follows_the_protocol(user, two_runs):
    plot, panel = side_plot(user), user.shown(CurvePanel)
    user.wait(lambda: len(plot.lines) == 2)
    assert "<b>old.txt, AP 0.500" in plot.legend.toPlainText()
    page = open_page(user, "Curves")
    old, new = cells(page.table)
    assert old[5:11] == ["-"] * 6
    assert new[4:11] == ["0.500", "0.500", "0.667", "0", "0.500", "0.500", "0.500"]
    user.pick(page.kind, "Miss rate")
    user.wait(lambda: panel.ap.text() == "MR 0.500")
    user.wait(lambda: plot.view.getAxis("bottom").labelText == "False positives per image")
    user.pick(panel.rules.protocol, "caltech")
    user.wait(lambda: "leaves out 240 of the 240" in page.notices.text())
    assert user.shown(ReportWindow).scope.text() == "caltech protocol, IoU 0.5, frames 1 to 120"


def test_a_benchmark_s_own_figures_and_subsets_are_in_the_window(user, two_runs):
    panel, page = user.shown(CurvePanel), open_page(user, "Curves")
    assert page.table.isColumnHidden(11)
    user.pick(panel.rules.protocol, "crowdhuman")
    user.wait(lambda: [row[11] for row in cells(page.table)] == ["0.500", "0.500"])
    assert not page.table.isColumnHidden(11)
    assert "no size is known" not in page.notices.text()
    user.pick(panel.rules.protocol, "citypersons-all")
    user.wait(lambda: panel.scope.text().startswith("citypersons-all protocol"))


def test_the_lane_counts_errors_and_the_keys_visit_each(user, two_runs):
    (lane,) = user.session_view.scoring.lanes
    user.wait(lambda: [lane.describe(60), lane.describe(61)] == ["", "0 false alarms, 2 missed"])
    visited = []
    for key in ("J", "J", "J", "Shift+J", "Shift+J", "Shift+J"):
        user.press(key)
        visited.append(selected(two_runs))
    first, second, third = (61, "missed", FOUND), (61, "missed", MISSED), (62, "missed", FOUND)
    assert visited == [first, second, third, second, first, first]
    assert two_runs.notes.all[-1] == "There is no earlier error."
    user.type(user.session_view.top_bar.runs.number, "0.1")
    user.wait(lambda: lane.describe(60) == "1 false alarm, 0 missed")


def test_the_gallery_says_what_errors_cost_and_a_click_opens_one(user, scored):
    page = open_page(user, "Errors")
    assert [card.text() for card in page.kinds.buttons[:2]] == [
        "120 missed\ncosts 0.500 AP",
        "120 background\ncosts 0.000 AP",
    ]
    gallery = page.gallery
    assert (gallery.model().rowCount(), gallery.crop(0).caption) == (1, "120 frames")
    user.pick(page.order, "Every frame")
    user.wait(lambda: gallery.picture(gallery.crop(4)) is not None)
    click_crop(user, gallery, 4)
    assert selected(scored) == (5, "missed", MISSED)
    user.push("Imported")
    QTest.mouseClick(page.kinds.buttons[1], LEFT)
    click_crop(user, gallery, 2)
    assert selected(scored) == (3, "false alarm", STRAY)
    scored.runs.set_cutoff(0.1)
    user.wait(lambda: gallery.model().rowCount() == 240)


def test_a_detected_run_has_types_and_its_errors_open_the_stepper(user, short_demo):
    settings = Settings("full-body", heights=Heights(150, 160))
    session = user.open(short_demo.video, short_demo.truth, settings=lambda: settings)
    user.wait(lambda: session.runs.shown and session.runs.shown.finished)
    wanted = []
    session.view.panel_wanted.connect(wanted.append)
    session.view.switch_to("Debug")
    names = [row[0] for row in cells(open_page(user, "Breakdown").table)]
    assert names[-2:] == ["By detector", "full-body"]
    click_crop(user, open_page(user, "Errors").gallery, 0)
    assert "Why" in wanted


def test_breakdowns_say_that_visibility_is_estimated(user, scored):
    page = open_page(user, "Breakdown")
    rows = cells(page.table)
    assert rows[0] == ["By visibility (estimated)"]
    assert ["40 to 80 px", "240", "120", "120", "0.500", "0.500", "0.500"] in rows
    assert "estimated from nearer boxes" in page.notices.text()


def test_comparing_shows_who_is_gained_and_lost(user, two_runs):
    page = open_page(user, "Compare")
    assert page.difference.text() == "AP +0.000"
    assert "could be chance" in page.verdict.text()
    assert page.scope.text().startswith("paper protocol, IoU 0.5, frames 1 to 120.")
    assert page.scope.text().endswith("have 0 and 120 false alarms.")
    assert [card.text()[:7] for card in page.cards.buttons] == ["60 gain", "60 lost"]
    QTest.mouseClick(page.cards.buttons[1], LEFT)
    click_crop(user, page.gallery, 0)
    assert selected(two_runs) == (91, "missed", FOUND)
    two_runs.runs.remove(two_runs.runs.all[0])
    user.wait(lambda: page.hint.isVisible() and "add a second run" in page.hint.text())


def test_labels_of_other_footage_are_named_in_the_report(user, numbered_clip, tmp_path):
    elsewhere = write_mot(tmp_path / "det.txt", [(n, -1, STRAY, 1) for n in FRAMES])
    user.open(numbered_clip, write_truth(tmp_path / "gt.txt"), [elsewhere])
    assert "Hardly any detection meets a person" in open_page(user, "Curves").notices.text()


def test_exports_hold_the_figures_of_the_command_line(user, two_runs, tmp_path):
    open_page(user, "Curves")
    written = json.loads(export(user, "Tables as JSON…", tmp_path / "out.json").read_text())
    by = ("visibility", "height", "crowding")
    spec = ReportSpec(choose_protocol("paper"), cutoff=0.5, by=by, errors=True, curve=True)
    fresh, _ = spec.build(two_runs.truth.source.labels(), two_runs.runs.shown.labels())
    assert set(fresh.pop("notices")) <= set(written["notices"])
    assert written == written | fresh
    assert written["comparison"]["baseline"] == "<b>old.txt"
    with export(user, "Tables as CSV…", tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        scopes = {(row["protocol"], row["iou"], row["frames"]) for row in csv.DictReader(file)}
    assert scopes == {("paper", "0.5", "frames 1 to 120")}
    drawn = export(user, "Plot as SVG…", tmp_path / "out.svg").read_text()
    assert all(text in drawn for text in ("old.txt", "new.txt", "paper protocol, IoU 0.5"))
    assert QImage(str(export(user, "Plot as PNG…", tmp_path / "out.png"))).width() == 3000
    assert export(user, "Plot as PDF…", tmp_path / "out.pdf").read_bytes().startswith(b"%PDF")


def test_a_renamed_run_keeps_its_name_in_the_legend_and_the_project(user, two_runs, tmp_path):
    plot = side_plot(user)
    user.menu("Rename this run…")
    field = user.shown(QInputDialog).focusWidget()
    QTest.keyClicks(field, " <i>Ours ")
    QTest.keyClick(field, Qt.Key.Key_Return)
    user.wait(lambda: "<i>Ours, AP" in plot.legend.toPlainText())
    assert user.session_view.top_bar.runs.choice.currentText() == "<i>Ours"
    user.press("Ctrl+S")
    user.choose(tmp_path / "kept.crowdview")
    user.window.close_session()
    runs = user.open(tmp_path / "kept.crowdview").runs
    user.wait(lambda: [run.name for run in runs.all] == ["<b>old.txt", "<i>Ours"])
    user.settle()
    assert len(side_plot(user).lines) == 2  # Truth that is only reopened has no "original" curve.


def test_an_unfinished_run_is_marked_wherever_it_is_scored(user, two_runs, tmp_path):
    plot, panel = side_plot(user), user.shown(CurvePanel)
    assert not panel.unfinished.isVisible()
    two_runs.runs.shown.finished = False
    two_runs.score.changed.emit()
    user.wait(lambda: "new.txt (unfinished)" in plot.legend.toPlainText())
    user.wait(panel.unfinished.isVisible)
    assert "A run is unfinished" in open_page(user, "Compare").verdict.text()
    assert "(unfinished)" in export(user, "Plot as SVG…", tmp_path / "out.svg").read_text()


def test_the_original_truth_s_curve_stays_beside_the_corrected_one(user, scored):
    plot, panel, project = side_plot(user), user.shown(CurvePanel), scored.project
    assert len(plot.lines) == 1
    project.apply(commands.adopt(project.truth, np.array(FRAMES), np.tile(STRAY, (120, 1))))
    user.wait(lambda: "original truth, AP 0.500" in plot.legend.toPlainText())
    user.wait(lambda: panel.ap.text() == "AP 0.667")
    assert len(plot.lines) == 2
    assert "120 adopted boxes" in panel.scope.text()
    project.undo()
    user.wait(lambda: panel.ap.text() == "AP 0.500")
