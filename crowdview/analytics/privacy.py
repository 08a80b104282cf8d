"""Pixelation. Wherever there is doubt, it covers."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from crowdview.analytics.geometry import ScoredBoxes
from crowdview.analytics.people import SearchedHeights, long_gaps
from crowdview.core.arrays import Boxes, Floats, Image
from crowdview.core.boxes import iou, share_inside, to_corners
from crowdview.core.errors import CrowdviewError
from crowdview.core.table import NO_TRACK, BoxTable

_SPREAD = 0.6
"""Seconds before and after a box during which its place is covered too."""
_MARGIN = np.array([0.12, 0.1])
"""Added beside a box, and above and below it, as shares of its height."""
_BLOCKS_A_PERSON, _BLOCKS_BY_HAND = 10, 3
"""The most along a box's longer side. An area drawn by hand may be a single face."""
_SMALLEST_BLOCK = 8
_SHADE_STEP = 16
"""Exact averages, over many frames of someone moving, would give detail away."""
_SAME_BOX, _SAME_PERSON, _WITHIN = 0.999, 0.5, 0.8
_FAINT = 0.5


@dataclass(frozen=True, eq=False)
class Pixelation:
    """Call it with a frame's number and image to get a copy with the people pixelated."""

    found: ScoredBoxes
    """In frame order: every box, however weak, on the frames that `needed_frames` names."""
    times: Floats
    by_hand: Boxes = field(default_factory=lambda: np.zeros((0, 4)))
    """Covered on every frame."""
    spared: ScoredBoxes = field(default_factory=ScoredBoxes.none)
    """The one person to leave clear, in frame order."""

    def __call__(self, frame: int, image: Image) -> Image:
        around, spared = self._around(frame), self.spared.between(frame, frame)
        result = _pixelated(image, _with_margin(around.box), _BLOCKS_A_PERSON)
        # Where the spared person is faint they are likely hidden, and the face is another's.
        if len(spared) and spared.score[0] >= _FAINT:
            (window,) = _windows(spared.box[:1], outwards=False)
            others = _with_margin(self._others(frame, spared.box[0]))
            result[window] = _pixelated(image, others, _BLOCKS_A_PERSON)[window]
        return _pixelated(result, self.by_hand, _BLOCKS_BY_HAND)

    def caution(self, frames: range, searched: SearchedHeights) -> str:
        """A warning for whoever shares these frames."""
        bare = sum(not len(self._around(frame)) for frame in frames)
        nobody = f"Nobody was found to cover on {bare:,} of {len(frames):,} frames." * bool(bare)
        missed = "People can be missed, so look through the result before you share it."
        return " ".join(filter(None, [nobody, searched.caveat, missed]))

    def _around(self, frame: int) -> ScoredBoxes:
        near = needed_frames(range(frame, frame + 1), self.times)
        return self.found.between(near[0], near[-1])

    def _others(self, frame: int, spared: Boxes) -> Boxes:
        """Anyone who overlaps the spared person stays covered. Echoes of them do not count."""
        here = self.found.between(frame, frame)
        overlap, loose = iou(here.box, spared), here.track == NO_TRACK
        on_them = (overlap > _SAME_PERSON) | (share_inside(here.box, spared) > _WITHIN)
        own = (overlap > _SAME_BOX) | (loose & on_them & (here.score < _FAINT))
        labelled = np.flatnonzero(loose & np.isinf(here.score) & (overlap > _SAME_PERSON))
        if len(labelled):
            own[labelled[overlap[labelled].argmax()]] = True
        return here.box[~own]


def with_labels(found: ScoredBoxes, labels: Sequence[BoxTable]) -> ScoredBoxes:
    """Add every box of the label tables to the detections, whatever its score, in frame order."""
    tables = [
        ScoredBoxes(
            table.frame, table.box, np.full(len(table), np.inf), np.full(len(table), NO_TRACK)
        )
        for table in labels
    ]
    return ScoredBoxes.concatenate([found, *tables]).in_frame_order()


def needed_frames(frames: range, times: Floats, seconds: float = _SPREAD) -> range:
    """Widen a range of frames by `seconds` on both sides, and by at least one frame."""
    first = np.searchsorted(times, times[frames[0] - 1] - seconds) + 1
    last = np.searchsorted(times, times[frames[-1] - 1] + seconds, "right")
    return range(max(1, min(first, frames[0] - 1)), min(max(last, frames[-1] + 1), len(times)) + 1)


def person_at(
    found: ScoredBoxes, times: Floats, frame: int, point: tuple[float, float]
) -> ScoredBoxes:
    """Return the unbroken track of the person at a point. `found` is in frame order."""
    here = found.between(frame, frame)
    corners = to_corners(here.box)
    hit = (corners[:, :2] <= point).all(axis=1) & (corners[:, 2:] >= point).all(axis=1)
    here = here.take(hit & (here.track != NO_TRACK))
    if not len(here):
        raise CrowdviewError(
            f"Nobody is followed at {point[0]:g},{point[1]:g} on frame {frame}. "
            "Choose a point on the person, on a frame where they are in plain view."
        )
    off_centre = np.hypot(*(here.box[:, :2] + here.box[:, 2:] / 2 - point).T)
    path = found.take(found.track == here.track[off_centre.argmin()])
    piece = np.append(0, long_gaps(path.frame, times).cumsum())
    return path.take(piece == piece[np.searchsorted(path.frame, frame)])


def _with_margin(boxes: Boxes) -> Boxes:
    margin = boxes[:, 3:] * _MARGIN
    return np.hstack([boxes[:, :2] - margin, boxes[:, 2:] + 2 * margin])


def _windows(boxes: Boxes, outwards: bool = True) -> list[tuple[slice, slice]]:
    corners = to_corners(boxes).clip(0, 1e6)
    low, high = (np.floor, np.ceil) if outwards else (np.ceil, np.floor)
    edges = np.hstack([low(corners[:, :2]), high(corners[:, 2:])]).astype(int).tolist()
    return [(slice(top, bottom), slice(left, right)) for left, top, right, bottom in edges]


def _pixelated(source: Image, boxes: Boxes, most_blocks: int) -> Image:
    """Blocks lie on grids fixed to the frame, and where boxes overlap the coarsest wins."""
    target, (height, width) = source.copy(), source.shape[:2]
    wanted = (boxes[:, 2:].max(axis=1) / most_blocks).clip(_SMALLEST_BLOCK, 1024)
    sizes = 2 ** np.ceil(np.log2(wanted)).astype(int)
    for size in np.unique(sizes).tolist():
        padded = cv2.copyMakeBorder(source, 0, -height % size, 0, -width % size, cv2.BORDER_REFLECT)
        grid = (padded.shape[1] // size, padded.shape[0] // size)
        blocks = cv2.resize(padded, grid, interpolation=cv2.INTER_AREA)
        blocks = blocks // _SHADE_STEP * _SHADE_STEP + _SHADE_STEP // 2
        mosaic = cv2.resize(blocks, padded.shape[1::-1], interpolation=cv2.INTER_NEAREST)
        mask = np.zeros((height, width), np.uint8)
        for window in _windows(boxes[sizes == size]):
            mask[window] = 1
        cv2.copyTo(mosaic[:height, :width], mask, target)
    return target
