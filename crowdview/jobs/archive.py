"""The recordings of an archive, and the file that each one's result goes to."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from crowdview.core.errors import CrowdviewError
from crowdview.footage.opening import folder_contents, natural_key


@dataclass(frozen=True)
class Entry:
    source: Path
    target: Path
    name: str
    """What progress calls it."""


def entries_under(folder: Path, output: Path) -> list[Entry]:
    """Every video and every folder of images, at any depth. The results mirror the subfolders."""
    sources = list(_recordings(folder, set(), set()))
    if not sources:
        raise CrowdviewError(f"{folder} holds no videos or images, and nor do its subfolders.")
    paths = [s.relative_to(folder) if s != folder else Path(s.resolve().name) for s in sources]
    bare = [p if s.is_dir() else p.with_suffix("") for s, p in zip(sources, paths, strict=True)]
    names = [str(path) for path in bare]
    for longer in (paths, [f"{path}-{number}" for number, path in enumerate(paths, 1)]):
        uses = Counter(map(str.casefold, names))
        names = [n if uses[n.casefold()] == 1 else str(longer[i]) for i, n in enumerate(names)]
    return [
        Entry(source, output / f"{name}.txt", str(path))
        for source, name, path in zip(sources, names, paths, strict=True)
    ]


def entries_of(inputs: list[Path], output: Path) -> list[Entry]:
    """One for each input, side by side."""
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
    return [
        Entry(source, output / f"{name}.txt", str(source))
        for source, name in zip(inputs, names, strict=True)
    ]


def _recordings(folder: Path, visited: set[Path], image_folders: set[Path]) -> Iterator[Path]:
    if folder.resolve() in visited:
        return
    visited.add(folder.resolve())
    try:
        images, videos = folder_contents(folder)
        inner = [p for p in folder.iterdir() if p.is_dir() and not p.name.startswith(".")]
    except (OSError, CrowdviewError):
        yield folder  # Opening it fails in the same way, and that is reported with the rest.
        return
    if len(images) > len(videos) and images[0].parent not in image_folders:
        image_folders.add(images[0].parent)
        yield folder
    yield from videos
    # Links come last, so that one such as `latest` does not rename the folder that it points to.
    for subfolder in sorted(inner, key=lambda path: (path.is_symlink(), natural_key(path.name))):
        yield from _recordings(subfolder, visited, image_folders)
