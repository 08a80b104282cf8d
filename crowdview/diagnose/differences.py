"""How two runs differ, in their settings and in their detections."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from crowdview.core.arrays import Boxes, Ints
from crowdview.core.boxes import iou
from crowdview.core.detections import Detections
from crowdview.core.parts import PartType
from crowdview.pipeline.runs import DetectedRun, Run

if TYPE_CHECKING:
    from crowdview.pipeline.settings import Settings

_SAME_PERSON, _SAME_BOX = 0.5, 0.85


def run_name(settings: "Settings", runs: Iterable[Run]) -> str:
    """Name a run by its method, and by how it differs from the first run of that method."""
    for run in runs:
        if isinstance(run, DetectedRun) and run.settings.method is settings.method:
            return ", ".join([settings.method.name, *differences(settings, run.settings)])
    return settings.method.name


def differences(settings: "Settings", base: "Settings | None" = None) -> list[str]:
    """A phrase for each setting that differs from `base`, or else from the method's defaults."""
    base = base or settings.usual()
    # Constants that merely follow the model's defaults are no difference of their own.
    theirs = _phrases(base.with_source_of(settings)) | {"model": _phrases(base)["model"]}
    return [phrase for key, phrase in _phrases(settings).items() if phrase != theirs[key]]


def _phrases(settings: "Settings") -> dict[str, str]:
    constants, heights, model = settings.constants, settings.heights, settings.source
    phrases = {
        name: f"{about.label[0].lower()}{about.label[1:]} {getattr(constants, name):g}"
        for name, about in constants.described().items()
    }
    for part_type in PartType:
        state = "without" if part_type in settings.switched_off else "with"
        phrases[part_type.key] = f"{state} {part_type.label}"
    return phrases | {
        "model": model.name if isinstance(model, Path) else model,
        "smallest": f"from {heights.smallest:g} px" if heights.smallest else "usual smallest size",
        "largest": f"up to {heights.largest:g} px" if heights.largest else "usual largest size",
        "exact": "exact scan" if settings.exact else "quick scan",
        "size_prior": "corrected size prior" if settings.size_prior else "learned size prior",
    }


@dataclass(frozen=True, eq=False)
class Changes:
    added: Boxes
    lost: Boxes
    altered: Boxes
    """Moved, or of another type."""

    @property
    def summary(self) -> str:
        counts = {"added": len(self.added), "lost": len(self.lost), "altered": len(self.altered)}
        return ", ".join(f"{n} {word}" for word, n in counts.items() if n) or "no change"


def compare_detections(before: Detections, after: Detections, cutoff: float) -> Changes:
    """Find the added, lost and altered detections among those that reach the cut-off.

    Ids differ between scans, so detections are paired greedily by IoU.
    """
    before, after = before.take(before.score >= cutoff), after.take(after.score >= cutoff)
    old, new = pair_boxes(before.box, after.box)
    retyped = before.part_type[old] != after.part_type[new]
    altered = np.sort(new[retyped | (iou(before.box[old], after.box[new]) < _SAME_BOX)])
    return Changes(np.delete(after.box, new, 0), np.delete(before.box, old, 0), after.box[altered])


def pair_boxes(first: Boxes, second: Boxes) -> tuple[Ints, Ints]:
    """The rows of each that are the same person, paired greedily by IoU."""
    overlaps = iou(first[:, None], second)
    pairs = np.argwhere(overlaps > _SAME_PERSON)
    chosen, taken = {}, set()
    for one, other in pairs[np.argsort(-overlaps[tuple(pairs.T)], kind="stable")].tolist():
        if one not in chosen and other not in taken:
            chosen[one] = other
            taken.add(other)
    return np.array(list(chosen), np.int64), np.array(list(chosen.values()), np.int64)
