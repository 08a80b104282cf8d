"""The evaluation protocols: paper, VOC, COCO, Caltech and MOT, each with its definition of AP."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import partial

import numpy as np

from crowdview.core.arrays import Flags, Floats, Ints
from crowdview.core.boxes import to_corners, with_aspect
from crowdview.core.errors import CrowdviewError
from crowdview.core.labels import Labels
from crowdview.core.table import BoxTable
from crowdview.evaluate.overlaps import assign_by_iou, find_overlaps, labelled_visibility

MOT17_DISTRACTORS = frozenset({"person on vehicle", "static person", "distractor", "reflection"})

CALTECH_ASPECT = 0.41
CALTECH_HEIGHT_MARGIN = 1.25
CALTECH_BOUNDS = (5, 5, 635, 475)

MOT_LEAST_VISIBLE = 0.5
MOT_PEDESTRIAN = {"pedestrian"}
MOT_OBJECTS = {
    "car",
    "bicycle",
    "motorbike",
    "non motorized vehicle",
    "occluder",
    "occluder on the ground",
    "occluder full",
    "crowd",
}
"""The ignored classes that excuse no detection, unless a protocol names them as distractors."""


class MatchOutcome(IntEnum):
    """What matching made of a detection."""

    FALSE_ALARM = 0
    HIT = 1
    IGNORED = 2


@dataclass(frozen=True, eq=False)
class MatchInput:
    """Boxes prepared for matching, with a protocol's masks. Rows keep their order."""

    truth: BoxTable
    detections: BoxTable
    counted: Flags
    """The truth that is either found or missed. A detection that takes other truth is ignored."""
    region: Flags
    """The truth whose overlap is the share of a detection inside it, rather than IoU."""
    shared: Flags
    """The truth that any number of detections may take."""
    eligible: Flags
    """The detections that take part. The others are ignored."""
    excluded: Flags | None = None
    """The truth that no detection may take."""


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
    tie_key: Callable[[Ints], Ints] | None = None
    """Maps frames to sort keys for equal scores. None means frame order."""


def all_point_ap(precision: Floats, people: int) -> float:
    """All-point interpolated AP, as in Pascal VOC from 2010.

    Like the other definitions, it takes the precision at each hit, by falling score.
    """
    return float(np.maximum.accumulate(precision[::-1]).sum() / people)


def coco_ap(precision: Floats, people: int) -> float:
    """101-point interpolated AP, as in COCO."""
    hits = _first_hits_reaching(np.linspace(0, 1, 101), len(precision), people)
    if not len(hits):
        return 0.0
    return float(np.maximum.accumulate(np.maximum.reduceat(precision, hits)[::-1]).sum() / 101)


def mot_ap(precision: Floats, people: int) -> float:
    """11-point AP without interpolation, as in MOT17Det."""
    if not len(precision):
        return 0.0
    # Recall 0 is reached by the very first detection, whose precision is 0 unless it is a hit.
    at_zero = float(precision[0] == 1)
    hits = _first_hits_reaching(np.arange(1, 11) / 10, len(precision), people)
    return float((at_zero + precision[hits].sum()) / 11)


def _first_hits_reaching(recalls: Floats, hit_count: int, people: int) -> Ints:
    """The index of the first hit at each recall, compared as floats like the official tools."""
    needed = np.floor(recalls * people)
    needed += needed / people < recalls
    hits = np.maximum(needed, 1).astype(np.int64) - 1
    return hits[hits < hit_count]


@dataclass(frozen=True)
class CaltechSubset:
    least_height: float
    least_visible: float
    most_visible: float = np.inf


CALTECH_SUBSETS = {
    "reasonable": CaltechSubset(50, 0.65),
    "all": CaltechSubset(20, 0.2),
    "partial": CaltechSubset(50, 0.65, 1),
    "heavy": CaltechSubset(50, 0.2, 0.65),
}


def caltech_protocol(subset: str = "reasonable", *, bounded: bool = False) -> Protocol:
    """The protocol for a subset. `bounded` ignores truth at or past the edge of 640x480."""
    if subset not in CALTECH_SUBSETS:
        raise CrowdviewError(
            f"There is no subset '{subset}'. Choose from {', '.join(CALTECH_SUBSETS)}."
        )
    limits = CALTECH_SUBSETS[subset]

    def prepare(truth: BoxTable, detections: BoxTable, _classes: Sequence[str]) -> MatchInput:
        visible = labelled_visibility(truth)
        # The benchmark gives unoccluded people infinite visibility, to keep them out of `partial`.
        visible = np.where(visible < 1, visible, np.inf)
        counted = ~truth.ignore & ~truth.region & (truth.box[:, 3] >= limits.least_height)
        counted &= (visible >= limits.least_visible) & (visible <= limits.most_visible)
        if bounded:
            corners = to_corners(truth.box)
            counted &= np.all(
                (corners[:, :2] >= CALTECH_BOUNDS[:2]) & (corners[:, 2:] <= CALTECH_BOUNDS[2:]), 1
            )
        return MatchInput(
            replace(
                truth,
                box=np.where(counted[:, None], with_aspect(truth.box, CALTECH_ASPECT), truth.box),
            ),
            replace(detections, box=with_aspect(detections.box, CALTECH_ASPECT)),
            counted=counted,
            region=~counted,
            shared=~counted,
            eligible=detections.box[:, 3] >= limits.least_height / CALTECH_HEIGHT_MARGIN,
        )

    summary = f"Caltech, {subset} subset" + (", within its 640x480 bounds" if bounded else "")
    name = "caltech" + ("" if subset == "reasonable" else f"-{subset}") + "-bounded" * bounded
    return Protocol(name, summary, prepare, all_point_ap, by_miss_rate=True)


