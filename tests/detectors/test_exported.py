"""YOLO and DETR exports, as tiny models that find the one red rectangle in their input."""

import json

import cv2
import numpy as np
import onnx
import pytest

from crowdview import CrowdviewError, Settings
from crowdview.detectors.base import ScanRequest
from crowdview.detectors.network import NetworkDetector
from tests.pipeline.commands import run_command

BOX = 120, 30, 40, 100
COCO = str({0: "person", **{n: f"thing {n}" for n in range(1, 80)}})
ANCHORS = 16**2 + 8**2 + 4**2


def export(path, outputs, shape=(1, 3, 128, 128), red=0.9, more_inputs="", **metadata):
    """Each output is a table whose entries are `a + b @ (left, top, right, bottom, their shares)`.

    `outputs` gives a function from those eight numbers to each table, which must be linear.
    """
    tables, lines = [], []
    for name, table in outputs.items():
        base = np.asarray(table(*np.zeros(8)), "f4")
        slopes = np.stack([np.asarray(table(*unit), "f4") - base for unit in np.eye(8)], axis=-1)
        tables += [(f"{name}_base", base[None]), (f"{name}_slopes", slopes[None])]
        lines.append(f"{name}_moved = MatMul({name}_slopes, place)")
        lines.append(f"{name} = Add({name}_base, {name}_moved)")
    declared = ", ".join(f"float{list(t.shape)} {n[:-5]}" for n, t in tables[::2])
    model = onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["" : 17]>
        finder (float[{",".join(map(str, shape))}] images {more_inputs}) => ({declared})
        <int64 zero = {{0}}, float red = {{{red}}}> {{
            picture = Gather(images, zero)
            reds = Gather(picture, zero)
            is_red = Greater(reds, red)
            places = NonZero(is_red)
            swap = Constant<value_ints = [1, 0]>()
            xy = Gather(places, swap)
            first = ReduceMin<axes = [1], keepdims = 0>(xy)
            last = ReduceMax<axes = [1], keepdims = 0>(xy)
            one = Constant<value_int = 1>()
            after = Add(last, one)
            whole = Concat<axis = 0>(first, after)
            corners = Cast<to = 1>(whole)
            rows_columns = Shape(reds)
            twice = Constant<value_ints = [1, 0, 1, 0]>()
            sides = Gather(rows_columns, twice)
            size = Cast<to = 1>(sides)
            shares = Div(corners, size)
            place = Concat<axis = 0>(corners, shares)
            {" ".join(lines)}
        }}""")
    model.graph.initializer.extend(onnx.numpy_helper.from_array(t, n) for n, t in tables)
    onnx.helper.set_model_props(model, metadata)
    onnx.save(model, path)
    return path


def centred(left, top, right, bottom):
    return [(left + right) / 2, (top + bottom) / 2, right - left, bottom - top]


def scores(count, **given):
    return [given.get(f"c{index}", 0) for index in range(count)]


def rows(count, *filled):
    return np.pad(np.array(filled, float), ((0, count - len(filled)), (0, 0)))


def yolo(classes=80, person=0, extra=0):
    def table(*place):
        ours = centred(*place[:4]) + scores(classes + extra, **{f"c{person}": 0.8})
        other = [9, 9, 9, 9, *scores(classes + extra, **{f"c{person + 1}": 0.9})]
        return rows(ANCHORS, ours, other).T

    return {"output0": table}


def detr(logits, person, high):
    return {
        "logits": lambda *_: (
            rows(3, scores(logits, **{f"c{person}": high + 20}), scores(logits))
            - 20
            + 20 * np.eye(logits)[-1]
        ),
        "pred_boxes": lambda *place: rows(3, centred(*place[4:]), [0.5] * 4),
    }


EVEN_ODDS = np.log(4)
DYNAMIC = ("batch", 3, "height", "width")
LAYOUTS = {
    "yolo11": (yolo(), {"names": COCO}),
    "yolo11 without names": (yolo(), {}),
    "yolo11 in batches, not square": (yolo(), {"shape": (2, 3, 160, 128)}),
    "yolo11 of any size": (yolo(), {"shape": DYNAMIC, "imgsz": "[128, 128]"}),
    "own classes": (yolo(3, 1), {"names": "{0: 'car', 1: 'Pedestrian', 2: 'dog'}"}),
    "pose": (yolo(1, 0, 51), {"names": "{0: 'person'}", "task": "pose", "kpt_shape": "[17, 3]"}),
    "yolov5": (
        {"o": lambda *p: rows(3 * ANCHORS, centred(*p[:4]) + scores(81, c0=0.9, c1=8 / 9))},
        {},
    ),
    "end to end": (
        {"o": lambda *p: rows(300, [*p[:4], 0.8, 0], [1, 1, 50, 50, 0.9, 2])},
        {"names": COCO},
    ),
    "rt-detr": ({"o": lambda *p: rows(300, centred(*p[4:]) + scores(80, c0=0.8))}, {"names": COCO}),
    "rt-detr, best queries": (
        {"o": lambda *p: rows(300, [*centred(*p[4:]), 0.8, 0])},
        {"names": COCO, "head": "RTDETRDecoder"},
    ),
    # Only with ImageNet's normalisation does red exceed 2.
    "detr": (
        detr(92, 1, EVEN_ODDS),
        {"red": 2.0, "shape": DYNAMIC, "more_inputs": ", int64[1,64,64] pixel_mask"},
    ),
    "deformable detr": (detr(91, 1, EVEN_ODDS), {"red": 2.0}),
    "with sizes": (
        {
            "labels": lambda *_: [0, 5],
            "boxes": lambda *p: [p[:4]] * 2,
            "scores": lambda *_: [0.8, 0.9],
        },
        {"more_inputs": ", int64[1,2] orig_target_sizes"},
    ),
}


def picture():
    image = np.zeros((144, 256, 3), np.uint8)
    image[BOX[1] : BOX[1] + BOX[3], BOX[0] : BOX[0] + BOX[2], 2] = 255
    return image


def scan(path):
    return Settings("nms", path).load_detector().scan(picture(), ScanRequest(np.zeros(7)))


@pytest.mark.parametrize("name", LAYOUTS)
def test_the_person_is_found_in_the_frames_own_pixels(tmp_path, name):
    outputs, options = LAYOUTS[name]
    found = scan(export(tmp_path / "model.onnx", outputs, **options))
    assert found.score == pytest.approx([0.8], abs=1e-3)
    assert found.box[0] == pytest.approx(BOX, abs=2.1)


def test_a_detr_takes_its_classes_and_preprocessing_from_the_files_beside_it(tmp_path):
    path = export(tmp_path / "model.onnx", detr(4, 2, EVEN_ODDS), red=9.0)
    with pytest.raises(CrowdviewError, match=r"4 classes.*config\.json"):
        scan(path)
    names = {"id2label": {"0": "car", "1": "dog", "2": "person"}}
    (tmp_path / "config.json").write_text(json.dumps(names))
    before = Settings("nms", path).load_detector()
    assert "no preprocessor_config.json" in before.notes[0]
    levels = {"image_mean": [0, 0, 0], "image_std": [0.1, 1, 1]}
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(levels))
    assert scan(path).box == pytest.approx(np.array([BOX]), abs=2.1)
    assert Settings("nms", path).load_detector().digest != before.digest


@pytest.mark.parametrize(
    ("outputs", "options", "message"),
    [
        ({"out": lambda *_: np.zeros(1000)}, {}, r"images \[1, 3, 128, 128\].*out \[1, 1000\]"),
        ({"out": lambda *_: np.zeros((17, 3))}, {}, r"out \[1, 17, 3\]"),
        ({"yolox": lambda *_: np.zeros((ANCHORS, 85))}, {}, r"yolox \[1, 336, 85\]"),
        (yolo(), {"shape": (1, 128, 128, 3)}, r"images \[1, 128, 128, 3\]"),
        (yolo(), {"task": "obb"}, "not a part network, an Ultralytics"),
        (yolo(2), {"names": "{0: 'car', 1: 'dog'}"}, "no class for people. It has car, dog"),
        ({"o": lambda *_: np.full((84, ANCHORS), 7)}, {}, "not probabilities"),
    ],
)
def test_what_it_does_not_know_is_refused_with_its_shapes(tmp_path, outputs, options, message):
    with pytest.raises(CrowdviewError, match=message):
        scan(export(tmp_path / "model.onnx", outputs, **options))


def test_the_command_takes_an_export_with_the_default_method(tmp_path, capsys):
    model = export(tmp_path / "model.onnx", yolo(), names=COCO)
    cv2.imwrite(str(tmp_path / "1.png"), picture())
    run_command("explain", tmp_path / "1.png", "--frame", 1, "--model", model, "--json")
    (found,) = json.loads(capsys.readouterr().out)["hypotheses"]
    assert found["accepted"]
    assert found["box"] == pytest.approx(BOX, abs=2.1)


def test_a_part_network_in_a_file_is_still_one():
    assert Settings(model=NetworkDetector("network").path).detector_kind is NetworkDetector
