"""Detection in many recordings: the output of each, and the backend that runs them."""

import os
from collections import Counter
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Protocol

from crowdview.core.detections import FrameResult
from crowdview.core.errors import CrowdviewError
from crowdview.core.progress import Report
from crowdview.footage import Footage
from crowdview.footage.opening import VIDEO_SUFFIXES, folder_contents, natural_key
from crowdview.pipeline.frame import FramePipeline
from crowdview.pipeline.runner import DetectionRunner, reported_results

Results = Callable[[str, Report], Generator[FrameResult]]
"""Given the name of the stage and where to report it, yields each frame's result in order."""


@dataclass(frozen=True)
class BatchEntry:
    """One recording, and the file that its result goes to."""

    source: Path
    target: Path
    name: str
    """What progress calls it."""


def entries_under(folder: Path, output: Path) -> list[BatchEntry]:
    """An entry for every video and folder of images, at any depth.

    Targets mirror the subfolders.
    """
    sources = list(_recordings(folder, set(), set()))
    if not sources:
        raise CrowdviewError(f"{folder} holds no videos or images, and nor do its subfolders.")
    paths = [s.relative_to(folder) if s != folder else Path(s.resolve().name) for s in sources]
    names = [str(_bare(path, source)) for path, source in zip(paths, sources, strict=True)]
    for longer in (paths, [f"{path}-{number}" for number, path in enumerate(paths, 1)]):
        uses = Counter(map(str.casefold, names))
        names = [n if uses[n.casefold()] == 1 else str(longer[i]) for i, n in enumerate(names)]
    return [
        BatchEntry(source, output / f"{name}.txt", str(path))
        for source, name, path in zip(sources, names, paths, strict=True)
    ]


def entries_of(inputs: list[Path], output: Path) -> list[BatchEntry]:
    """An entry for each input, with distinctly named targets in the one folder `output`."""
    # Recorders often give every camera's file the same name, so add folders until they differ.
    paths = [_bare(as_given(path), path) for path in inputs]
    for depth in range(1, max(len(path.parts) for path in paths)):
        names = ["-".join(path.parts[1:][-depth:]) for path in paths]
        if len({name.casefold() for name in names}) == len(names):
            break
    else:
        names = [f"{path.name}-{number}" for number, path in enumerate(paths, 1)]
    return [
        BatchEntry(source, output / f"{name}.txt", str(source))
        for source, name in zip(inputs, names, strict=True)
    ]


def as_given(path: Path) -> Path:
    """Make a path absolute without following links."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def _bare(name: Path, source: Path) -> Path:
    """A folder such as 2026.03.14 has no suffix to lose."""
    return name if os.path.isdir(source) else name.with_suffix("")  # noqa: PTH112 (never raises)


def _recordings(folder: Path, visited: set[Path], image_folders: set[Path]) -> Iterator[Path]:
    if folder.resolve() in visited:
        return
    visited.add(folder.resolve())
    try:
        images, videos = folder_contents(folder)
        shown = [path for path in folder.iterdir() if not path.name.startswith(".")]
        inner = [path for path in shown if path.is_dir()]
        # Links to a disk that is not mounted must be reported, not passed over.
        broken = sorted(
            path
            for path in shown
            if path.suffix.lower() in {"", *VIDEO_SUFFIXES} and not path.exists()
        )
    except (OSError, CrowdviewError):
        yield folder  # Opening it fails in the same way, and that is reported with the rest.
        return
    if len(images) > len(videos) and images[0].parent not in image_folders:
        image_folders.add(images[0].parent)
        yield folder
    yield from videos + broken
    # Links come last, so that one such as `latest` does not rename the folder that it points to.
    for subfolder in sorted(inner, key=lambda path: (path.is_symlink(), natural_key(path.name))):
        yield from _recordings(subfolder, visited, image_folders)


class BackendLost(CrowdviewError):
    """The backend has failed, so the remaining recordings would fail too."""


class Backend(Protocol):
    """Where detection runs: on this machine, or on a cluster."""

    def begin(self, footage: Footage, frames: range, still_to_come: int) -> Results:
        """Queue a recording. Results must be taken in the order that recordings were begun."""

    def wants_more(self) -> bool:
        """Whether to begin another recording before taking the results of the first."""

    def close(self) -> None: ...


@dataclass(frozen=True)
class LocalBackend:
    """Detects on this machine, one recording at a time."""

    pipeline: FramePipeline
    workers: int | None
    reuse: bool

    def begin(self, footage: Footage, frames: range, still_to_come: int) -> Results:
        return partial(self._results, footage, frames)

    def wants_more(self) -> bool:
        return False

    def close(self) -> None:
        """Nothing outlives a recording."""

    def _results(
        self, footage: Footage, frames: range, stage: str, report: Report
    ) -> Generator[FrameResult]:
        with DetectionRunner(footage, self.pipeline, self.workers, self.reuse) as detection:
            yield from reported_results(detection, frames, stage, report)
