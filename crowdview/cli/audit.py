"""`crowdview audit`: list the likely errors in truth."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from crowdview.cli.console import progress_bar, say
from crowdview.cli.detector import DetectorOptions, with_detector_options
from crowdview.cli.files import load_footage, load_labels
from crowdview.cli.options import AsJson, FrameOffset, Person, Source
from crowdview.core.errors import CrowdviewError

if TYPE_CHECKING:
    from crowdview.audit.finding import Finding
    from crowdview.core.labels import Labels
    from crowdview.footage import Footage
    from crowdview.pipeline.settings import Settings

Detections = Annotated[
    list[Path] | None,
    typer.Option(
        metavar="FILE",
        help="Use these detections. Repeat it, or add a detector option, for a second opinion.",
    ),
]
Kinds = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="List only this kind of finding, such as gap. Repeatable."),
]


@with_detector_options
def audit(
    source: Source,
    truth: Annotated[Path, typer.Argument(help="A label file, or a project.")],
    detections: Detections = None,
    as_json: AsJson = False,
    kind: Kinds = None,
    *,
    detector: DetectorOptions,
    person: Person = None,
    frame_offset: FrameOffset = None,
) -> None:
    """List the likely errors in ground truth, the likeliest first."""
    from crowdview.audit import ranking
    from crowdview.audit.background import BackgroundCheck

    kinds = _known_kinds(kind)
    with load_footage(source) as footage:
        labels = load_labels(truth, footage, person, frame_offset, role="truth", allow_empty=True)
        runs = [
            load_labels(path, footage, person, role="detections", like=labels, allow_empty=True)
            for path in dict.fromkeys(detections or ())
        ]
        if not runs or detector.any_given:
            runs.append(detect_all(footage, detector.ready()))
        findings = ranking.audit(labels, runs, BackgroundCheck(footage))
        total = footage.frame_count
    audited = len(ranking.audited_frames(labels, runs, total))
    if not audited and not findings:
        raise CrowdviewError(
            f"Nothing was audited: the detections cover no frame that {truth} labels. "
            "Give detections of the same frames, or leave out --detections."
        )
    if audited < total:
        say(f"Audited {audited:,} of {total:,} frames. The others lack truth or detections.")
    findings = [finding for finding in findings if finding.kind in kinds]
    if as_json:
        print(json.dumps({"findings": [finding.to_json() for finding in findings]}, indent=2))
    else:
        where = " on the audited frames" * (audited < total)
        nothing = "Nothing of that kind" if kind else "Nothing"
        print("\n".join(map(_line, findings)) or f"{nothing} looks wrong{where}.")


def _known_kinds(names: list[str] | None) -> list[str]:
    """The kinds to list: those named, or all."""
    from crowdview.audit.finding import FindingKind

    known = [kind.value for kind in FindingKind if kind is not FindingKind.FLAGGED]
    if unknown := [name for name in names or () if name not in known]:
        raise typer.BadParameter(
            f"{unknown[0]!r} is not one of {', '.join(known)}.", param_hint="--kind"
        )
    return names or known


def detect_all(footage: "Footage", settings: "Settings") -> "Labels":
    import numpy as np

    from crowdview.core.labels import Labels
    from crowdview.core.table import BoxTable
    from crowdview.pipeline.frame import FramePipeline
    from crowdview.pipeline.runner import find_boxes

    with progress_bar() as report:
        found = find_boxes(
            footage, range(1, footage.frame_count + 1), FramePipeline(settings), report
        )
    boxes = BoxTable.build(found.frame, found.box, score=found.score, track=found.track)
    return Labels(boxes, covered=np.arange(1, footage.frame_count + 1))


def _line(finding: "Finding") -> str:
    frames = f"{finding.frames[0]}:{finding.frames[-1]}"
    box = ",".join(f"{side:.0f}" for side in finding.box)
    where = f"{frames:<12} frame {finding.frame} at {box}"
    rank = f"{finding.score:.2f}  {'likely' if finding.is_likely else 'hint':<6}"
    return f"{rank}  {finding.kind.label:<15} {where:<46} {finding.reason}"
