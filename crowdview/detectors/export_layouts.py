"""The layouts of detectors that were exported to ONNX: what goes in, and what comes out."""

import ast
import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import Enum
from pathlib import Path
from typing import Any

import numpy as np

from crowdview.core.arrays import Floats
from crowdview.core.errors import CrowdviewError, file_errors
from crowdview.neural.hub import PERSON_LABELS

Shapes = Mapping[str, tuple[int, ...]]
"""By name."""
_IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_UNCHANGED = (0.0, 0.0, 0.0), (1.0, 1.0, 1.0)
_MOST_QUERIES, _MASK_WEIGHTS, _MOST_CONFIG_BYTES = 1000, 32, 10_000_000
_DETR_PERSON = {92: 1, 91: 1, 81: 0, 80: 0, 2: 0, 1: 0}
"""By the number of logits, in the two numberings of COCO's classes and for a single class."""
_WITH_NO_OBJECT = (92, 81, 2)


class Head(Enum):
    """What the outputs hold, without the batch. Boxes are centres and sizes unless it says."""

    COLUMNS = "YOLOv8 or later: (4 + classes, anchors)"
    OBJECTNESS = "YOLOv5: (anchors, 5 + classes)"
    CORNERS = "YOLO, end to end: (boxes, 6), of corners, score and class"
    QUERIES = "RT-DETR: (queries, 4 + classes)"
    BEST_QUERIES = "RT-DETR: (queries, 6), of box, score and class"
    SOFTMAX = "DETR: logits with a class for no object, and boxes"
    SIGMOID = "DETR: a logit for each class, and boxes"
    LABELLED = "RT-DETR: labels, corners and scores"

    @property
    def letterboxes(self) -> bool:
        return self in (Head.COLUMNS, Head.OBJECTNESS, Head.CORNERS)


@dataclass(frozen=True)
class ExportLayout:
    head: Head
    outputs: tuple[str, ...]
    people: tuple[int, ...]
    """The classes that mean a person."""
    levels: tuple[tuple[float, ...], tuple[float, ...]] = _UNCHANGED
    """The mean and deviation by which RGB from 0 to 1 is normalised."""
    size: tuple[int, int] = (640, 640)
    """Width and height, if the model takes any."""
    keeps_shape: bool = False
    """Whether `size` instead limits the shorter and the longer side."""
    assumed: str = ""

    def decode(self, outputs: list[Floats], size: tuple[int, int]) -> tuple[Floats, Floats]:
        """Corners, in the pixels of an input of this size, and the probability of a person."""
        first, people = outputs[0], list(self.people)
        match self.head:
            case Head.COLUMNS:
                return _corners(first[:4].T), first[4:][people].max(axis=0)
            case Head.OBJECTNESS:
                return _corners(first[:, :4]), first[:, 4] * first[:, 5:][:, people].max(axis=1)
            case Head.CORNERS:
                return first[:, :4], first[:, 4] * np.isin(first[:, 5], people)
            case Head.LABELLED:
                return outputs[1], outputs[2] * np.isin(first, people)
            case Head.QUERIES:
                shares, scores = first[:, :4], first[:, 4:][:, people].max(axis=1)
            case Head.BEST_QUERIES:
                shares, scores = first[:, :4], first[:, 4] * np.isin(first[:, 5], people)
            case Head.SOFTMAX:
                odds = np.exp(first - first.max(axis=1, keepdims=True))
                shares, scores = outputs[1], odds[:, people].sum(axis=1) / odds.sum(axis=1)
            case Head.SIGMOID:
                shares, scores = outputs[1], (1 + np.tanh(first[:, people].max(axis=1) / 2)) / 2
        return _corners(shares) * (size * 2), scores


def recognise_layout(
    path: Path, outputs: Shapes, metadata: Mapping[str, str], size: tuple[int, int]
) -> ExportLayout | None:
    """From the shapes of the outputs, without the batch, for an input of this size."""
    if {"labels", "boxes", "scores"} <= set(outputs) and outputs["boxes"][1:] == (4,):
        people, assumed = _people(path, _names(metadata), usual=0)
        return ExportLayout(Head.LABELLED, ("labels", "boxes", "scores"), people, assumed=assumed)
    tables = [name for name, shape in outputs.items() if len(shape) == 2]
    if "logits" in tables and "pred_boxes" in tables:
        tables = ["logits", "pred_boxes"]
    if len(tables) == 2:
        logits, boxes = sorted(tables, key=lambda name: (outputs[name][1] == 4, "box" in name))
        if outputs[boxes] == (outputs[logits][0], 4) and "score" not in logits:
            return _detr(path, (logits, boxes), outputs[logits][1], metadata)
    if len(tables) != 1 or metadata.get("task") in ("obb", "classify"):
        return None
    names = _names(metadata)
    if head := _ultralytics_head(outputs[tables[0]], len(names), metadata, size):
        people, assumed = _people(path, names, usual=0)
        return ExportLayout(head, (tables[0],), people, size=size, assumed=assumed)
    return None


def stated_size(metadata: Mapping[str, str]) -> tuple[int, int]:
    """The width and height that Ultralytics exported a model for, or else its usual ones."""
    match _literal(metadata.get("imgsz")):
        case [int(height), int(width)] if min(height, width) > 0:
            return width, height
    return ExportLayout.size


