"""The evaluation protocols: each benchmark's rules, under the name that users choose it by."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import partial

import numpy as np

from crowdview.core.arrays import Floats, Ints
from crowdview.core.boxes import from_corners, to_corners
from crowdview.core.errors import CrowdviewError
from crowdview.core.labels import Labels
from crowdview.core.table import BoxTable
from crowdview.evaluate import averages, selection
from crowdview.evaluate.selection import MatchInput, Subset

MOT17_DISTRACTORS = frozenset({"person on vehicle", "static person", "distractor", "reflection"})
MOT20_DISTRACTORS = MOT17_DISTRACTORS | {"non motorized vehicle"}

SUBSETS = {
    "caltech": {
        "reasonable": Subset(50, 0.65),
        "all": Subset(20, 0.2),
        "partial": Subset(50, 0.65, 1),
        "heavy": Subset(50, 0.2, 0.65),
    },
    "citypersons": {
        "reasonable": Subset(50, 0.65),
        "small": Subset(50, 0.65, most_height=75),
        "heavy": Subset(50, 0.2, 0.65),
        "all": Subset(20, 0.2),
    },
}


class MatchOutcome(IntEnum):
    """What matching made of a detection."""

    FALSE_ALARM = 0
    HIT = 1
    IGNORED = 2


Prepare = Callable[[BoxTable, BoxTable, Sequence[str]], MatchInput]
"""Takes truth, detections and the truth's class names."""


@dataclass(frozen=True)
class Protocol:
    """The rules of one benchmark: who counts, how boxes are matched, and how AP is defined."""

    name: str
    summary: str
    prepare: Prepare
    average_precision: Callable[[Floats, int], float]
    """Takes the precision at each hit, by falling score, and the number of people."""
    ious: tuple[float, ...] = (0.5,)
    """Rising. AP is the mean over these. Curves, counts and marks are for the first."""
    strict: bool = False
    """An overlap must exceed the threshold, not just reach it."""
    first_of_equals: bool = False
    """Of two truth boxes with the same overlap, the earlier is taken rather than the later."""
    second_choice: bool = True
    """A detection skips matched boxes. If False, it is a false alarm when its best is matched."""
    region_share: float | None = None
    """The share of a detection that a region must hold, if that is not the IoU threshold."""
    cap: int | None = None
    """The most detections scored on one frame."""
    distractors: frozenset[str] = MOT17_DISTRACTORS
    """The classes of ignored truth on which a tracked box is no false alarm."""
    by_miss_rate: bool = False
    """The headline figure is the log-average miss rate rather than AP."""
    log_average_miss_rate: Callable[[Floats, Floats], float] = averages.caltech_miss_rate
    """Takes the curve's FPPI and miss rates."""
    has_jaccard_index: bool = False
    clips: bool = False
    """Boxes are cut at the picture's edge, where `size_of` knows it."""
    size_of: Callable[[int], tuple[int, int] | None] | None = None
    """Gives a frame's width and height."""
    ties_by_image_id: bool = False
    tie_key: Callable[[Ints], Ints] | None = None
    """Maps frames to sort keys for equal scores. None means frame order."""

    def inputs(self, truth: BoxTable, detections: BoxTable, classes: Sequence[str]) -> MatchInput:
        """The boxes as they are matched."""
        return self.prepare(self._clipped(truth), self._clipped(detections), classes)

    def sizes(self, frames: Ints) -> Floats:
        """Shape (frames, 2): each one's width and height, or NaN."""
        each, rows = np.unique(frames, return_inverse=True)
        known = (self.size_of(frame) if self.size_of else None for frame in each.tolist())
        return np.array([size or (np.nan, np.nan) for size in known], float).reshape(-1, 2)[rows]

    def _clipped(self, table: BoxTable) -> BoxTable:
        if not self.clips:
            return table
        size = self.sizes(table.frame)
        # CrowdHuman's kit keeps the top left corner a pixel inside.
        cut = from_corners(to_corners(table.box).clip(0, np.hstack([size - 1, size])))
        return replace(table, box=np.where(np.isnan(cut), table.box, cut))


def caltech_protocol(subset: str = "reasonable", *, bounded: bool = False) -> Protocol:
    """The protocol for a subset. `bounded` ignores truth at or past the edge of 640x480."""
    name, limits = _subset("caltech", subset)
    return Protocol(
        name + "-bounded" * bounded,
        f"Caltech, {subset} subset" + ", within its 640x480 bounds" * bounded,
        partial(selection.prepare_caltech, subset=limits, bounded=bounded),
        averages.all_point_ap,
        by_miss_rate=True,
    )


def citypersons_protocol(subset: str = "reasonable") -> Protocol:
    name, limits = _subset("citypersons", subset)
    return Protocol(
        name,
        f"CityPersons, {subset} subset",
        partial(selection.prepare_citypersons, subset=limits),
        averages.all_point_ap,
        cap=1000,
        by_miss_rate=True,
        log_average_miss_rate=averages.citypersons_miss_rate,
        ties_by_image_id=True,
    )


