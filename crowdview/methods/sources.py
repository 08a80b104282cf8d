"""The code that a plug-in consists of, found without running it, to tell when it has changed."""

import ast
import hashlib
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib import invalidate_caches
from importlib.machinery import ModuleSpec, PathFinder
from importlib.metadata import PackageNotFoundError, version
from importlib.util import find_spec
from pathlib import Path

from crowdview.core.errors import CrowdviewError
from crowdview.core.files import file_digest

_MOST_BYTES, _MOST_FILES = 10_000_000, 5_000


@dataclass(frozen=True)
class Sources:
    digest: str = ""
    files: frozenset[Path] = frozenset()
    """The user's own code."""
    modules: frozenset[str] = frozenset()
    """The top-level names under which that is imported."""


def sources_of_file(path: Path) -> Sources:
    """A file, and all of the user's own modules and packages that it imports, however deeply."""
    return _follow({path: _read(path)}, set(), path.parent)


def sources_of_module(name: str) -> Sources:
    """As `sources_of_file`, for the whole package that holds this module."""
    return _follow({}, {name.partition(".")[0]}, None)


def _follow(texts: dict[Path, bytes], roots: set[str], folder: Path | None) -> Sources:
    invalidate_caches()
    waiting = roots | {name for text in texts.values() for name in _imports(text)}
    seen, own, libraries = {"crowdview", *sys.stdlib_module_names}, set(), []
    while waiting := waiting - seen:
        seen.add(name := waiting.pop())
        if not (spec := _find(name, folder)):
            continue
        places = [Path(each) for each in spec.submodule_search_locations or [spec.origin or ""]]
        if name not in roots and _is_library(places[0]):
            libraries.append((name, _release(name, spec)))
            continue
        own.add(name)
        for file in (f for p in places for f in (p.rglob("*.py") if p.is_dir() else [p])):
            texts[file] = _read(file)
            waiting.update(_imports(texts[file]))
            if len(texts) > _MOST_FILES:
                raise CrowdviewError(
                    f"The method imports over {_MOST_FILES:,} files that are not installed, as "
                    f"part of {name}. Install that package, or import less."
                )
    digest = hashlib.sha256(repr((sorted(texts.values()), sorted(libraries))).encode())
    return Sources(digest.hexdigest(), frozenset(texts), frozenset(own))


def _release(name: str, spec: ModuleSpec) -> str:
    """A library's version or, if it was installed under another name, a hash of its top file."""
    with suppress(PackageNotFoundError):
        return version(name)
    top = Path(spec.origin or "")
    return file_digest(top).hex() if top.is_file() else ""


def _read(path: Path) -> bytes:
    if path.stat().st_size > _MOST_BYTES:
        raise CrowdviewError(f"{path} is too large to be a method's code.")
    return path.read_bytes()


def _imports(text: bytes) -> Iterator[str]:
    """The top-level names that code imports, in functions too."""
    try:
        tree = ast.parse(text)
    except (SyntaxError, ValueError, RecursionError):
        return  # Running it reports that.
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]


def _find(name: str, folder: Path | None) -> ModuleSpec | None:
    """Where importing the name would look: in what is installed, then beside the plug-in."""
    beside = PathFinder.find_spec(name, [str(folder)]) if folder else None
    try:
        elsewhere = find_spec(name)
    except (ImportError, ValueError):
        elsewhere = None
    is_installed = elsewhere and elsewhere.origin and _is_library(Path(elsewhere.origin))
    return elsewhere if is_installed else beside or elsewhere


def _is_library(path: Path) -> bool:
    """Whether it is installed, or is compiled code, which cannot be loaded a second time."""
    if {"site-packages", "dist-packages"} & set(path.parts) or not path.exists():
        return True
    files = path.rglob("*") if path.is_dir() else [path]
    return any(file.suffix in (".so", ".pyd") for file in files)
