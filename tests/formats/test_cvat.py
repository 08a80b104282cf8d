from xml.etree import ElementTree

import pytest

from crowdview.core.errors import CrowdviewError
from crowdview.formats import write_labels
from tests.formats.support import class_names, labels_of, numbered_footage, read, round_trip


def mark(frame, left=0, outside=0, extra=""):
    return (
        f'<box frame="{frame}" outside="{outside}" keyframe="1" {extra} '
        f'xtl="{left}" ytl="0" xbr="{left + 10}" ybr="20"/>'
    )


def video(marks, meta="", label="person", rest=""):
    track = f'<track id="4" label="{label}">{marks}</track>'
    return f"<annotations><meta><job>{meta}</job></meta>{track}{rest}</annotations>"


def key_marks(path):
    boxes = ElementTree.parse(path).iterfind("track/box[@keyframe='1']")
    return [(int(box.get("frame")), int(box.get("outside"))) for box in boxes]


def test_start_and_step_are_in_source_frames(tmp_path):
    meta = "<start_frame>10</start_frame><stop_frame>19</stop_frame>"
    meta += "<frame_filter>step=3</frame_filter>"
    points = '<track id="5" label="II"><points frame="10" points="1,2"/></track>'
    text = video(mark(10) + mark(13, outside=1), meta, "II", points)
    imported = read(tmp_path / "a.xml", text, person="ii")
    assert any("points (1)" in note for note in imported.notes)
    for labels in (imported.labels, round_trip(imported.labels, tmp_path, "cvat")):
        assert (labels.boxes.frame.tolist(), class_names(labels)) == ([11], ["II"])
        assert labels.covered.tolist() == [11, 14, 17, 20]
        assert labels.outside.frame.tolist() == [14]


def test_two_keyframes_and_an_outside_mark_stay_three_marks(tmp_path):
    labels = read(tmp_path / "a.xml", video(mark(0) + mark(4, 8) + mark(6, 8, outside=1))).labels
    assert labels.boxes.box[:, 0].tolist() == [0, 2, 4, 6, 8, 8]
    back = round_trip(labels, tmp_path, "cvat")
    assert key_marks(tmp_path / "cvat") == [(0, 0), (4, 0), (6, 1)]
    assert back.boxes.keyframe.tolist() == [True, False, False, False, True, False]
    assert back.boxes.box.tolist() == labels.boxes.box.tolist()


def test_a_gap_in_a_track_invents_no_boxes(tmp_path):
    labels = read(tmp_path / "gt.txt", "".join(f"{n},1,5,5,9,9,1\n" for n in (1, 2, 5))).labels
    assert labels.boxes.frame.tolist() == [1, 2, 5]
    assert round_trip(labels, tmp_path, "cvat").boxes.frame.tolist() == [1, 2, 5]
    assert key_marks(tmp_path / "cvat") == [(0, 0), (1, 0), (2, 1), (4, 0)]


def test_one_keyframe_in_the_middle_is_one_box_here_and_in_cvat(tmp_path):
    labels = read(tmp_path / "a.xml", video(mark(2), "<size>6</size>")).labels
    assert labels.boxes.frame.tolist() == labels.people().frame.tolist() == [3]
    footage = numbered_footage(tmp_path / "images", 6)
    write_labels(labels, tmp_path / "b.xml", "cvat", footage=footage)
    assert key_marks(tmp_path / "b.xml") == [(2, 0), (3, 1)]


def test_an_id_used_twice_on_a_frame_becomes_two_tracks(tmp_path):
    back = round_trip(labels_of([1, 1, 2], track=7), tmp_path, "cvat")
    assert back.boxes.track.tolist() == [7, 8, 7]


def test_a_rotated_box_is_read_as_its_outline(tmp_path):
    imported = read(tmp_path / "a.xml", video(mark(0, extra='rotation="90"')))
    assert imported.labels.boxes.box[0] == pytest.approx([-5, 5, 20, 10])
    assert any("rotated" in note for note in imported.notes)


def test_keyframes_cannot_imply_endless_boxes(tmp_path):
    with pytest.raises(CrowdviewError, match="limit"):
        read(tmp_path / "a.xml", video(mark(0) + mark(99_000_000)))
