"""The figures of the official tools: pycocotools and TrackEval."""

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


def trackeval_figures(benchmark, truth_folder, tracks_folder, lengths):
    """For NAME.txt in both folders, read by TrackEval itself and combined over the sequences."""
    from trackeval.datasets import MotChallenge2DBox
    from trackeval.metrics import CLEAR, HOTA, Identity

    quiet = {"PRINT_CONFIG": False}
    dataset = MotChallenge2DBox(
        {
            "BENCHMARK": benchmark,
            "GT_FOLDER": str(truth_folder),
            "GT_LOC_FORMAT": "{gt_folder}/{seq}.txt",
            "TRACKERS_FOLDER": str(tracks_folder.parent),
            "TRACKERS_TO_EVAL": [tracks_folder.name],
            "TRACKER_SUB_FOLDER": "",
            "SKIP_SPLIT_FOL": True,
            "SEQ_INFO": lengths,
            **quiet,
        }
    )
    raw = {name: dataset.get_raw_seq_data(tracks_folder.name, name) for name in lengths}
    data = {name: dataset.get_preprocessed_seq_data(raw[name], "pedestrian") for name in lengths}
    figures = {}
    for metric in (CLEAR(dict(quiet)), Identity(dict(quiet)), HOTA()):
        figures |= metric.combine_sequences({n: metric.eval_sequence(data[n]) for n in lengths})
    names = {name.lower(): name for name in ("MOTA", "IDF1", "HOTA", "DetA", "AssA")}
    names["identity_switches"] = "IDSW"
    return {ours: float(np.mean(figures[theirs])) for ours, theirs in names.items()}