def _ultralytics_head(
    shape: tuple[int, ...], classes: int, metadata: Mapping[str, str], size: tuple[int, int]
) -> Head | None:
    """`classes` is 0 if the model does not name them."""
    rows, columns = shape
    anchors = sum(-(-size[0] // stride) * -(-size[1] // stride) for stride in (8, 16, 32))
    described = (metadata.get("head", "") + metadata.get("description", "")).lower()
    counts = [classes] if classes else [80, 1]
    if "rtdetr" in described.replace("-", ""):
        # Older exports have a score for each class, and with two classes that is six columns too.
        if columns == 6 and (classes != 2 or "head" in metadata):
            return Head.BEST_QUERIES
        return Head.QUERIES if columns - 4 in counts else None
    match metadata.get("task"), _literal(metadata.get("kpt_shape")):
        case "pose", [int(points), int(values)]:
            extra = points * values
        case task, _:
            extra = _MASK_WEIGHTS * (task == "segment")
    is_suppressed = metadata.get("end2end") == "True" or "'nms': True" in metadata.get("args", "")
    if is_suppressed and columns == 6 + extra:
        return Head.CORNERS
    if rows - 4 - extra in counts or (not classes and 4 < rows < columns == anchors):
        return Head.COLUMNS
    if columns == 6 + extra and rows <= _MOST_QUERIES:
        return Head.CORNERS
    # YOLOX has one such row for each anchor, but wants other input and leaves boxes undecoded.
    if rows != anchors and (columns - 5 - extra in counts or (rows == 3 * anchors and columns > 5)):
        return Head.OBJECTNESS
    return Head.QUERIES if columns - 4 == counts[0] and rows <= _MOST_QUERIES else None


def _detr(
    path: Path, outputs: tuple[str, str], logits: int, metadata: Mapping[str, str]
) -> ExportLayout | None:
    names = _numbered(_beside(path, "config.json").get("id2label")) or _names(metadata)
    if logits - len(names) not in (0, 1) or any(number >= logits for number in names):
        names = {}
    if not names and logits not in _DETR_PERSON:
        raise CrowdviewError(
            f"{path} is a DETR with {logits} classes, and does not say which is a person. "
            "Put the model's config.json, with its id2label, beside it."
        )
    people, assumed = _people(path, names, usual=_DETR_PERSON.get(logits, 0))
    has_no_object = logits > len(names) if names else logits in _WITH_NO_OBJECT
    layout = ExportLayout(Head.SOFTMAX if has_no_object else Head.SIGMOID, outputs, people)
    processor = _beside(path, "preprocessor_config.json")
    # Of the published models, only RT-DETR and its kin have 80 logits and take plain pixels.
    if processor.get("do_normalize", logits != 80):
        layout = replace(layout, levels=_IMAGENET, size=(800, 1333), keeps_shape=True)
        match processor:
            case {"image_mean": [_, _, _] as mean, "image_std": [_, _, _] as deviation}:
                if all(isinstance(each, int | float) for each in (*mean, *deviation)):
                    layout = replace(layout, levels=(tuple(mean), tuple(deviation)))
    match processor.get("size"):
        case {"width": int(width), "height": int(height)}:
            layout = replace(layout, size=(width, height), keeps_shape=False)
        case {"shortest_edge": int(shorter), "longest_edge": int(longer)}:
            layout = replace(layout, size=(shorter, longer), keeps_shape=True)
    if not processor:
        how = "plain pixels" if layout.levels == _UNCHANGED else "ImageNet's normalisation"
        assumed += f" It has no preprocessor_config.json beside it, so is given {how}."
    return replace(layout, assumed=assumed.strip())


def _people(path: Path, names: Mapping[int, str], usual: int) -> tuple[tuple[int, ...], str]:
    """The classes that mean a person, and a sentence if that is an assumption."""
    if found := [number for number, name in names.items() if name.strip().lower() in PERSON_LABELS]:
        return tuple(found), ""
    if not names:
        return (
            usual,
        ), f"It does not name its classes, so class {usual} is taken to mean a person."
    if len(names) == 1:
        return tuple(names), f"Its only class, '{min(names.values())}', is taken to mean a person."
    shown = ", ".join(list(names.values())[:10]) + ", …" * (len(names) > 10)
    raise CrowdviewError(
        f"{path} has no class for people. It has {shown}. "
        f"Choose a model with one of the labels {', '.join(PERSON_LABELS)}."
    )


def _names(metadata: Mapping[str, str]) -> dict[int, str]:
    return _numbered(_literal(metadata.get("names")))


def _numbered(names: object) -> dict[int, str]:
    if isinstance(names, list):
        names = dict(enumerate(names))
    pairs = names.items() if isinstance(names, dict) else ()
    return {int(key): str(name) for key, name in pairs if str(key).isdecimal()}


def _literal(text: str | None) -> Any:
    """Ultralytics writes its metadata as Python literals."""
    try:
        return ast.literal_eval(text or "None")
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None


def _beside(model: Path, name: str) -> dict[str, Any]:
    """A JSON file in the model's folder or, as on Hugging Face, above a folder named onnx."""
    folders = [model.parent, *[model.parent.parent] * (model.parent.name == "onnx")]
    for path in filter(Path.is_file, (folder / name for folder in folders)):
        with file_errors("read", path), path.open("rb") as file:
            data = file.read(_MOST_CONFIG_BYTES)
        try:
            return dict(json.loads(data))
        except (ValueError, TypeError, RecursionError) as error:
            raise CrowdviewError(f"{path} does not hold a model's configuration.") from error
    return {}


def _corners(centred: Floats) -> Floats:
    return np.hstack([centred[:, :2] - centred[:, 2:] / 2, centred[:, :2] + centred[:, 2:] / 2])
