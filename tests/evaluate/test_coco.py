import json
from dataclasses import replace

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from crowdview.evaluate import LiveScore, match_labels
from crowdview.evaluate.report import coco_summary
from crowdview.formats import read_labels
from tests.evaluate.cases import random_crowd, walking_crowd
from tests.evaluate.peers import as_coco, coco_figures, load_coco


def assert_equals_pycocotools(truth, detections, files=None):
    ours = coco_summary(match_labels(truth, detections, protocol="coco"))
    theirs = coco_figures(COCOeval, *load_coco(COCO, *(files or as_coco(truth, detections))))
    assert list(ours.values()) == pytest.approx(theirs, abs=1e-9)
    return ours


@pytest.mark.parametrize("seed", range(15))
def test_random_crowds_with_ties_and_regions(seed):
    assert_equals_pycocotools(*random_crowd(seed, people=2 + seed, detections=5 + 3 * seed))


def test_frames_over_the_cap():
    assert_equals_pycocotools(*walking_crowd(200, per_frame=100))


def test_labelled_areas_decide_the_sizes():
    truth, detections = random_crowd(0)
    attributes = np.array([{"area": 300 * row} for row in range(len(truth.boxes))])
    truth = replace(truth, boxes=replace(truth.boxes, attributes=attributes))
    assert_equals_pycocotools(truth, detections)


def test_ties_follow_image_ids_even_where_frames_do_not(tmp_path):
    dataset, results = as_coco(*random_crowd(3))
    for image, name in zip(dataset["images"], "caebd", strict=True):
        image |= {"file_name": f"{name}.jpg", "width": 200, "height": 200}
    for name, content in (("truth.json", dataset), ("results.json", results)):
        (tmp_path / name).write_text(json.dumps(content))
    truth = read_labels(tmp_path / "truth.json").labels
    detections = read_labels(tmp_path / "results.json", like=truth).labels
    ours = assert_equals_pycocotools(truth, detections, (dataset, results))

    live = LiveScore.for_truth(truth, "coco")
    for frame in range(1, 6):
        live.set_frames([frame], truth.people(), detections.people())
    assert live.evaluation().ap == ours["ap"]


def test_the_coco_sample(real_data):
    paths = [real_data / f"formats/coco/val2014_100_{n}.json" for n in ("instances", "results")]
    truth = read_labels(paths[0]).labels
    detections = read_labels(paths[1], like=truth).labels
    ours = assert_equals_pycocotools(truth, detections, [json.loads(p.read_text()) for p in paths])
    assert (ours["ap50"], ours["ap"]) == pytest.approx((0.788342, 0.524348), abs=1e-6)
