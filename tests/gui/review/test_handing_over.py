import numpy as np
from PySide6.QtWidgets import QFileDialog, QLabel, QLineEdit

from crowdview.analytics.places import Place
from crowdview.footage import open_footage
from crowdview.footage.images import read_image
from crowdview.gui.review.clips import ClipDialog, ClipProgressDialog
from crowdview.gui.review.panels import CountsPanel
from crowdview.pipeline.runs import DetectedRun
from tests.footage.clips import number_of
from tests.gui.debug.support import open_tab


def save_as(user, path):
    dialog = user.shown(QFileDialog)
    dialog.findChild(QLineEdit).setText(str(path))
    dialog.accept()


def test_a_clip_has_exactly_the_chosen_frames_each_with_its_own_box(user, review, tmp_path):
    user.press("V", "D", "I", "V", "D", "O", "E")
    user.push("Boxes around people", user.shown(ClipDialog))
    user.push("Clock", user.shown(ClipDialog))
    user.push("Save the clip…")
    save_as(user, tmp_path / "clip.mp4")
    user.wait((tmp_path / "clip.mp4").exists)
    with open_footage(tmp_path / "clip.mp4") as clip:
        assert clip.frame_count == 10
        for place, frame in enumerate(range(10, 20), 1):
            coloured = np.flatnonzero(np.ptp(clip.read(place)[70], axis=1) > 25)
            assert number_of(clip.read(place)) == frame
            assert abs(coloured[0] - 8 * frame) <= 3


def test_pixelation_waits_for_detection_and_takes_areas_added_by_hand(user, review, tmp_path):
    user.press("P")
    user.drag((120, 50), (150, 80))
    user.press("E")
    user.push("Save this frame…")
    save_as(user, tmp_path / "still.png")
    user.wait((tmp_path / "still.png").exists)
    run, image = user.session.runs.shown, read_image(tmp_path / "still.png")
    assert isinstance(run, DetectedRun)
    assert run.analysed_count == 120
    assert np.ptp(image[56:64, 128:136]) == np.ptp(image[64:72, 8:16]) == 0
    caveat = "People under 20 px tall were not searched for."
    user.wait(lambda: any(caveat in note for note in user.session.notes.all))
    review.places.adopt([Place("line", "door", ((96, 96), (96, 0)))])
    open_tab(user, "Counts")
    user.wait(lambda: caveat in [w.text() for w in user.shown(CountsPanel).findChildren(QLabel)])


def test_no_file_is_written_if_detection_stops_first(user, review, tmp_path):
    user.press("P", "E")
    user.push("Save the clip…")
    save_as(user, tmp_path / "clip.mp4")
    user.shown(ClipProgressDialog)
    user.session.detection.changed.connect(
        lambda: user.session.detection.run and user.session.detection.cancel()
    )
    assert "nothing was saved" in user.dismiss_message()
    assert not (tmp_path / "clip.mp4").exists()


def test_events_are_saved_with_their_marks(user, review, tmp_path):
    user.press("R", "R")
    user.menu("Save the events as CSV…")
    save_as(user, tmp_path / "events.csv")
    user.wait((tmp_path / "events.csv").exists)
    rows = (tmp_path / "events.csv").read_text("utf-8").splitlines()
    assert rows[1] == '"0:00:00","0:00:00",1,20,"Someone in view","0.8 s, 1 person","yes"'
