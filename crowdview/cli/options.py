"""Options that several commands share."""

import math
import re
from pathlib import Path
from typing import Annotated, Any

import typer

from crowdview.core.errors import CrowdviewError
from crowdview.core.frames import ALL_FRAMES, parse_frames

Source = Annotated[Path, typer.Argument(metavar="FOOTAGE", help="A video, or a folder of images.")]
SourceOrProject = Annotated[
    Path, typer.Argument(metavar="FOOTAGE", help="A video, a folder of images, or a project.")
]
Output = Annotated[Path, typer.Option("--output", "-o", help="Where to write.")]
Force = Annotated[bool, typer.Option("--force", help="Replace an existing output.")]
Protocol = Annotated[
    str,
    typer.Option(
        metavar="NAME",
        help="paper, voc, coco, caltech, mot17, mot20, crowdhuman or citypersons. A subset is "
        "named as in citypersons-heavy.",
    ),
]
Iou = Annotated[float | None, typer.Option(metavar="T", help="The overlap that a hit needs.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Frames = Annotated[
    str | None,
    typer.Option(metavar="FIRST:LAST[:STEP]", help="Only these frames, from 1, ends included."),
]
Workers = Annotated[
    int | None, typer.Option(min=1, max=256, metavar="N", help="Pictures to scan at once.")
]
FootageOfLabels = Annotated[
    Path | None, typer.Option("--footage", help="The footage that the labels belong to.")
]
Person = Annotated[str | None, typer.Option(metavar="CLASS", help="The class that means a person.")]
FrameOffset = Annotated[
    int | None, typer.Option(metavar="N", help="Add N to the frame numbers of the labels.")
]
Start = Annotated[
    str | None,
    typer.Option(metavar="TIME", help="When the recording began, as '2026-03-14 09:30:00'."),
]


def cutoff_option(help: str) -> Any:
    return typer.Option(metavar="SCORE", help=help, callback=_finite_cutoff)


def _finite_cutoff(cutoff: float | None) -> float | None:
    if cutoff is not None and not math.isfinite(cutoff):
        raise CrowdviewError("--cutoff must be a finite number.")
    return cutoff


def numbers_in(text: str, option: str, form: str) -> list[float]:
    """Parse an option's numbers, which `form` names, as in `FRAME:X,Y`."""
    try:
        numbers = [float(part) for part in re.split("[:,]", text)]
    except ValueError:
        numbers = []
    if len(numbers) != len(re.split("[:,]", form)) or not all(0 <= n < math.inf for n in numbers):
        raise CrowdviewError(f"'{text}' does not suit {option}. Write {form}, in pixels.")
    return numbers


def chosen_frames(text: str | None) -> range:
    """The frames of `--frames`, or all of them."""
    return ALL_FRAMES if text is None else parse_frames(text)


OutputCutoff = Annotated[
    float | None, cutoff_option("Leave out weaker boxes and, if there are tracks, boxes on none.")
]
