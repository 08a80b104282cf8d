"""The part network: a small convolutional detector in an ONNX file, run by ONNX Runtime.

One pass gives, at each point of a feature pyramid, a person's whole box, their visible box, the
position and visibility of eight parts, and the probability that the box is a hit.
"""

import math
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from crowdview.core.arrays import Boxes, Floats, Image
from crowdview.core.boxes import from_corners, iou, to_corners
from crowdview.core.detections import Detections
from crowdview.core.errors import CrowdviewError, file_errors
from crowdview.core.files import bundled
from crowdview.core.parts import PartType
from crowdview.core.scores import MARGINS, PROBABILITIES, rescaled
from crowdview.detectors.base import BackgroundKey, Detector, ScanRequest, Source
from crowdview.detectors.changed_areas import Window, centred_in, changes, windows
from crowdview.detectors.heights import Heights
from crowdview.detectors.layout import parts_layout

FORMAT_KEY, FORMAT_VERSION = "crowdview part network", 2
"""In the file's metadata."""
INPUT, FLOOR = "picture", "floor"
OUTPUTS = ["score", "box", "visible_box", "parts", "visibility"]
MAX_MODEL_BYTES = 200_000_000
MAX_SCANNED_PIXELS = 40_000_000

_PROVIDERS = ("CUDAExecutionProvider", "CPUExecutionProvider")
_SIDE_STEP = 32
"""The network takes pictures whose sides are multiples of this."""
_LEAST_SIZE, _EASY_SIZE, MOST_SIZE = 20, 56, 300
"""People's sizes in the pixels that the network sees: the least that it finds, that from which it
finds them well, and the most."""
_USUAL_SMALLEST, _USUAL_SMALLEST_SHARE = 20, 40 / 2160
"""In pixels, and as a share of the shorter side of a frame larger than 1080p."""
_SMALL_FRAME_PIXELS, _MOST_ENLARGEMENT = 640 * 480, 1.5
"""Frames are enlarged up to this area, since that costs little and helps with small people."""
_LEAST_SHRUNK_PIXELS = 768 * 576
_LEVEL_STEP = 3.0
_LEAST_COARSE_SIZE = 30
"""In a later pass. A dark or noisy person is often plainer there than in the first."""
_LEAST_CHANGE, _LEAST_COARSE_CHANGE = 8, 36
"""The size of a change that the first pass looks at, and a later one."""
_FULL_HD_SIDE, _CLOSER = 1200, 2.8
"""In a larger frame than this, changes get another look at so many times the scale."""
_DARK = 55
"""The mean level under which a frame is brightened."""
_LOWEST_SCORE, _STANDING_SCORE = 0.02, 0.3
_CLEAR_SIZE, _CLEAR_LOG_ODDS, _TRUST = 64, 0.6, 0.8
"""The file's scores are calibrated on mosaics. Footage is clearer than those, but less familiar,
and has far more specks for each small person."""
_MOST_OVERHANG = 0.1
"""How far a box may reach past the frame's border, as a share of what is inside."""
_PART_SIDES = np.array([0.2, 0.18, 0.18, 0.18, 0.18, 0.2, 0.16, 0.16], np.float32)
"""The network gives points. Each is drawn as a square of this share of the person's size."""
_RESPONSE = np.dtype(
    [
        ("score", "<f4"),
        ("box", "<f4", 4),
        ("visible_box", "<f4", 4),
        ("parts", "<f2", (8, 2)),
        ("visibility", "<f2", 8),
        ("scale", "<f8"),
    ]
)
_LAYOUT = parts_layout()

Responses = NDArray[np.void]
"""Records of `_RESPONSE`. Boxes are corners in the frame's pixels. Parts are offsets from the
box's centre as shares of its size, and their visibility is in log-odds.
`scale` is that of the pass."""