def _subset(benchmark: str, subset: str) -> tuple[str, Subset]:
    """The name of the subset's protocol, and its limits."""
    known = SUBSETS[benchmark]
    if subset not in known:
        raise CrowdviewError(f"There is no subset '{subset}'. Choose from {', '.join(known)}.")
    return benchmark if subset == "reasonable" else f"{benchmark}-{subset}", known[subset]


def mot_protocol(
    name: str, summary: str, distractors: frozenset[str], least_visible: float
) -> Protocol:
    """A MOTChallenge detection protocol, which leaves out hidden people and distractors."""
    objects = selection.MOT_OBJECTS - distractors
    prepare = partial(selection.prepare_mot, objects=objects, least_visible=least_visible)
    return Protocol(name, summary, prepare, averages.mot_ap, distractors=distractors)


PROTOCOLS = {
    protocol.name: protocol
    for protocol in (
        Protocol(
            "paper",
            "Every labelled person counts, however hidden",
            selection.as_labelled,
            averages.all_point_ap,
            strict=True,
            first_of_equals=True,
            region_share=0.5,
        ),
        Protocol(
            "voc",
            "Pascal VOC: a detection whose best box is taken has no second choice",
            selection.as_labelled,
            averages.all_point_ap,
            first_of_equals=True,
            second_choice=False,
            region_share=0.5,
        ),
        Protocol(
            "coco",
            "COCO: the mean over ten IoUs, with at most 100 detections a frame",
            selection.ignored_as_crowds,
            averages.coco_ap,
            ious=tuple(np.linspace(0.5, 0.95, 10).tolist()),
            cap=100,
            ties_by_image_id=True,
        ),
        caltech_protocol(),
        mot_protocol(
            "mot17", "MOT17Det: people under half visible are left out", MOT17_DISTRACTORS, 0.5
        ),
        mot_protocol(
            "mot20",
            "MOT20Det: people under a quarter visible are left out",
            MOT20_DISTRACTORS,
            0.25,
        ),
        Protocol(
            "crowdhuman",
            "CrowdHuman: miss rate and Jaccard index, with boxes cut at the picture's edge",
            selection.ignored_as_crowds,
            averages.crowdhuman_ap,
            strict=True,
            first_of_equals=True,
            by_miss_rate=True,
            log_average_miss_rate=averages.crowdhuman_miss_rate,
            has_jaccard_index=True,
            clips=True,
        ),
        citypersons_protocol(),
    )
}
"""One for each benchmark."""

WITH_SUBSETS = PROTOCOLS | {
    protocol.name: protocol
    for protocol in (
        *map(citypersons_protocol, SUBSETS["citypersons"]),
        *map(caltech_protocol, SUBSETS["caltech"]),
    )
}
"""Those and their other subsets, such as `citypersons-heavy`."""


def choose_protocol(protocol: str | Protocol, iou: float | None = None) -> Protocol:
    """The protocol of that name, with `iou` in place of its own thresholds if given."""
    if isinstance(protocol, str):
        if protocol not in WITH_SUBSETS:
            raise CrowdviewError(
                f"There is no protocol '{protocol}'. Choose from {', '.join(WITH_SUBSETS)}."
            )
        protocol = WITH_SUBSETS[protocol]
    if iou is None:
        return protocol
    if not 0 < iou <= 1:
        raise CrowdviewError(f"An IoU of {iou:g} is not possible. Give one above 0, up to 1.")
    return replace(protocol, ious=(float(iou),))


def fitted(protocol: Protocol, truth: Labels, *others: Labels) -> Protocol:
    """The protocol with what it needs to know of the frames: their sizes, or their image ids."""
    if protocol.clips and protocol.size_of is None:

        def size_of(frame: int) -> tuple[int, int] | None:
            return next(filter(None, (each.size_of(frame) for each in (truth, *others))), None)

        protocol = replace(protocol, size_of=size_of)
    return _with_tie_order(truth, protocol) if protocol.ties_by_image_id else protocol


def _with_tie_order(truth: Labels, protocol: Protocol) -> Protocol:
    """Rank equal scores by the truth's image ids, as pycocotools does."""
    ids = {n: info.image_id for n, info in truth.frames.items() if info.image_id is not None}
    if not ids:
        return protocol
    frames = np.array(sorted(ids))
    ranks = np.unique([ids[frame] for frame in frames.tolist()], return_inverse=True)[1]

    def tie_key(frame: Ints) -> Ints:
        row = np.searchsorted(frames, frame).clip(max=len(frames) - 1)
        return np.where(frames[row] == frame, ranks[row], len(frames) + frame)

    return replace(protocol, tie_key=tie_key)
