"""What an export would lose, said before it is written."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from crowdview.core.errors import prefixed
from crowdview.core.labels import Labels
from crowdview.core.table import NO_TRACK
from crowdview.formats.attributes import AREA
from crowdview.formats.export import Export
from crowdview.formats.writing import writable

if TYPE_CHECKING:
    from crowdview.footage import Footage


def _skips_frames(labels: Labels) -> bool:
    covered = labels.covered
    return covered is not None and len(covered) > 0 and covered[-1] != len(covered)


_HAS: dict[str, Callable[[Labels], object]] = {
    "tracks": lambda labels: (labels.boxes.track != NO_TRACK).any(),
    "visibility": lambda labels: not np.isnan(labels.boxes.visibility).all(),
    "ignore flags": lambda labels: labels.boxes.ignore.any(),
    "ignore regions": lambda labels: labels.boxes.region.any(),
    "occluded flags": lambda labels: labels.boxes.occluded.any(),
    "visible boxes": lambda labels: not np.isnan(labels.boxes.visible_box).all(),
    "keyframes": lambda labels: not labels.boxes.keyframe.all(),
    "outside marks": lambda labels: len(labels.outside),
    "attributes": lambda labels: any(a and a.keys() - {AREA} for a in labels.boxes.attributes),
    "image names": lambda labels: any(info.name for info in labels.frames.values()),
    "unlabelled frames": _skips_frames,
}


def export_losses(labels: Labels, format: str, *, footage: "Footage | None" = None) -> list[str]:
    """Sentences for the user; none if the format holds everything."""
    entry = writable(format)
    lacking = [what for what in entry.lacks if _HAS[what](labels)]
    found = [f"{entry.title} cannot hold {', '.join(lacking)}."] if lacking else []
    return found + [
        prefixed(f"{entry.title}: ", loss) for loss in entry.losses(Export(labels, footage))
    ]