class NetworkDetector(Detector):
    name = "network"
    columns = frozenset({"type_scores", "part_boxes", "visible_box", "visibility"})
    skips_frames = True
    layout = _LAYOUT
    part_types = tuple(PartType)

    def __init__(self, source: Source) -> None:
        self.path = self._path(source)
        self._session = open_session(self.path)
        _check_format(self._session, self.path)
        self._inputs = [each.name for each in self._session.get_inputs()]  # Version 1 has no floor.
        self._still_responses = lru_cache(maxsize=3)(self._scan_background)
        self._background_lock = threading.Lock()
        super().__init__(source)

    @classmethod
    def accepts(cls, source: Source) -> bool:
        return source == cls.name or Path(source).suffix.lower() == ".onnx"

    @classmethod
    def digest_of(cls, source: Source) -> str:
        return super().digest_of(cls._path(source))

    @classmethod
    def _path(cls, source: Source) -> Path:
        return bundled("models", "person.onnx") if source == cls.name else Path(source)

    def scan(self, image: Image, request: ScanRequest) -> Detections:
        """With a background, only the areas that differ from it are scanned again."""
        scales = self.scales(image, request.heights, request.smallest_seen)
        # In the dark, people may differ too little from the background to count as a change.
        if request.foreground is None or _level(image) < _DARK:
            responses = self._scan_windows(image, _whole(image, scales), request)
        else:
            responses = self._scan_changes(image, scales, request)
        responses = _of_fitting_size(responses, scales)
        size = (responses["box"][:, 2:] - responses["box"][:, :2]).max(axis=1)
        wanted = request.heights.allows(size) & (responses["score"] > request.floors.min())
        found = _hypotheses(_hidden_beyond(responses.compress(wanted), image.shape[1::-1]))
        return replace(found, box=_near_the_frame(found.box, image.shape[1::-1]))

    def empty(self) -> Detections:
        return _hypotheses(np.empty(0, _RESPONSE))

    def warm_up(self, image: Image) -> Detections:
        responses = self.respond(np.zeros((64, 64, 3), np.uint8), -1)[:1]
        responses["score"], responses["box"] = 0.99, (8, 8, 32, 72)
        responses["visible_box"] = responses["box"]
        return _hypotheses(responses)

    def height_range(self, heights: Heights, frame_size: tuple[int, int]) -> tuple[float, float]:
        usual = max(_USUAL_SMALLEST, min(frame_size) * _USUAL_SMALLEST_SHARE)
        largest = heights.largest or math.inf
        return heights.smallest or min(usual, largest), largest

    def score_maps(self, image: Image, heights: Heights) -> "DenseScores":
        scales = self.scales(image, heights)
        responses = self._scan_windows(image, _whole(image, scales), ScanRequest(np.zeros(1)), 0)
        found = _hypotheses(_of_fitting_size(responses, scales))
        return DenseScores(found.box, rescaled(found.type_scores, PROBABILITIES, MARGINS))

    def block_evidence(self, found: Detections) -> Floats:
        """Each part's visibility, from -1 for hidden to 1 for in view."""
        return 2 * found.visibility - 1

    def respond(self, picture: Image, floor: float = 0) -> Responses:
        """The network's outputs above `floor`. The picture's sides are multiples of 32."""
        feed = {INPUT: picture, FLOOR: np.array(floor, np.float32)}
        outputs = self._session.run(OUTPUTS, {name: feed[name] for name in self._inputs})
        responses = np.zeros(len(outputs[0]), _RESPONSE)
        for name, output in zip(OUTPUTS, outputs, strict=True):
            responses[name] = output
        return responses.compress(outputs[0] > floor)

    def scales(self, image: Image, heights: Heights, smallest_seen: float = 0) -> list[float]:
        """How much to resize the frame for each pass, from the pass for the smallest people."""
        rows, columns, _ = image.shape
        smallest, largest = self.height_range(heights, (columns, rows))
        usual = min(max(rows * columns, _SMALL_FRAME_PIXELS), _LEAST_SHRUNK_PIXELS)
        cheap = min(math.sqrt(usual / (rows * columns)), _MOST_ENLARGEMENT)
        scale = max(_LEAST_SIZE / smallest, min(cheap, _EASY_SIZE / smallest))
        if smallest_seen and not heights.smallest:
            scale = min(scale, max(_EASY_SIZE / smallest_seen, cheap))
        if rows * columns * scale**2 > MAX_SCANNED_PIXELS:
            raise CrowdviewError(
                f"Searching a {columns}x{rows} frame for people of {smallest:g} px needs too much "
                "memory. Raise --min-height."
            )
        scales = [scale]
        while scales[-1] * min(largest, rows, columns) > MOST_SIZE:
            scales.append(scales[-1] / _LEVEL_STEP)
        return scales

    def _scan_windows(
        self, image: Image, areas: list[Window], request: ScanRequest, floor: float = _LOWEST_SCORE
    ) -> Responses:
        """Each window's responses, in the frame's pixels."""
        if not areas:
            return np.empty(0, _RESPONSE)
        table = _brightening(image)
        pictures = [_picture(image, area, table) for area in areas]

        def run() -> bytes:
            found = []
            for area, picture in zip(areas, pictures, strict=True):
                responses = self.respond(picture, floor)
                left, top, right, bottom = area.shown
                across, down = (right - left) / picture.shape[1], (bottom - top) / len(picture)
                for name in ("box", "visible_box"):
                    responses[name] = responses[name] * ((across, down) * 2) + (left, top) * 2
                responses["scale"] = area.scale
                found.append(responses.compress(centred_in(responses["box"], [area])).tobytes())
            return b"".join(found)

        pixels = np.concatenate([picture.ravel() for picture in pictures])
        stored = request.remember(pixels, f"{self.digest} {areas} {floor}", run)
        return np.frombuffer(stored, _RESPONSE)

    def _scan_changes(self, image: Image, scales: list[float], request: ScanRequest) -> Responses:
        """New responses where the frame has changed, and the background's elsewhere.

        So someone who has stood still long enough to become part of the background is still found.
        """
        assert request.foreground is not None
        size, areas, kept = (image.shape[1], image.shape[0]), [], []
        with self._background_lock:
            still = self._still_responses(BackgroundKey(request), tuple(scales))
        changed = changes(request.foreground, size, still["box"][still["score"] > _STANDING_SCORE])
        for scale in scales:
            least = _LEAST_CHANGE if scale == scales[0] else _LEAST_COARSE_CHANGE
            own = windows(changed, size, scale, least, _SIDE_STEP)
            kept.append(still.compress((still["scale"] == scale) & ~centred_in(still["box"], own)))
            areas += own
        smallest = scales[0] * request.smallest_seen
        if (
            min(size) > _FULL_HD_SIDE
            and smallest < _CLEAR_SIZE / 1.5
            and not request.heights.smallest
        ):
            areas += _close_ups(changed, size, scales[0])
        found = [*kept, self._scan_windows(image, areas, request)]
        return np.frombuffer(b"".join(each.tobytes() for each in found), _RESPONSE)

    def _scan_background(self, key: BackgroundKey, scales: tuple[float, ...]) -> Responses:
        background = key.request.background
        assert background is not None
        return self._scan_windows(background, _whole(background, scales), key.request)


