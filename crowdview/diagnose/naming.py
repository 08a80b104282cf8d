"""How one run's settings differ from another's, in words fit for a legend."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from crowdview.core.parts import PartType
from crowdview.pipeline.runs import DetectedRun, Run

if TYPE_CHECKING:
    from crowdview.pipeline.settings import Settings


def name_among(settings: "Settings", runs: Iterable[Run]) -> str:
    """The method, and what sets these settings apart from the first run of that method."""
    for run in runs:
        if isinstance(run, DetectedRun) and run.settings.method is settings.method:
            return ", ".join([settings.method_name, *differences(settings, run.settings)])
    return settings.method_name


def differences(settings: "Settings", base: "Settings | None" = None) -> list[str]:
    """From `base`, which has the same method, or else from that method's defaults."""
    theirs = _phrases(base or type(settings)(settings.method_name))
    return [phrase for key, phrase in _phrases(settings).items() if phrase != theirs[key]]


def _phrases(settings: "Settings") -> dict[str, str]:
    constants, heights, model = settings.constants, settings.heights, settings.model
    phrases = {
        name: f"{about.label[0].lower()}{about.label[1:]} {getattr(constants, name):g}"
        for name, about in constants.described().items()
    }
    for part_type in PartType:
        state = "without" if part_type in settings.switched_off else "with"
        phrases[part_type.key] = f"{state} {part_type.label}"
    return phrases | {
        "model": model.name if isinstance(model, Path) else model or "usual model",
        "smallest": f"from {heights.smallest:g} px" if heights.smallest else "usual smallest size",
        "largest": f"up to {heights.largest:g} px" if heights.largest else "usual largest size",
        "exact": "exact scan" if settings.exact else "quick scan",
        "size_prior": "corrected size prior" if settings.size_prior else "learned size prior",
    }
