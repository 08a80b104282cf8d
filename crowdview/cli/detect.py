"""`crowdview detect`: find people, and write them as MOT or into a project."""

import os
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from crowdview.cli.detector import DetectorOptions, with_detector_options
from crowdview.cli.files import guard_for
from crowdview.cli.options import Force, Frames, OutputCutoff, Workers, chosen_frames
from crowdview.core.errors import CrowdviewError
from crowdview.core.files import make_folder

if TYPE_CHECKING:
    from crowdview.pipeline.batch import Backend, BatchEntry
    from crowdview.pipeline.frame import FramePipeline

Inputs = Annotated[
    list[Path],
    typer.Argument(metavar="FOOTAGE...", help="Videos, or folders of images or recordings."),
]
# Text, since a Path forgets the slash that marks a folder.
Destination = Annotated[str, typer.Option("--output", "-o", metavar="PATH", help="Where to write.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on the Dask cluster at this address.")
]
Rescan = Annotated[bool, typer.Option("--rescan", help="Neither use nor keep stored results.")]

_SUFFIXES = (".txt", ".crowdview")


@with_detector_options
def detect(
    inputs: Inputs,
    destination: Destination,
    frames: Frames = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    cutoff: OutputCutoff = None,
    *,
    detector: DetectorOptions,
    rescan: Rescan = False,
    force: Force = False,
) -> None:
    """Find people. Writes a MOT .txt file, a project or a folder of .txt files.

    Several inputs give one file each. One folder, written to a folder, is an archive: each
    recording in it, at any depth, gives one file. Run a command again to resume it.
    """
    from crowdview.cli.detect_batch import Batch
    from crowdview.pipeline.frame import FramePipeline

    wanted, output = chosen_frames(frames), Path(destination)
    into_folder = destination.endswith(("/", os.sep)) or _is_folder(output, inputs)
    entries = _entries(inputs, output, into_folder)
    guard = guard_for(detector.files(), [entry.source for entry in entries])
    pipeline = FramePipeline(detector.ready())
    if pipeline.settings.candidates and len(entries) > 1:
        raise CrowdviewError("Candidates belong to one footage. Give each input its own command.")
    with closing(_backend(scheduler, pipeline, workers, reuse=not rescan)) as backend:
        if into_folder:
            make_folder(output)
        Batch(
            entries, guard, pipeline, backend, wanted, cutoff, force, into_folder, reuse=not rescan
        ).run()


def _is_folder(output: Path, inputs: list[Path]) -> bool:
    if output.is_dir():
        return True
    if output.suffix.lower() in _SUFFIXES and len(inputs) > 1:
        raise CrowdviewError(
            f"Several inputs give one file each, so give a folder in place of {output}."
        )
    if output.suffix.lower() in _SUFFIXES:
        return False
    # With a suffix such as .json, a format was meant. A date such as 2026.03.14 is no format.
    if len(inputs) > 1 or not (inputs[0].is_file() or output.suffix[1:].isalpha()):
        return True
    raise CrowdviewError(
        f"{output} must end in .txt, for MOT, .crowdview, for a project, or /, for a folder. "
        "'crowdview convert' makes other formats."
    )


def _entries(inputs: list[Path], output: Path, into_folder: bool) -> "list[BatchEntry]":
    from crowdview.pipeline.batch import BatchEntry, as_given, entries_of, entries_under

    if not into_folder:
        return [BatchEntry(inputs[0], output, as_given(inputs[0]).name)]
    if len(inputs) == 1 and not inputs[0].exists():
        raise CrowdviewError(f"{inputs[0]} does not exist. Give a video or a folder.")
    if len(inputs) == 1 and inputs[0].is_dir():
        return entries_under(inputs[0], output)
    return entries_of(inputs, output)


def _backend(
    address: str | None, pipeline: "FramePipeline", workers: int | None, reuse: bool
) -> "Backend":
    from crowdview.pipeline.batch import LocalBackend

    if address is None:
        return LocalBackend(pipeline, workers, reuse)
    if not find_spec("distributed"):
        raise CrowdviewError(
            "--scheduler needs Dask, which the extra 'cluster' brings. In crowdview's folder, "
            "run: pip install '.[cluster]'"
        )
    if not address.strip():
        raise CrowdviewError("--scheduler is empty. Give an address such as tcp://HOST:8786.")
    from crowdview.pipeline.cluster import ClusterBackend

    return ClusterBackend(address, pipeline, workers, reuse)
