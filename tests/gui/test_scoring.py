from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest

from crowdview.core.labels import LabelLookup
from crowdview.evaluate import evaluate
from crowdview.gui.debug.frame_panel import FramePanel
from crowdview.gui.scoring.curve_panel import CurvePanel
from tests.gui import labels
from tests.gui.labels import centre, write_mot, write_truth
from tests.gui.user import LEFT


def counts(user):
    legend = user.session_view.legend
    return legend.hits.count, legend.false_alarms.count, legend.misses.count


def test_legend_curve_and_timeline_follow_the_cut_off(user, scored):
    panel = user.shown(CurvePanel)
    user.wait(lambda: panel.ap.text() == "AP 0.500" and panel.curves.plot)
    assert panel.scope.text() == "paper protocol, IoU 0.5, frames 1 to 120"
    assert counts(user) == (1, 1, 1)
    assert np.ravel(panel.curves.plot.point.getData()).tolist() == [0.5, 0.5]

    slider = user.session_view.top_bar.runs.slider
    user.drag((slider.width() // 2, slider.height() // 2), (0, slider.height() // 2), slider)
    assert counts(user) == (1, 2, 1)
    assert np.ravel(panel.curves.plot.point.getData()) == pytest.approx([0.5, 1 / 3])
    assert user.session_view.people.describe(7) == "3 found, 2 labelled"

    user.type(user.session_view.top_bar.runs.number, "0.95")
    assert counts(user) == (0, 0, 2)
    assert panel.ap.text() == "AP 0.500"


def test_another_protocol_gives_the_figure_of_the_command_line(user, scored):
    panel = user.shown(CurvePanel)
    user.wait(panel.rules.protocol.isVisible)
    user.pick(panel.rules.protocol, "coco")
    fresh = evaluate(scored.truth.source.labels(), scored.runs.shown.labels(), protocol="coco")
    user.wait(lambda: panel.scope.text() == fresh.description)
    assert panel.ap.text() == f"AP {fresh.ap:.3f}" != "AP 0.500"


def test_an_edit_shows_at_once_and_the_score_follows(user, scored):
    old = scored.truth.source.labels()
    box = old.boxes.box.copy()
    box[old.boxes.rows_on(1)][1] = labels.STRAY
    new = replace(old, boxes=replace(old.boxes, box=box), covered=np.arange(1, 120))
    scored.truth.edit(LabelLookup(new), np.array([1, 120]))
    assert counts(user) == (2, 0, 0)
    user.settle()
    live, fresh = (
        scored.score.evaluation(scored.runs.shown),
        evaluate(new, scored.runs.shown.labels()),
    )
    assert (live.ap, live.description) == (fresh.ap, fresh.description)


def test_clicks_go_through_a_pile_and_the_panel_follows(user, scored):
    panel, titles = user.shown(FramePanel), []
    for _ in range(3):
        user.click(*centre(labels.FOUND))
        titles.append(panel.details.title.text())
    assert titles == ["Imported · hit", "Person 1 · found", "Imported · hit"]
    user.click(*centre(labels.WEAK))
    assert not scored.view.selection
    assert not panel.details.isVisible()


def test_the_table_and_the_keys_select_too(user, scored):
    panel = user.shown(FramePanel)
    table = panel.table
    user.wait(lambda: table.topLevelItemCount() == 3)
    missed = table.visualItemRect(table.topLevelItem(2))
    QTest.mouseClick(table.viewport(), LEFT, pos=missed.center())
    assert panel.details.title.text() == "Person 2 · missed"
    user.press("Tab", "Tab")
    assert [item.text(2) for item in table.selectedItems()] == ["false alarm"]
    user.press("Z")
    middle = user.session_view.canvas.rect().center()
    assert (user.on_canvas(*centre(labels.STRAY)) - middle).manhattanLength() <= 3
    user.press("Esc")
    assert not table.selectedItems()


def test_the_legend_hides_boxes_but_not_from_the_score(user, scored):
    def coloured():
        return np.ptp(user.pixels(), axis=2).max() > 60

    assert coloured()
    user.push("Imported")
    assert not coloured()
    assert counts(user) == (1, 1, 1)
    before = user.pixels()
    user.push("Truth")
    assert not np.array_equal(user.pixels(), before)
    assert not scored.scene().picks()


def test_each_run_keeps_its_own_cut_off_and_score(user, numbered_clip, tmp_path):
    margins = write_mot(
        tmp_path / "b/det.txt", [(1, -1, labels.FOUND, 7), (1, -1, labels.WEAK, -2)]
    )
    runs = [labels.write_detections(tmp_path / "det.txt"), margins]
    session = user.open(numbered_clip, write_truth(tmp_path / "gt.txt"), runs)
    assert [run.name for run in session.runs.all] == ["det.txt", "det.txt 2"]
    assert (session.runs.cutoff, counts(user)) == (0, (1, 0, 1))
    user.press("Ctrl+Tab")
    assert (session.runs.cutoff, counts(user)) == (0.5, (1, 1, 1))
    user.menu("Remove this run")
    user.push("Remove")
    assert user.session_view.top_bar.runs.choice.currentText() == "det.txt 2"
    assert session.score.evaluation(session.runs.shown).ap == pytest.approx(1 / 240)


def test_labels_of_other_footage_get_a_warning(user, numbered_clip, tmp_path):
    elsewhere = write_mot(tmp_path / "det.txt", [(n, -1, labels.STRAY, 1) for n in labels.FRAMES])
    session = user.open(numbered_clip, write_truth(tmp_path / "gt.txt"), [elsewhere])
    assert "Hardly any detection meets a person" in session.notes.all[-1]


def test_hovering_labels_one_box(user, scored):
    QTest.mouseMove(user.session_view.canvas, QPoint(1, 1))
    before = user.pixels()
    QTest.mouseMove(user.session_view.canvas, user.on_canvas(*centre(labels.STRAY)))
    user.wait(lambda: scored.view.hover)
    assert (
        scored.scene().outcome(scored.view.hover, scored.scene().row(scored.view.hover))
        == "false alarm"
    )
    assert not np.array_equal(user.pixels(), before)


def test_a_trackers_own_file_is_scored_whole(user, numbered_clip, tmp_path):
    people = ((1, labels.FOUND, 0.9), (2, labels.MISSED, 0.2))
    rows = [(frame, *person) for frame in labels.FRAMES for person in people]
    user.open(
        numbered_clip, write_truth(tmp_path / "gt.txt"), [write_mot(tmp_path / "t.txt", rows)]
    )
    user.wait(lambda: counts(user)[0] is not None)
    assert counts(user) == (2, 0, 0)
