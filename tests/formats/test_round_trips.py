from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crowdview.core.labels import FrameInfo
from crowdview.formats import FORMATS
from tests.formats.support import class_names, labels_of, round_trip

EXTRAS = ("ignore", "region", "occluded", "visibility", "visible_box")
KEEPS = dict.fromkeys(FORMATS, ("score", "track", *EXTRAS)) | {
    "mot": ("score", "track"),
    "yolo": ("score",),
}

place = st.integers(-5_000, 70_000).map(lambda n: n / 100)
side = st.integers(1, 30_000).map(lambda n: n / 100)
boxes = st.tuples(place, place, side, side)


@st.composite
def some_labels(draw, format):
    keys = draw(st.sets(st.tuples(st.integers(1, 5), st.integers(0, 3)), min_size=1, max_size=6))
    frames, tracks = np.array(sorted(keys)).T

    def column(values):
        return draw(st.lists(values, min_size=len(keys), max_size=len(keys)))

    columns = {}
    if draw(st.booleans()):
        columns["score"] = column(st.integers(-999, 999).map(lambda n: n / 250 + 0.001))
    elif format != "yolo":
        kind = np.array(column(st.integers(0, 2)))
        columns |= {"ignore": kind > 0, "region": kind > 1}
    if draw(st.booleans()) or "score" not in columns:
        columns["track"] = tracks
    if format not in ("mot", "cvml"):
        columns["class_index"] = tracks % 3
    return labels_of(
        frames,
        column(boxes),
        classes=("person", "a <b> & 'c'", "行人"),
        occluded=column(st.booleans()),
        visibility=column(st.sampled_from([np.nan, 0, 0.25, 1])),
        visible_box=column(boxes | st.just([np.nan] * 4)),
        **columns,
    )


@pytest.mark.parametrize("format", FORMATS)
@settings(max_examples=20)
@given(data=st.data())
def test_what_a_format_holds_comes_back(tmp_path_factory, format, data):
    labels = data.draw(some_labels(format))
    back = round_trip(labels, tmp_path_factory.mktemp("trip"), format)
    assert back.boxes.frame.tolist() == labels.boxes.frame.tolist()
    np.testing.assert_allclose(back.boxes.box, labels.boxes.box, atol=1e-6)
    for column in KEEPS[format]:
        found, expected = (getattr(x.boxes, column).astype(float) for x in (back, labels))
        np.testing.assert_allclose(found, expected, atol=1e-9, err_msg=column)
    assert len(back.people()) == len(labels.people())
    if np.isnan(labels.boxes.score).all() and format not in ("mot", "odgt"):
        assert class_names(back) == class_names(labels)


@pytest.mark.parametrize("format", FORMATS)
def test_ten_round_trips_do_not_drift(tmp_path, format):
    start = np.random.default_rng(0).uniform(0.2, 300, (6, 4))
    labels = labels_of([2, 2, 3, 3, 6, 6], start, track=[1, 2] * 3)
    first = labels = round_trip(labels, tmp_path, format)
    for _ in range(9):
        labels = round_trip(labels, tmp_path, format)
    np.testing.assert_allclose(first.boxes.box, start, atol=1e-4)
    np.testing.assert_allclose(labels.boxes.box, first.boxes.box, atol=1e-9)
    assert labels.boxes.frame.tolist() == [2, 2, 3, 3, 6, 6]


@pytest.mark.parametrize("format", ["cvat", "coco", "voc", "yolo", "labelme", "odgt"])
def test_named_images_read_back_to_the_same_frames(tmp_path, format):
    names = {2: "z/same.jpg", 5: "10.jpg", 9: "a/same.jpg", 11: "classes.png"}
    frames = {frame: FrameInfo(name, (64, 48)) for frame, name in names.items()}
    labels = replace(labels_of([2, 9, 11]), frames=frames, covered=np.array(list(names)))
    back = round_trip(labels, tmp_path, format)
    assert back.boxes.frame.tolist() == [2, 9, 11]
    assert back.covered.tolist() == [2, 5, 9, 11]
    assert back.frames[5].size == (64, 48)


@pytest.mark.parametrize("format", ["cvml", "cvat", "coco", "voc", "labelme", "odgt"])
def test_attributes_pass_through_as_text(tmp_path, format):
    attributes = {"a <b>": '"x" & </y>', "visibility": "poor"}
    back = round_trip(labels_of([1], attributes=[attributes]), tmp_path, format)
    assert back.boxes.attributes[0].items() >= attributes.items()


@pytest.mark.parametrize("format", FORMATS)
def test_no_boxes_come_back_as_no_boxes(tmp_path, format):
    assert len(round_trip(labels_of([]), tmp_path, format).boxes) == 0
