"""Our labels in the shape that the COCO tools take, and their twelve figures."""

import contextlib
import io

import numpy as np


def as_coco(truth, detections):
    people, found = truth.boxes, detections.boxes
    annotations = [
        {
            "id": row + 1,
            "image_id": frame,
            "category_id": 1,
            "bbox": box,
            "area": (attributes or {}).get("area", box[2] * box[3]),
            "iscrowd": int(ignore),
        }
        for row, (frame, box, ignore, attributes) in enumerate(
            _rows(people.frame, people.box, people.ignore, people.attributes)
        )
    ]
    results = [
        {"image_id": frame, "category_id": 1, "bbox": box, "score": score}
        for frame, box, score in _rows(found.frame, found.box, found.score)
    ]
    images = [{"id": frame} for frame in np.union1d(people.frame, found.frame).tolist()]
    categories = [{"id": 1, "name": "person"}]
    return {"images": images, "annotations": annotations, "categories": categories}, results


def load_coco(coco_type, dataset, results):
    with contextlib.redirect_stdout(io.StringIO()):
        truth = coco_type()
        truth.dataset = dataset
        truth.createIndex()
        return truth, truth.loadRes(results)


def coco_figures(evaluator_type, truth, results):
    with contextlib.redirect_stdout(io.StringIO()):
        evaluator = evaluator_type(truth, results, "bbox")
        evaluator.params.catIds = [1]
        evaluator.evaluate()
        evaluator.accumulate()
        evaluator.summarize()
    return [None if figure == -1 else float(figure) for figure in evaluator.stats[:12]]


def _rows(*columns):
    return zip(*(column.tolist() for column in columns), strict=True)
