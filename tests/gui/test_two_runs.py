import csv

import numpy as np
from PySide6.QtCore import QPoint
from PySide6.QtGui import QColor, QImage
from PySide6.QtTest import QTest

from crowdview.draw.two_runs import RUN_COLOURS
from tests.gui.debug.support import open_page
from tests.gui.labels import FOUND, FRAMES, MISSED, STRAY, centre, write_mot, write_truth
from tests.gui.test_report import export
from tests.gui.user import LEFT

ASIDE = (MISSED[0] + 10, *MISSED[1:])
"""Too far from the person to hit them."""


def open_runs(user, clip, folder):
    """Only the run shown finds the second person, until frame 60. The other has false alarms."""
    old = [(n, -1, *each) for n in FRAMES for each in ((FOUND, 0.9), (ASIDE, 0.8), (STRAY, 0.6))]
    new = [(n, -1, box, 0.9) for n in FRAMES for box in (FOUND, MISSED)[: 1 + (n <= 60)]]
    runs = [write_mot(folder / "old.txt", old), write_mot(folder / "new.txt", new)]
    return user.open(clip, write_truth(folder / "gt.txt"), runs)


def colours_in(picture):
    """Whether it has the colour of the run, and that of the baseline."""
    pixels = np.frombuffer(picture.constBits(), np.uint32)
    return [bool((pixels == QColor(colour).rgb()).any()) for colour in RUN_COLOURS]


def boxes_in(user, canvas):
    top = user.on_canvas(0, FOUND[1] - 2).y()
    return colours_in(canvas.grab().toImage().copy(0, top, canvas.width(), canvas.height() - top))


def test_two_runs_share_the_playhead_and_zoom_or_show_their_difference(
    user, numbered_clip, tmp_path
):
    session, view = open_runs(user, numbered_clip, tmp_path), user.session_view
    bar, pane = view.two_runs, view.two_runs.pane

    def counts():
        groups = ("only 0", "false 1", "both", "both missed")
        return [int(view.legend.groups[group].count) for group in groups]

    user.press("F6")
    assert [boxes_in(user, each) for each in (view.canvas, pane)] == [[True, False], [False, True]]
    assert counts() == [1, 2, 1, 0]
    QTest.mouseClick(pane, LEFT, pos=user.on_canvas(*centre(MISSED)))
    assert [pick.kind for pick in session.view.selection] == ["truth"]
    user.wheel(pane, QPoint(9, 9), 1)
    assert session.camera.zoom > 1
    user.press("End")
    assert bar.pair().title(1) == "old.txt: 1 hit, 2 false, 1 missed"
    user.type(bar.cutoff, "0.7")
    assert counts() == [0, 1, 1, 1]
    user.push("Export…")
    user.choose(tmp_path / "both.png")
    assert QImage(str(tmp_path / "both.png")).size().toTuple() == (2 * 192, 96)

    user.push("Difference")
    user.press("Home", "Esc")
    assert (pane.isVisible(), boxes_in(user, view.canvas)) == (False, [True, True])
    session.runs.remove(session.runs.baseline)
    assert (bar.isVisible(), boxes_in(user, view.canvas)) == (False, [False, False])


def test_compare_has_both_boxes_in_its_crops_and_its_exports(user, numbered_clip, tmp_path):
    open_runs(user, numbered_clip, tmp_path)
    gallery = open_page(user, "Compare").gallery
    user.wait(lambda: gallery.picture(gallery.crop(0)) is not None)
    assert colours_in(gallery.viewport().grab().toImage()) == [True, True]
    with export(user, "Gained and lost as CSV…", tmp_path / "a.csv").open(
        encoding="utf-8-sig"
    ) as f:
        rows = list(csv.DictReader(f))
    wanted = {"change": "gained", "frame": "1", "x": "60.0", "baseline_x": "70.0"}
    assert (len(rows), rows[0] | wanted) == (60, rows[0])
    assert export(user, "Comparison as PDF…", tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")
