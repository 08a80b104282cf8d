"""The pixelation options of `crowdview render`."""

import math
import re
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Annotated

import typer

from crowdview.cli.console import say
from crowdview.core.errors import CrowdviewError
from crowdview.core.progress import Report

if TYPE_CHECKING:
    from crowdview.analytics.privacy import Pixelation
    from crowdview.core.arrays import Image
    from crowdview.core.labels import Labels
    from crowdview.footage import Footage
    from crowdview.pipeline.settings import Settings

Pixelate = Annotated[
    bool, typer.Option("--pixelate", help="Find and cover everyone, and every labelled box too.")
]
Except = Annotated[
    str | None,
    typer.Option("--except", metavar="FRAME:X,Y", help="Leave clear the person who is there."),
]
Cover = Annotated[
    list[str] | None,
    typer.Option(metavar="X,Y,W,H", help="Pixelate this area too. May be given several times."),
]


class Pixelator:
    """Detects when first called, so that an output that cannot be written fails before that."""

    def __init__(
        self,
        footage: "Footage",
        frames: range,
        labels: "Sequence[Labels]",
        spare: str | None,
        covers: list[str] | None,
        settings: "Settings",
        report: Report,
    ) -> None:
        self._footage, self._frames, self._labels, self._report = footage, frames, labels, report
        self._settings = settings
        self._covers = [_numbers(text, "--cover", "X,Y,W,H") for text in covers or ()]
        self._spare = _numbers(spare, "--except", "FRAME:X,Y") if spare else None
        for x, y, width, height in self._covers:
            if min(width, height, footage.width - x, footage.height - y) <= 0:
                raise CrowdviewError("An area given to --cover holds none of the picture.")
        if self._spare and not frames[0] <= self._spare[0] <= frames[-1]:
            raise CrowdviewError(f"--except needs a frame from {frames[0]} to {frames[-1]}.")

    def __call__(self, frame: int, image: "Image") -> "Image":
        return self._pixelation(frame, image)

    @cached_property
    def _pixelation(self) -> "Pixelation":
        import numpy as np

        from crowdview.analytics import privacy
        from crowdview.analytics.found import Found
        from crowdview.pipeline.runner import find_boxes

        times, spared = self._footage.times(), Found.none()
        needed = privacy.needed_frames(self._frames, times)
        found = find_boxes(self._footage, needed, self._settings, self._report)
        if self._spare:
            frame, x, y = self._spare
            spared = privacy.person_at(found, times, int(frame), (x, y))
        found = privacy.with_labels(found, [labels.people() for labels in self._labels])
        pixelation = privacy.Pixelation(found, times, np.reshape(self._covers, (-1, 4)), spared)
        say(pixelation.caution(self._frames))
        return pixelation


def _numbers(text: str, option: str, form: str) -> list[float]:
    try:
        numbers = [float(part) for part in re.split("[:,]", text)]
    except ValueError:
        numbers = []
    if len(numbers) != len(re.split("[:,]", form)) or not all(0 <= n < math.inf for n in numbers):
        raise CrowdviewError(f"'{text}' does not suit {option}. Write {form}, in pixels.")
    return numbers