@dataclass(frozen=True, eq=False)
class DenseScores:
    """The `ScoreMaps` of every point of every pass."""

    boxes: Boxes
    type_scores: Floats

    def best_on(self, person: Boxes, least_iou: float) -> Floats:
        return self.type_scores[iou(person, self.boxes) >= least_iou].max(axis=0, initial=-np.inf)

    def heat(self, part_type: PartType, scale: float, size: tuple[int, int]) -> Floats:
        scores = self.type_scores[:, part_type]
        best = np.full(size[::-1], MARGINS.low, np.float32)
        rows = np.flatnonzero(scores > MARGINS.low)
        for row in rows[np.argsort(scores[rows])]:
            x, y, width, height = scale * self.boxes[row]
            centre = round(x + width / 2), round(y + height / 2)
            cv2.circle(
                best, centre, max(2, round(max(width, height) / 10)), (float(scores[row]),), -1
            )
        return np.asarray(cv2.GaussianBlur(best, (0, 0), 1), np.float32)


def _whole(image: Image, scales: Sequence[float]) -> list[Window]:
    return [Window.whole((image.shape[1], image.shape[0]), scale) for scale in scales]


def _close_ups(changed: Floats, size: tuple[int, int], scale: float) -> list[Window]:
    """Finer windows on the changes, or on the small ones, if they cost no more than a pass."""
    finer = min(_CLOSER * scale, _MOST_ENLARGEMENT)
    is_small = scale * (changed[:, 3] - changed[:, 1]) < _CLEAR_SIZE
    for chosen in (changed, changed[is_small]):
        areas = windows(chosen, size, finer, _LEAST_SIZE, _SIDE_STEP)
        pixels = sum((right - left) * (bottom - top) for (left, top, right, bottom), _, _ in areas)
        if pixels * finer**2 <= size[0] * size[1] * scale**2:
            return areas
    return []