MOT20_DISTRACTORS = MOT17_DISTRACTORS | {"non motorized vehicle"}


def mot_protocol(name: str, summary: str, distractors: frozenset[str]) -> Protocol:
    """A MOTChallenge detection protocol, which leaves out hidden people and distractors."""
    prepare = partial(_prepare_mot, objects=MOT_OBJECTS - distractors)
    return Protocol(name, summary, prepare, mot_ap, distractors=distractors)


def _prepare_mot(
    truth: BoxTable, detections: BoxTable, classes: Sequence[str], objects: Collection[str]
) -> MatchInput:
    visibility = labelled_visibility(truth)
    hidden = visibility < MOT_LEAST_VISIBLE
    # The benchmark does not read its own flag column. Other labels have nothing else to go by.
    pedestrian = of_class(truth, classes, MOT_PEDESTRIAN) & ~np.isnan(truth.visibility)
    counted = (pedestrian | ~truth.ignore) & ~truth.region & ~hidden
    excusing = hidden | (truth.ignore & ~of_class(truth, classes, objects) & ~pedestrian)
    return MatchInput(
        truth,
        detections,
        counted=counted,
        region=truth.region,
        shared=truth.region,
        eligible=~_assigned_to(excusing, truth, detections),
        excluded=~counted & ~truth.region,
    )


def _assigned_to(wanted: Flags, truth: BoxTable, detections: BoxTable) -> Flags:
    """The detections that fall to `wanted` truth when each frame is matched one to one."""
    pairs = find_overlaps(detections, truth, 0.5)
    pairs = pairs.take((pairs.iou >= 0.5) & ~truth.region[pairs.second])
    frame = detections.frame[pairs.first]
    frames = np.unique(frame[wanted[pairs.second]])
    assigned = np.zeros(len(detections), bool)
    for start, stop in np.searchsorted(frame, np.stack([frames, frames + 1], axis=1)):
        first, second = pairs.first[start:stop], pairs.second[start:stop]
        assigned[first[assign_by_iou(first, second, pairs.iou[start:stop]) & wanted[second]]] = True
    return assigned


def of_class(truth: BoxTable, classes: Sequence[str], names: Collection[str]) -> Flags:
    """Mask of the truth boxes whose class is among `names`."""
    return np.isin(truth.class_index, [i for i, name in enumerate(classes) if name in names])


def _as_labelled(truth: BoxTable, detections: BoxTable, _classes: Sequence[str]) -> MatchInput:
    """Count everybody who is not marked as ignored."""
    ignored = truth.ignore | truth.region
    everyone = np.ones(len(detections), bool)
    return MatchInput(truth, detections, ~ignored, truth.region, shared=ignored, eligible=everyone)


def _ignored_as_crowds(truth: BoxTable, detections: BoxTable, classes: Sequence[str]) -> MatchInput:
    """COCO's only way to ignore a box is to call it a crowd."""
    prepared = _as_labelled(truth, detections, classes)
    return replace(prepared, region=~prepared.counted)


PROTOCOLS = {
    protocol.name: protocol
    for protocol in (
        Protocol(
            "paper",
            "Every labelled person counts, however hidden",
            _as_labelled,
            all_point_ap,
            strict=True,
            first_of_equals=True,
            region_share=0.5,
        ),
        Protocol(
            "voc",
            "Pascal VOC: a detection whose best box is taken has no second choice",
            _as_labelled,
            all_point_ap,
            first_of_equals=True,
            second_choice=False,
            region_share=0.5,
        ),
        Protocol(
            "coco",
            "COCO: the mean over ten IoUs, with at most 100 detections a frame",
            _ignored_as_crowds,
            coco_ap,
            ious=tuple(np.linspace(0.5, 0.95, 10).tolist()),
            cap=100,
        ),
        caltech_protocol(),
        mot_protocol(
            "mot17", "MOT17Det: people under half visible are left out", MOT17_DISTRACTORS
        ),
        mot_protocol(
            "mot20",
            "MOT20Det: as mot17, and non-motorized vehicles are distractors",
            MOT20_DISTRACTORS,
        ),
    )
}


def choose_protocol(protocol: str | Protocol, iou: float | None = None) -> Protocol:
    """The protocol of that name, with `iou` in place of its own thresholds if given."""
    if isinstance(protocol, str):
        if protocol not in PROTOCOLS:
            raise CrowdviewError(
                f"There is no protocol '{protocol}'. Choose from {', '.join(PROTOCOLS)}."
            )
        protocol = PROTOCOLS[protocol]
    if iou is None:
        return protocol
    if not 0 < iou <= 1:
        raise CrowdviewError(f"An IoU of {iou:g} is not possible. Give one above 0, up to 1.")
    return replace(protocol, ious=(float(iou),))


def with_tie_order(truth: Labels, protocol: Protocol) -> Protocol:
    """Under `coco`, rank equal scores by the truth's image ids, as pycocotools does."""
    if protocol.name != "coco":
        return protocol
    ids = {n: info.image_id for n, info in truth.frames.items() if info.image_id is not None}
    if not ids:
        return protocol
    frames = np.array(sorted(ids))
    ranks = np.unique([ids[frame] for frame in frames.tolist()], return_inverse=True)[1]

    def tie_key(frame: Ints) -> Ints:
        row = np.searchsorted(frames, frame).clip(max=len(frames) - 1)
        return np.where(frames[row] == frame, ranks[row], len(frames) + frame)

    return replace(protocol, tie_key=tie_key)
