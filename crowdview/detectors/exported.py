"""Other people's detectors in ONNX files: Ultralytics YOLO exports and DETR-style ones."""

import hashlib
import mmap
from contextlib import suppress
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from crowdview.core.arrays import Floats, Image
from crowdview.core.boxes import from_corners
from crowdview.core.detections import Detections
from crowdview.core.errors import CrowdviewError
from crowdview.core.scores import clipped
from crowdview.detectors.base import Detector, ScanRequest, Source
from crowdview.detectors.export_layouts import ExportLayout, Head, recognise_layout, stated_size
from crowdview.detectors.network import FORMAT_KEY, MAX_SCANNED_PIXELS, open_session

MAX_MODEL_BYTES = 2_000_000_000
_LOWEST_SCORE, _PADDING = 0.01, 114
_TYPES = {"float": "f4", "float16": "f2", "int64": "i8", "int32": "i4", "bool": "?"}
_SIZES, _MASK = "orig_target_sizes", "pixel_mask"


class ExportedDetector(Detector):
    """It gives every box above a low score, before any suppression that is not in the model."""

    name = "onnx"

    def __init__(self, source: Source) -> None:
        self.path = path = Path(source)
        if any(Path(f"{path}{end}").exists() for end in (".data", "_data")):
            raise CrowdviewError(
                f"{path} keeps its weights in a second file. Export it as one file, "
                "such as with external_data=False."
            )
        self._session = open_session(path, MAX_MODEL_BYTES)
        super().__init__(source)
        self._inputs = {each.name: each for each in self._session.get_inputs()}
        pictures = [each for each in self._inputs.values() if each.name not in (_SIZES, _MASK)]
        if not (len(pictures) == 1 and _takes_pictures(pictures[0])):
            raise self._unknown()
        self._picture = pictures[0]
        self.export_layout = layout = self._recognise()
        # Files beside the model may have decided its layout.
        self.digest = hashlib.sha256(f"{self.digest} {layout}".encode()).hexdigest()
        self.is_slow = not layout.head.letterboxes
        if layout.assumed:
            self.note(f"{path.name}: {layout.assumed}")

    @classmethod
    def accepts(cls, source: Source) -> bool:
        """Any ONNX file that is not a part network, whose mark is among the file's last bytes."""
        if Path(source).suffix.lower() == ".onnx" and Path(source).is_file():
            with (
                suppress(OSError, ValueError),
                Path(source).open("rb") as file,
                mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
            ):
                return data.rfind(FORMAT_KEY.encode(), max(0, len(data) - 1_000_000)) < 0
        return False

    def scan(self, image: Image, request: ScanRequest) -> Detections:
        stored = request.remember(image, self.digest, lambda: self._people(image).tobytes())
        found = np.frombuffer(stored, "<f4").reshape(-1, 5)
        found = found[request.heights.allows(found[:, 3])].astype(float)
        return Detections.build(found[:, :4], clipped(found[:, 4]))

    def _people(self, image: Image) -> Floats:
        """Shape (n, 5): each box, cut at the frame's border, and its score."""
        layout, frame = self.export_layout, np.array(image.shape[1::-1])
        size = self._input_size(layout, frame)
        fitted = np.array(size)
        if layout.head.letterboxes:
            fitted = np.maximum(np.round(frame * min(fitted / frame)), 1).astype(int)
        left, top = (size - fitted) // 2
        # Ultralytics resizes bilinearly. The others are trained on resizing that does not alias.
        smooth = fitted[0] < frame[0] and layout.head in (Head.SOFTMAX, Head.SIGMOID, Head.LABELLED)
        canvas = np.full((size[1], size[0], 3), _PADDING, np.uint8)
        canvas[top : top + fitted[1], left : left + fitted[0]] = cv2.resize(
            image, fitted.tolist(), interpolation=cv2.INTER_AREA if smooth else cv2.INTER_LINEAR
        )
        mean, deviation = np.array(layout.levels, np.float32)
        outputs = self._run(
            (canvas[..., ::-1] / np.float32(255) - mean) / deviation, layout.outputs
        )
        try:
            corners, scores = layout.decode(outputs, size)
        except IndexError as error:
            raise self._unknown("Its outputs do not fit its class names. ") from error
        if (abs(scores - 0.5) > 0.51).any():
            raise self._unknown("Its scores are not probabilities. ")
        corners = np.clip((corners - (left, top) * 2) * np.tile(frame / fitted, 2), 0, [*frame] * 2)
        wanted = (scores > _LOWEST_SCORE) & (corners[:, 2:] - corners[:, :2] >= 1).all(axis=1)
        return np.column_stack([from_corners(corners), scores])[wanted].astype("<f4")

    def _input_size(self, layout: ExportLayout, frame: Floats) -> tuple[int, int]:
        size = np.array(layout.size)
        if layout.keeps_shape:
            size = (frame * min(size / np.sort(frame)) + 1e-6).astype(int)
        return self._fixed_or((int(size[0]), int(size[1])))

    def _fixed_or(self, size: tuple[int, int]) -> tuple[int, int]:
        height, width = _filled_in(self._picture.shape[2:], size[::-1])
        if not (min(width, height) > 0 and width * height <= MAX_SCANNED_PIXELS):
            raise CrowdviewError(
                f"{self.path} cannot be given pictures of {width}x{height} pixels."
            )
        return width, height

    def _recognise(self) -> ExportLayout:
        metadata, outputs = self._session.get_modelmeta().custom_metadata_map, self._outputs()
        size = self._fixed_or(stated_size(metadata))
        if not all(shape and all(isinstance(n, int) for n in shape) for shape in outputs.values()):
            # Only a run tells the sizes that the file leaves open.
            answers = self._run(np.zeros((size[1], size[0], 3), np.float32), tuple(outputs))
            outputs = {name: each.shape for name, each in zip(outputs, answers, strict=True)}
        layout = recognise_layout(self.path, outputs, metadata, size)
        if layout is None or (layout.head is Head.LABELLED) != (_SIZES in self._inputs):
            raise self._unknown()
        return layout

    def _outputs(self) -> dict[str, tuple[Any, ...]]:
        return {each.name: tuple(each.shape[1:]) for each in self._session.get_outputs()}

    def _run(self, picture: Floats, names: tuple[str, ...]) -> list[Floats]:
        """The named outputs for one RGB picture, without the batch."""
        rows, columns, _ = picture.shape
        given = {self._picture.name: picture.transpose(2, 0, 1), _SIZES: np.array([columns, rows])}
        if _MASK in self._inputs:
            given[_MASK] = np.ones(_filled_in(self._inputs[_MASK].shape[1:], (rows, columns)))
        (batch,) = _filled_in(self._picture.shape[:1], (1,))
        try:
            feed = {
                name: np.repeat(given[name][None], batch, axis=0).astype(_TYPES[_element(each)])
                for name, each in self._inputs.items()
            }
            return [np.asarray(each[0], np.float32) for each in self._session.run(names, feed)]
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            reason = str(error).strip().partition("\n")[0].rstrip(".")
            raise self._unknown(f"Running it failed: {reason}. ") from error

    def _unknown(self, cause: str = "") -> CrowdviewError:
        takes, gives = (
            ", ".join(f"{each.name} {each.shape}".replace("'", "") for each in side[:8])
            for side in (self._session.get_inputs(), self._session.get_outputs())
        )
        return CrowdviewError(
            f"{self.path} is not a part network, an Ultralytics YOLO export or a DETR-style one. "
            f"{cause}It takes {takes or 'nothing'} and gives {gives}. "
            "Run it yourself, and give its boxes as candidates."
        )


def _element(tensor: Any) -> str:
    return str(tensor.type).removeprefix("tensor(").removesuffix(")")


def _takes_pictures(tensor: Any) -> bool:
    is_rgb = len(tensor.shape) == 4 and _filled_in(tensor.shape[1:2], (3,)) == [3]
    return is_rgb and _element(tensor).startswith("float")


def _filled_in(shape: list[Any], usual: tuple[int, ...]) -> list[int]:
    """A shape, with the usual sizes where the file leaves them open."""
    return [own if isinstance(own, int) else n for own, n in zip(shape, usual, strict=False)]
