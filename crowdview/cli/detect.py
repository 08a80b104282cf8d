"""`crowdview detect`: find people, and write them as MOT or into a project."""

from contextlib import closing
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from crowdview.cli import detector
from crowdview.cli.options import Force, Frames, Output, Workers, chosen_frames
from crowdview.core.errors import CrowdviewError

if TYPE_CHECKING:
    from crowdview.jobs.archive import Entry
    from crowdview.jobs.finder import Finder
    from crowdview.jobs.runner import Runner

Inputs = Annotated[
    list[Path],
    typer.Argument(metavar="FOOTAGE...", help="Videos, or folders of images or recordings."),
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on the Dask cluster at this address.")
]
Rescan = Annotated[bool, typer.Option("--rescan", help="Neither use nor keep stored results.")]

_SUFFIXES = (".txt", ".crowdview")


def detect(
    inputs: Inputs,
    output: Output,
    frames: Frames = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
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
    """Find people. Writes a MOT .txt file, a project or a folder of .txt files.

    Several inputs give one file each. One folder, written to a folder, is an archive: each
    recording in it, at any depth, gives one file. Run a command again to resume it.
    """
    from crowdview.cli.detect_batch import Batch
    from crowdview.jobs.finder import Finder

    wanted, into_folder = chosen_frames(frames), _is_folder(output, inputs)
    entries = _entries(inputs, output, into_folder)
    finder = Finder(
        detector.chosen_settings(method, model, min_height, max_height, threshold, exact, settings)
    )
    with closing(_runner(scheduler, finder, workers, reuse=not rescan)) as runner:
        if into_folder:
            _make_folder(output)
        Batch(entries, finder, runner, wanted, force, into_folder, reuse=not rescan).run()


def _is_folder(output: Path, inputs: list[Path]) -> bool:
    if len(inputs) > 1 or output.is_dir():
        return True
    if output.suffix.lower() in _SUFFIXES:
        return False
    # With a suffix such as .json, a format was meant. A date such as 2026.03.14 is no format.
    if not inputs[0].is_file() and not output.suffix[1:].isalpha():
        return True
    raise CrowdviewError(
        f"{output} must end in .txt, for MOT, or .crowdview, for a project, or be a folder. "
        "'crowdview convert' makes other formats."
    )


def _entries(inputs: list[Path], output: Path, into_folder: bool) -> "list[Entry]":
    from crowdview.jobs.archive import Entry, entries_of, entries_under

    if not into_folder:
        return [Entry(inputs[0], output, inputs[0].resolve().name)]
    if len(inputs) == 1 and not inputs[0].exists():
        raise CrowdviewError(f"{inputs[0]} does not exist. Give a video or a folder.")
    if len(inputs) == 1 and inputs[0].is_dir():
        return entries_under(inputs[0], output)
    return entries_of(inputs, output)


def _runner(address: str | None, finder: "Finder", workers: int | None, reuse: bool) -> "Runner":
    from crowdview.jobs.runner import ThisMachine

    if address is None:
        return ThisMachine(finder, workers, reuse)
    if not find_spec("distributed"):
        raise CrowdviewError(
            "--scheduler needs Dask, which the extra 'cluster' brings. In crowdview's folder, "
            "run: pip install '.[cluster]'"
        )
    if not address.strip():
        raise CrowdviewError("--scheduler is empty. Give an address such as tcp://HOST:8786.")
    from crowdview.jobs.cluster.runner import Cluster

    return Cluster(address, finder, workers, reuse)


def _make_folder(output: Path) -> None:
    try:
        output.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise CrowdviewError(f"Cannot make the folder {output}: {error.strerror}.") from error
