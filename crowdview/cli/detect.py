"""`crowdview detect`: find people, and write them as MOT or into a project."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from crowdview.cli import detector
from crowdview.cli.console import progress_bar, say
from crowdview.cli.detect_output import open_output
from crowdview.cli.options import Force, Frames, Output, Workers, chosen_frames
from crowdview.core.errors import CrowdviewError
from crowdview.core.frames import within_footage

if TYPE_CHECKING:
    from crowdview.jobs.finder import Finder

Inputs = Annotated[
    list[Path], typer.Argument(metavar="FOOTAGE...", help="Videos, or folders of images.")
]
Rescan = Annotated[bool, typer.Option("--rescan", help="Neither use nor keep stored scans.")]


def detect(
    inputs: Inputs,
    output: Output,
    frames: Frames = None,
    workers: Workers = None,
    method: detector.Method = None,
    model: detector.Model = None,
    min_height: detector.MinHeight = None,
    max_height: detector.MaxHeight = None,
    threshold: detector.Threshold = None,
    exact: detector.Exact = False,
    settings: detector.SettingsFile = None,
    rescan: Rescan = False,
    force: Force = False,
) -> None:
    """Find people. Writes a MOT .txt file, a project or, for several inputs, a folder."""
    from crowdview.jobs.finder import Finder

    wanted, outputs = chosen_frames(frames), _output_paths(inputs, output)
    finder = Finder(
        detector.chosen_settings(method, model, min_height, max_height, threshold, exact, settings)
    )
    failures = []
    for source, target in zip(inputs, outputs, strict=True):
        try:
            with progress_bar() as report:
                say(_detect_one(source, target, wanted, finder, workers, rescan, force, report))
        except CrowdviewError as error:
            failures.append(str(error))
    if failures:
        count = [f"{len(failures)} of {len(inputs)} inputs failed."] if len(inputs) > 1 else []
        raise CrowdviewError("\n".join(count + failures))


def _output_paths(inputs: list[Path], output: Path) -> list[Path]:
    if len(inputs) == 1 and not output.is_dir():
        if output.suffix.lower() not in (".txt", ".crowdview"):
            raise CrowdviewError(
                f"{output} must end in .txt, for MOT, or .crowdview, for a project. "
                "'crowdview convert' makes other formats."
            )
        return [output]
    # Recorders often give every camera's file the same name, so add folders until they differ.
    paths = [path.resolve() for path in inputs]
    for depth in range(max(len(path.parts) for path in paths)):
        names = [
            "-".join([*path.parent.parts[1:][::-1][:depth][::-1], path.stem]) for path in paths
        ]
        if len({name.casefold() for name in names}) == len(names):
            break
    else:
        names = [f"{path.stem}-{number}" for number, path in enumerate(paths, 1)]
    try:
        output.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise CrowdviewError(f"Cannot make the folder {output}: {error.strerror}.") from error
    return [output / f"{name}.txt" for name in names]


def _detect_one(
    source: Path,
    target: Path,
    wanted: range,
    finder: "Finder",
    workers: int | None,
    rescan: bool,
    force: bool,
    report: Callable[[str, int, int], None],
) -> str:
    from crowdview.footage import open_footage
    from crowdview.jobs.detection import Detection

    with (
        open_footage(source) as footage,
        open_output(target, footage, finder.settings, force) as write,
        Detection(footage, finder, workers, reuse=not rescan) as detection,
    ):
        for note in footage.notes:
            say(note)
        frames, boxes = within_footage(wanted, footage.frame_count), 0
        finder.warm_up(lambda: report("Compiling the detector, on this first run only", 0, 1))
        report(f"Detecting in {footage.name}", 0, len(frames))
        for done, result in enumerate(detection.results(frames), 1):
            write(result)
            boxes += len(result.detections)
            report(f"Detecting in {footage.name}", done, len(frames))
    return f"Wrote {boxes:,} detections on {len(frames):,} frames to {target}."
