"""The evaluation protocols, by name."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from crowdview.core.arrays import Ints
from crowdview.core.errors import CrowdviewError
from crowdview.core.labels import Labels
from crowdview.core.table import BoxTable
from crowdview.evaluate.average_precision import area_under_envelope, envelope_at_101_recalls
from crowdview.evaluate.caltech import caltech_protocol
from crowdview.evaluate.mot17 import MOT20_DISTRACTORS, mot_protocol
from crowdview.evaluate.rules import MOT17_DISTRACTORS, MatchInput, Protocol


def _as_labelled(truth: BoxTable, detections: BoxTable, _classes: Sequence[str]) -> MatchInput:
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
            area_under_envelope,
            strict=True,
            first_of_equals=True,
            region_share=0.5,
        ),
        Protocol(
            "voc",
            "Pascal VOC: a detection whose best box is taken has no second choice",
            _as_labelled,
            area_under_envelope,
            first_of_equals=True,
            second_choice=False,
            region_share=0.5,
        ),
        Protocol(
            "coco",
            "COCO: the mean over ten IoUs, with at most 100 detections a frame",
            _ignored_as_crowds,
            envelope_at_101_recalls,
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
