"""The window's outputs replace no input and do not join the footage."""

import pytest
from PySide6.QtWidgets import QFileDialog

from crowdview.analytics.places import Place, load_places, save_places
from crowdview.gui.files.exporter import ExportDialog
from crowdview.gui.review.model import ReviewModel
from tests.footage.clips import write_numbered_images
from tests.gui.labels import FOUND, write_mot, write_truth
from tests.pipeline.commands import files_in


@pytest.fixture
def folder(user, tmp_path):
    """It holds all that is open: five frames, their truth, and detections on the first three."""
    folder = tmp_path / "work"
    write_numbered_images(folder / "frames", 5)
    found = write_mot(folder / "det.txt", [(frame, 1, FOUND, 0.9) for frame in (1, 2, 3)])
    user.open(folder / "frames", write_truth(folder / "gt.txt", [1, 2, 3]), [found])
    return folder


def choose_and_replace(user, path):
    user.shown(QFileDialog).setOption(QFileDialog.Option.DontConfirmOverwrite)
    user.choose(path)


def test_a_picture_does_not_become_a_frame(user, folder):
    before = files_in(folder)
    user.menu("Save this frame as a picture…")
    user.choose(folder / "frames/0.png")
    assert "would become part of the footage" in user.dismiss_message()
    assert files_in(folder) == before


def test_an_export_replaces_neither_labels_that_were_read_nor_a_frame(user, folder):
    before = files_in(folder)
    user.press("Ctrl+E")
    dialog = user.shown(ExportDialog)
    for target in (folder / "gt.txt", min((folder / "frames").iterdir())):
        user.type(dialog.path, str(target))
        user.push("Export", dialog)
        user.push("Replace")
        assert "Choose another name" in user.dismiss_message()
    user.push("Cancel", dialog)
    assert files_in(folder) == before


def test_only_zones_are_saved_into_the_zones_file(user, folder):
    zones, door = folder / "zones.json", Place("line", "door", ((9, 0), (9, 90)))
    save_places([door], zones)
    user.press("Ctrl+1")
    user.menu("Load lines and zones…")
    user.choose(zones)
    user.menu("Save a summary page…")
    choose_and_replace(user, zones)
    assert "one of the inputs" in user.dismiss_message()
    zones.write_text("")
    user.menu("Save lines and zones…")
    choose_and_replace(user, zones)
    assert load_places(zones) == [door]


def test_review_counts_only_the_frames_that_a_file_covers(user, folder):
    user.press("Ctrl+1")
    tally = user.session.findChild(ReviewModel).tally
    user.wait(lambda: tally.counts)
    assert tally.counts.analysed.tolist() == [True, True, True, False, False]


def test_save_as_spares_a_project_that_was_read_as_labels(user, numbered_clip, tmp_path):
    source, own = tmp_path / "source.crowdview", tmp_path / "own.crowdview"
    user.open(numbered_clip, write_truth(tmp_path / "gt.txt"))
    user.press("Ctrl+S")
    user.choose(source)
    user.close_footage()
    before = source.read_bytes()

    session = user.open(numbered_clip, source)
    user.press("Ctrl+S")
    choose_and_replace(user, source)
    assert "one of the inputs" in user.dismiss_message()
    assert source.read_bytes() == before
    for _ in range(2):
        user.press("Ctrl+Shift+S")
        choose_and_replace(user, own)
        assert session.notes.all[-1].startswith(f"Saved in {own}")
