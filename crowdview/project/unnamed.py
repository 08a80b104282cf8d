"""Work that was never given a name, to offer back after a crash."""

from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from crowdview.core.errors import CrowdviewError
from crowdview.project.closing import own_claims_ended
from crowdview.project.files import SUFFIX, remove
from crowdview.project.footage_link import FootageLink
from crowdview.project.store import Store, unnamed_folder


@dataclass(frozen=True)
class Unnamed:
    path: Path
    """For `Project.open`."""
    footage: FootageLink | None
    changed: datetime
    edits: int
    records: int

    @property
    def has_work(self) -> bool:
        """False if it holds nothing but runs, which can be made again."""
        return bool(self.edits or self.records)

    def discard(self) -> None:
        with own_claims_ended():
            remove(self.path)


def unnamed_work() -> list[Unnamed]:
    """Those that hold someone's work. The others are removed."""
    found = unnamed_projects()
    for project in found:
        if not project.has_work:
            with suppress(CrowdviewError):
                project.discard()
    return [project for project in found if project.has_work]


def unnamed_projects() -> list[Unnamed]:
    """Latest first. Those that a window has open are left out, as are those that do not open."""
    found = []
    with own_claims_ended():
        for path in unnamed_folder().glob(f"*{SUFFIX}"):
            with suppress(CrowdviewError, OSError):
                found.append(_describe(path))
    return sorted(found, key=lambda project: project.changed, reverse=True)


def _describe(path: Path) -> Unnamed:
    changed = max(file.stat().st_mtime for file in path.parent.glob(f"{path.name}*"))
    with closing(Store.open(path, read_only=False)) as store, store.decoding():
        return Unnamed(
            path,
            FootageLink.load(store),
            datetime.fromtimestamp(changed),
            store.json("head")["length"],
            len(store.erasure("record/")),
        )
