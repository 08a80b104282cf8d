import errno
from dataclasses import replace
from pathlib import Path

import pytest

from crowdview.core.errors import CrowdviewError
from crowdview.core.labels import FrameInfo
from crowdview.formats import FORMATS, export_losses, read_labels, write_labels
from tests.formats.support import labels_of, mixed_labels, save


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("format", FORMATS)
def test_nothing_is_replaced_unasked(tmp_path, format):
    write_labels(labels_of([1]), tmp_path / "out", format)
    before = contents(tmp_path)
    with pytest.raises(CrowdviewError, match="--force"):
        write_labels(labels_of([2]), tmp_path / "out", format)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("format", ["voc", "yolo", "labelme"])
def test_replacing_a_folder_clears_our_last_export_and_nothing_else(tmp_path, format):
    write_labels(labels_of([1, 5]), tmp_path, format)
    own = {"notes.txt": "Mine", "settings.json": "{}", "page.xml": "<a/>", "sub/000005.txt": "x"}
    for name, text in own.items():
        save(tmp_path / name, text)
    write_labels(labels_of([2]), tmp_path, format, replace=True)
    assert read_labels(tmp_path).labels.boxes.frame.tolist() == [2]
    assert {name: (tmp_path / name).read_text() for name in own} == own


def test_a_failure_half_way_leaves_the_old_folder(tmp_path, monkeypatch):
    write_labels(labels_of([1, 3]), tmp_path / "out", "voc")
    before, rename = contents(tmp_path), Path.rename

    def fail_on_one(source, target):
        if source.parts[-2:] == ("new", "000002.xml"):
            raise OSError(errno.ENOSPC, "No space left on device")
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", fail_on_one)
    with pytest.raises(CrowdviewError, match="No space"):
        write_labels(labels_of([2]), tmp_path / "out", "voc", replace=True)
    assert contents(tmp_path) == before


def test_yolo_without_sizes_writes_nothing(tmp_path):
    with pytest.raises(CrowdviewError, match="--footage"):
        write_labels(labels_of([1], size=None), tmp_path / "out", "yolo")
    assert not contents(tmp_path)


@pytest.mark.parametrize("name", ["../../up.jpg", "..\\up.jpg", "..", "C:up", "x" * 999, "a/"])
def test_a_name_in_the_labels_never_decides_where_we_write(tmp_path, name):
    labels = replace(labels_of([1]), frames={1: FrameInfo(name)})
    out = tmp_path / "a/b/out"
    out.parent.mkdir(parents=True)
    write_labels(labels, out, "voc")
    assert {path.parent for path in tmp_path.rglob("*") if path.is_file()} == {out}
    assert len(read_labels(out).labels.boxes) == 1


def test_the_frame_list_cannot_have_other_files_removed(tmp_path):
    outside, photo = save(tmp_path / "keep.txt", "x"), save(tmp_path / "out/photo.jpg", "x")
    listed = {"../keep.txt": {"frame": 1}, "photo.jpg": {"frame": 2}}
    save(tmp_path / "out/crowdview.frames", listed)
    write_labels(labels_of([1]), tmp_path / "out", "voc", replace=True)
    assert outside.exists()
    assert photo.exists()


def test_losses_name_only_what_the_labels_have():
    assert export_losses(labels_of([1], track=1), "mot") == []
    assert export_losses(mixed_labels(), "cvat") == []
    said = " ".join(export_losses(mixed_labels(), "yolo"))
    assert all(words in said for words in ("tracks", "occluded", "Ignored people"))
    assert "visibility" not in said
