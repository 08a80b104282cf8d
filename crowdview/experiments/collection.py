"""A collection: a folder of footages, each with its truth."""

from dataclasses import dataclass, replace
from pathlib import Path

from crowdview.core.errors import CrowdviewError, file_errors
from crowdview.evaluate.sequences import (
    DETECTION_FILES,
    TRUTH_FILES,
    find_sequences,
    visible_entries,
)
from crowdview.footage.opening import VIDEO_SUFFIXES, folder_contents
from crowdview.project.exchange import means_project


@dataclass(frozen=True)
class Member:
    """One sequence of a collection."""

    name: str
    footage: Path
    """A video, a folder, or a project that knows where its footage is."""
    truth: Path
    candidates: Path | None = None


def find_members(folder: Path) -> tuple[list[Member], list[str]]:
    """The sequences that have both footage and truth, and the names of the others.

    A folder that has `gt.txt` itself is a collection of one.
    """
    if not folder.is_dir():
        raise CrowdviewError(
            f"{folder} is not a folder. Give a folder of footages and their truth."
        )
    if own := [folder / name for name in TRUTH_FILES if (folder / name).is_file()]:
        name = folder.resolve().name
        truths, footages = {name: own[0]}, {name: _footage_in(folder)}
    else:
        truths = find_sequences(folder, TRUTH_FILES)
        footages = _footages(folder) | {n: p for n, p in truths.items() if means_project(p)}
    members = [
        Member(name, footage, truths[name])
        for name, footage in sorted(footages.items())
        if footage and name in truths
    ]
    if not members:
        raise CrowdviewError(
            f"{folder} holds no footage with truth. Give each sequence a folder with its video or "
            "images and gt.txt, or put NAME.txt beside each NAME.mp4."
        )
    named = {name for name, footage in footages.items() if footage} | set(truths)
    return members, sorted(named - {member.name for member in members})


def with_candidates(members: list[Member], given: Path) -> list[Member]:
    """Give each sequence its own raw boxes.

    `given` is a file in each sequence's folder, a folder with a file for each sequence, or the
    file of a lone sequence.
    """
    found = find_sequences(given, DETECTION_FILES) if given.is_dir() else {}
    if any(member.name in found for member in members):
        paths = [found.get(member.name) for member in members]
    elif given.exists() and len(members) == 1:
        paths = [given]
    else:
        folders = (m.footage if m.footage.is_dir() else m.footage.parent for m in members)
        paths = [folder / given for folder in folders]
    for member, path in zip(members, paths, strict=True):
        if path is None or not path.exists() or paths.count(path) > 1:
            raise CrowdviewError(
                f"{given} gives {member.name} no candidates of its own. Give a folder with "
                f"{member.name}.txt in it, or a file in each sequence's folder, such as "
                "det/det.txt."
            )
    return [replace(member, candidates=path) for member, path in zip(members, paths, strict=True)]


def _footages(folder: Path) -> dict[str, Path | None]:
    found: dict[str, Path | None] = {}
    for entry in visible_entries(folder):
        if entry.is_dir():
            name, footage = entry.name, _footage_in(entry)
        else:
            name, footage = entry.stem, entry if entry.suffix.lower() in VIDEO_SUFFIXES else None
        if footage and found.setdefault(name, footage) != footage:
            raise CrowdviewError(
                f"Both {found[name]} and {footage} are named after one sequence. Move one of them."
            )
    return found


def _footage_in(folder: Path) -> Path | None:
    with file_errors("read", folder):
        images, videos = folder_contents(folder)
    if len(videos) == 1 and len(images) <= 1:
        return videos[0]
    return folder if images or videos else None