def _level(image: Image) -> float:
    step = max(1, len(image) // 32)
    return max(float(image[::step, ::step, 1].mean()), 4)


def _brightening(image: Image) -> Image | None:
    """A gamma curve that lifts a dark frame, whose detail 8-bit arithmetic would lose."""
    if (level := _level(image)) >= _DARK:
        return None
    gamma = math.log(_DARK / 255) / math.log(level / 255)
    return np.round(255 * np.linspace(0, 1, 256) ** gamma).astype(np.uint8)


def _picture(image: Image, area: Window, table: Image | None) -> Image:
    """What the network is shown: the window, resized by about its scale."""
    left, top, right, bottom = area.shown
    picture: cv2.typing.MatLike = image[top:bottom, left:right]
    width, height = (
        _SIDE_STEP * max(round(side * area.scale / _SIDE_STEP), 1) for side in picture.shape[1::-1]
    )
    # Halving first keeps small people from aliasing, at far less cost than averaging areas.
    while min(picture.shape[1] / width, len(picture) / height) > 1.7:
        picture = cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    picture = cv2.resize(picture, (width, height))
    return np.asarray(picture if table is None else cv2.LUT(picture, table), np.uint8)


def _of_fitting_size(responses: Responses, scales: list[float]) -> Responses:
    """Each pass answers for the sizes that it sees best. Their ranges overlap."""
    scale, visible, box = (responses[name] for name in ("scale", "visible_box", "box"))
    size = scale * (visible[:, 2:] - visible[:, :2]).max(axis=1)
    whole = scale[:, None] * (box[:, 2:] - box[:, :2])
    longest = whole.max(axis=1)
    least = np.where(scale >= scales[0], 0.7 * _LEAST_SIZE, _LEAST_COARSE_SIZE)
    fits = (longest > least) & ((size < MOST_SIZE) | (scale == scales[-1])) & (whole > 1).all(1)
    responses = responses.compress(fits)
    responses["score"] = _for_footage(responses["score"], longest[fits])
    return responses


def _for_footage(scores: Floats, sizes: Floats) -> Floats:
    """Correct probabilities by each person's size in the pixels that the network saw."""
    odds = (scores / np.maximum(1 - scores, 1e-6)) ** _TRUST * math.exp(_CLEAR_LOG_ODDS)
    odds *= np.minimum(sizes / _CLEAR_SIZE, 1)
    return odds / (1 + odds)


def _hypotheses(responses: Responses) -> Detections:
    box = from_corners(responses["box"])
    visibility = 1 / (1 + np.exp(-responses["visibility"].astype(np.float32)))
    centres = box[:, None, :2] + (responses["parts"] + np.float32(0.5)) * box[:, None, 2:]
    sides = (box[:, 2:].max(axis=1)[:, None] * _PART_SIDES)[..., None].repeat(2, axis=-1)
    least_visible = np.where(_LAYOUT.has_part, visibility[:, None], 1).min(axis=-1)
    return Detections.build(
        box,
        responses["score"],
        part_type=_LAYOUT.best_types(1 - visibility),
        type_scores=responses["score"][:, None] * least_visible,
        part_boxes=np.concatenate([centres - sides / 2, sides], axis=-1),
        visible_box=from_corners(responses["visible_box"]),
        visibility=visibility,
    )


def _hidden_beyond(responses: Responses, size: tuple[int, ...]) -> Responses:
    """Nothing past the frame's border is in view, whatever the network says."""
    box = from_corners(responses["box"])
    centres = box[:, None, :2] + (responses["parts"] + np.float32(0.5)) * box[:, None, 2:]
    responses["visibility"][((centres < 0) | (centres > size)).any(axis=-1)] = -4
    responses["visible_box"] = np.clip(responses["visible_box"], 0, size * 2)
    return responses


def _near_the_frame(boxes: Boxes, size: tuple[int, ...]) -> Boxes:
    """Cut boxes a little beyond the border. Some labels stop at it and others go on, so this suits
    both, and what the network guesses farther out is unreliable."""
    corners = to_corners(boxes)
    inside = np.clip(corners, 0, size * 2)
    reach = np.tile(_MOST_OVERHANG * (inside[:, 2:] - inside[:, :2]) + 1, 2)
    return from_corners(np.clip(corners, inside - reach, inside + reach))


def open_session(path: Path, most_bytes: int = MAX_MODEL_BYTES) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # Frames run in parallel, which scales better than layers.
    options.log_severity_level = 4
    options.enable_mem_pattern = False  # It keeps a plan for each size, and windows have many.
    with file_errors("open the model", path):
        if path.stat().st_size > most_bytes:
            raise CrowdviewError(f"{path} is too large for this kind of model.")
        data = path.read_bytes()  # From bytes, a model cannot name other files to read.
    providers = [name for name in _PROVIDERS if name in onnxruntime.get_available_providers()]
    try:
        session = onnxruntime.InferenceSession(data, options, providers)
    except Exception as error:  # Its errors share no narrower base.
        raise CrowdviewError(f"{path} is damaged or is not an ONNX model.") from error
    return session


def _check_format(session: Any, path: Path) -> None:
    version = session.get_modelmeta().custom_metadata_map.get(FORMAT_KEY)
    if version is None:
        raise CrowdviewError(f"{path} is not a part network. Give one made by 'crowdview train'.")
    if version not in map(str, range(1, FORMAT_VERSION + 1)):
        raise CrowdviewError(f"{path} is from a newer crowdview.")
