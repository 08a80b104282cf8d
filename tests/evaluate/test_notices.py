from dataclasses import replace

import pytest

from crowdview.evaluate import match_labels
from crowdview.evaluate.notices import caveats, mismatch
from tests.evaluate.cases import at, labels, walking_crowd

TRUTH, DETECTIONS = walking_crowd(400, per_frame=10)


def changed(labels, **columns):
    return replace(labels, boxes=replace(labels.boxes, **columns))


def part(labels, rows):
    return replace(labels, boxes=labels.boxes.take(rows))


@pytest.mark.parametrize(
    "detections",
    [
        DETECTIONS,
        labels(),
        part(DETECTIONS, slice(None, None, 79)),
        replace(part(DETECTIONS, slice(100)), covered=[1, 2, 3, 4, 5]),
    ],
)
def test_detections_that_belong_get_no_message(detections):
    assert mismatch(TRUTH, detections) is None


@pytest.mark.parametrize(
    ("detections", "words"),
    [
        (changed(DETECTIONS, frame=DETECTIONS.boxes.frame + 7000), "share no frame"),
        (changed(DETECTIONS, box=DETECTIONS.boxes.box * 2), "another image size"),
        (changed(DETECTIONS, box=DETECTIONS.boxes.box / 1000), "another image size"),
        (walking_crowd(400, per_frame=10, seed=1)[1], "same footage"),
        (part(DETECTIONS, slice(100)), "count as analysed"),
        (replace(DETECTIONS, covered=[]), "both labelled and analysed"),
    ],
)
def test_detections_that_do_not_belong(detections, words):
    assert words in mismatch(TRUTH, detections)


def test_truth_that_stops_early():
    assert "not labelled" in mismatch(part(TRUTH, slice(100)), DETECTIONS)


def test_stated_image_sizes_must_agree():
    message = mismatch(replace(TRUTH, size=(640, 480)), replace(DETECTIONS, size=(768, 576)))
    assert "640x480" in message
    assert "768x576" in message


def test_a_protocol_says_what_it_leaves_out():
    crowd = labels(*(at(100 * n) for n in range(150)), visibility=[0.1] + [1] * 149)
    notes = {p: caveats(match_labels(crowd, crowd, protocol=p)) for p in ("paper", "coco", "mot17")}
    assert notes["paper"] == []
    assert "cap of 100 detections a frame, which leaves out 50" in notes["coco"][0]
    assert "1 of the 150" in notes["mot17"][0]


@pytest.mark.parametrize(("height", "iou"), [(50, 0.5), (40, 0.3), (100, 1)])
def test_detections_that_count_as_hits_raise_no_doubt(height, iou):
    assert mismatch(labels(at(0)), labels((0, 0, 40, height)), iou=iou) is None
