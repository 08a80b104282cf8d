"""Work that was never given a name, to offer back later."""

import math
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from crowdview.core.errors import CrowdviewError
from crowdview.project.files import SUFFIX, own_locks_released, remove
from crowdview.project.footage_link import FootageLink
from crowdview.project.packing import to_bytes
from crowdview.project.runs import RunList
from crowdview.project.store import ProjectStore, unnamed_folder


@dataclass(frozen=True)
class UnnamedProject:
    """A summary of a project that was left without a name."""

    path: Path
    """For `Project.open`."""
    footage: FootageLink | None
    changed: datetime
    edits: int
    records: int
    runs: dict[bytes, float]
    """For each of `RunList.costly`, by its recipe: frames analysed, or infinity if finished."""

    @property
    def has_edits_or_records(self) -> bool:
        return bool(self.edits or self.records)

    @property
    def has_work(self) -> bool:
        return self.has_edits_or_records or bool(self.runs)

    def adds_to(self, others: list["UnnamedProject"]) -> bool:
        """Whether it holds work that none of the others does."""
        return self.has_edits_or_records or any(
            all(other.runs.get(recipe, 0) < frames for other in others)
            for recipe, frames in self.runs.items()
        )

    def discard(self) -> None:
        with own_locks_released():
            remove(self.path)


def unnamed_work() -> list[UnnamedProject]:
    """List the unnamed projects that hold work: those with edits or records first, then latest.

    The others are deleted, as is one that only repeats the runs of a later one.
    """
    kept: list[UnnamedProject] = []
    for project in unnamed_projects():
        if project.adds_to([other for other in kept if not other.has_edits_or_records]):
            kept.append(project)
        else:
            with suppress(CrowdviewError):
                project.discard()
    return sorted(kept, key=lambda project: not project.has_edits_or_records)


def unnamed_projects() -> list[UnnamedProject]:
    """List the unnamed projects, latest first, except those that are open or unreadable."""
    found = []
    with own_locks_released():
        for path in unnamed_folder().glob(f"*{SUFFIX}"):
            with suppress(CrowdviewError, OSError):
                found.append(_describe(path))
    return sorted(found, key=lambda project: project.changed, reverse=True)


def _describe(path: Path) -> UnnamedProject:
    changed = max(file.stat().st_mtime for file in path.parent.glob(f"{path.name}*"))
    with closing(ProjectStore.open(path, read_only=False)) as store, store.decoding():
        return UnnamedProject(
            path,
            FootageLink.load(store),
            datetime.fromtimestamp(changed),
            store.json("head")["length"],
            len(store.deletions("record/")),
            {
                to_bytes(run.recipe): math.inf if run.finished else len(run.analysed())
                for run in RunList(store).costly()
            },
        )
