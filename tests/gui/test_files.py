import json
import shutil

import pytest
from PySide6.QtWidgets import QMessageBox

from crowdview.footage.images import read_image
from crowdview.formats import read_labels
from crowdview.gui.canvas.toasts import Toast
from crowdview.gui.files.exporter import ExportDialog
from crowdview.gui.files.importer import ImportDialog
from tests.footage.clips import number_of, write_numbered_clip, write_numbered_images
from tests.gui.labels import FOUND, write_detections, write_mot, write_truth


@pytest.fixture(autouse=True)
def _no_detection(monkeypatch):
    monkeypatch.setattr(
        "crowdview.gui.session.detection.DetectionController.start", lambda *_: None
    )


def test_a_motchallenge_folder_brings_its_truth(user, tmp_path):
    write_numbered_images(tmp_path / "walk/img1", 3)
    write_truth(tmp_path / "walk/gt/gt.txt", [1, 2, 3])
    user.push("Open a folder…")
    user.choose(tmp_path / "walk")
    assert len(user.session.scene().truth) == 2
    assert "Read 6 boxes as MOT" in user.shown(Toast).text.text()


def test_footage_and_labels_can_be_dropped_together(user, numbered_clip, tmp_path):
    user.drop(write_detections(tmp_path / "a.txt"), numbered_clip, write_truth(tmp_path / "b.txt"))
    for role in ("Detections", "Truth"):
        assert user.shown(ImportDialog).role.currentText() == role
        user.push("Import", user.shown(ImportDialog))
    assert user.session.score.evaluation(user.session.runs.shown).ap == 0.5


def test_labels_dropped_on_the_empty_window_ask_for_footage(user, tmp_path):
    user.drop(write_truth(tmp_path / "gt.txt"))
    assert user.dismiss_message() == "gt.txt holds labels. Open their footage first."


def test_doubtful_frames_are_previewed_with_an_offset(user, numbered_clip, tmp_path):
    rows = [(frame + 500, 1, (frame, 50, 20, 40), 1) for frame in range(1, 121)]
    session = user.open(numbered_clip, write_mot(tmp_path / "gt.txt", rows))
    dialog = user.shown(ImportDialog)
    assert (dialog.offset.value(), dialog.preview.scene.detections.box[0, 0]) == (-500, 1)
    assert session.truth.source is None
    user.type(dialog.offset, "-9000")
    assert "before frame 1" in dialog.notes.text()
    assert not dialog.approve.isEnabled()
    user.type(dialog.offset, "-503")
    assert dialog.preview.scene.detections.box[0, 0] == 4
    user.push("Import", user.shown(ImportDialog))
    assert session.scene().truth.box[0, 0] == 4


def test_the_user_picks_the_class_that_means_a_person(user, tmp_path):
    folder = write_numbered_images(tmp_path / "images", 1)
    coco = {
        "images": [{"id": 1, "file_name": "000001.png", "width": 192, "height": 96}],
        "categories": [{"id": 1, "name": "<b>car"}, {"id": 2, "name": "行人"}],
        "annotations": [
            {"id": n, "image_id": 1, "category_id": n, "bbox": [10 * n, 5, 8, 20]} for n in (1, 2)
        ],
    }
    (tmp_path / "coco.json").write_text(json.dumps(coco))
    session = user.open(folder, tmp_path / "coco.json")
    dialog = user.shown(ImportDialog)
    assert not dialog.approve.isEnabled()
    user.pick(dialog.person, "行人")
    user.push("Import", user.shown(ImportDialog))
    assert session.scene().truth.box[:, 0].tolist() == [20]
    assert len(session.truth.source.labels().boxes) == 2


def test_a_bad_or_cancelled_import_changes_nothing(user, scored, tmp_path):
    source, bad = scored.truth.source, write_truth(tmp_path / "bad.txt")
    bad.write_text(bad.read_text() + "121,1,oops,5,5,5,1,-1,-1,-1\n")
    user.press("Ctrl+I")
    user.choose(bad)
    assert "line 241" in user.dismiss_message()
    user.drop(write_mot(tmp_path / "other.txt", [(1, 1, FOUND, 1)]))
    dialog = user.shown(ImportDialog)
    assert dialog.approve.text() == "Replace truth"
    user.push("Cancel", dialog)
    assert scored.truth.source is source


def test_unreadable_footage_leaves_the_open_one(user, scored, tmp_path):
    (tmp_path / "<i>broken.mp4").write_bytes(b"not a video" * 99)
    user.drop(tmp_path / "<i>broken.mp4")
    assert "<i>broken.mp4" in user.dismiss_message()
    assert user.session is scored


def test_cut_off_footage_says_so(user, tmp_path):
    path = write_numbered_clip(tmp_path / "clip.mkv", 60)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    user.open(path)
    assert "clip.mkv" in user.shown(Toast).text.text()


def test_export_states_losses_first_and_asks_before_replacing(user, scored, tmp_path):
    target = tmp_path / "out.txt"
    target.write_text("precious")
    user.press("Ctrl+E")
    dialog = user.shown(ExportDialog)
    user.pick(dialog.format, "YOLO")
    assert "YOLO cannot hold tracks" in dialog.losses.text()
    user.pick(dialog.format, "MOT")
    user.pick(dialog.what, "Run: det.txt")
    user.push(dialog.weak.text())
    user.type(dialog.path, str(target))
    user.push("Export")
    user.push("Cancel", user.shown(QMessageBox))
    assert target.read_text() == "precious"
    user.push("Export")
    user.push("Replace")
    assert set(read_labels(target, role="detections").labels.boxes.score) == {0.9, 0.7}


def test_the_frame_is_saved_as_a_picture(user, scored, tmp_path):
    user.press("V")
    user.menu("Save this frame as a picture…")
    user.choose(tmp_path / "still")
    image = read_image(tmp_path / "still.png")
    assert (number_of(image), image.shape) == (11, (96, 192, 3))
    assert image[70, 10, 0] > image[70, 10, 1] + 50


def test_recent_footage_is_offered_again(user, numbered_clip, tmp_path):
    path = tmp_path / "监控 & café.mp4"
    shutil.copy(numbered_clip, path)
    user.open(path)
    user.press("Ctrl+W")
    assert user.session_view is None
    user.menu(str(path).replace("&", "&&"))
    assert user.window.windowTitle() == f"{path.name} - crowdview"


def test_large_files_come_in_and_go_out_whole(user, numbered_clip, tmp_path):
    rows = [f"{1 + n % 3},{n + 1},{n % 50 + 1},9,10.25,20.5,1,-1,-1,-1" for n in range(32_000)]
    (tmp_path / "gt.txt").write_text("\n".join(rows))
    user.open(numbered_clip, tmp_path / "gt.txt")
    user.press("Ctrl+E")
    dialog = user.shown(ExportDialog)
    user.type(dialog.path, str(tmp_path / "out.txt"))
    user.push("Export", dialog)
    assert len(read_labels(tmp_path / "out.txt").labels.boxes) == len(rows)

    (tmp_path / "bad.txt").write_text("\n".join([*rows, "3,1,2,oops,4,5,1,-1,-1,-1"]))
    user.drop(tmp_path / "bad.txt")
    assert "line 32001" in user.dismiss_message()
