"""NOTICES.txt and licences/, from the list of files that PyInstaller puts in the bundle."""

import os
import re
import shutil
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from origins import Origin, origin_of

_HERE = Path(__file__).resolve().parent
_ROOT = _HERE.parents[1]
_OUR_FOLDERS = [_ROOT / name for name in ("crowdview", "models", "resources", "packaging")]
_CARRIED = re.compile(r"\.libs/|\.dylibs/|\.[ot]tf$")
"""A wheel's own licence may be silent on these."""

_OPENING = """\
crowdview's own code is under the MIT licence, in LICENSE. This bundle also holds the work of
others, listed below. The texts of their licences are in licences/."""
_GPL = """\
It holds x264 and x265, which are under the GPL. So whoever passes the bundle on must do so under
the GPL, version 3 (licences/GPL-3.txt), with the source of everything in it. It has no warranty.
These licences grant no patents on H.264 or H.265."""
_CONFLICT = """\
This build of OpenCV holds {}.
Those terms conflict with the GPL. You may use this bundle, but do not pass it on before you have
read docs/bundle.md."""
_QT = """\
Qt and PySide6 are used under the LGPL, version 3. They are separate libraries, in
_internal/PySide6 and _internal/shiboken6, and you may replace them with builds of your own."""


def write_notices(entries: Iterable[tuple[str, str, str]], bundle: Path) -> None:
    """Each entry is a name in the bundle, the file that it came from, and a kind."""
    sources = {
        Path(name).as_posix(): Path(source).resolve()
        for name, source, kind in entries
        if kind != "SYMLINK" and source not in (None, "-") and name != "base_library.zip"
    }
    owners = {
        name: origin_of(source)
        for name, source in sources.items()
        if not any(map(source.is_relative_to, _OUR_FOLDERS))
    }
    origins = {origin for origin in owners.values() if origin and origin.name != "crowdview"}
    known = tomllib.loads((_HERE / "parts.toml").read_text("utf-8"))["part"]
    parts = [part for part in known if any(re.search(part["files"], name) for name in sources)]
    unidentified = [
        name
        for name, owner in owners.items()
        if not owner
        or (_CARRIED.search(name) and not any(re.search(p["files"], name) for p in parts))
    ]
    folder = bundle / "licences"
    folder.mkdir()
    paragraphs = [
        _OPENING,
        *_terms(parts),
        _heading("Packages"),
        *(_package(origin, folder) for origin in sorted(origins, key=lambda o: o.name.lower())),
        _heading("Carried inside those packages"),
        *(_part(part, folder) for part in parts),
    ]
    if unidentified:
        paragraphs += [_heading("Not identified"), "\n".join(sorted(unidentified))]
        print(f"NOTICES.txt lists {len(unidentified)} files of unknown origin. See parts.toml.")
    (bundle / "NOTICES.txt").write_text("\n\n".join(paragraphs) + "\n", "utf-8")


def _terms(parts: list[dict[str, Any]]) -> list[str]:
    import cv2

    if not any(part["licence"].startswith("GPL") for part in parts):
        return [_QT]
    conflicts = []
    if re.search(r"Intel IPP: +\d", cv2.getBuildInformation()):
        conflicts.append("Intel IPP, which has no source")
    if any("OpenSSL" in part["licence"] for part in parts):
        conflicts.append("OpenSSL 1.1, under its old licence")
    return [_GPL, *([_CONFLICT.format(", and ".join(conflicts))] if conflicts else []), _QT]


def _package(origin: Origin, folder: Path) -> str:
    if not origin.texts:
        return _entry(f"{origin.name} {origin.version}", origin.licence, origin.source, [])
    shared = os.path.commonpath([text.parent for text in origin.texts])
    for text in origin.texts:
        copy = folder / origin.name / text.relative_to(shared)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(text, copy)
    title = f"{origin.name} {origin.version}"
    return _entry(title, origin.licence, origin.source, [f"{origin.name}/"])


def _part(part: dict[str, Any], folder: Path) -> str:
    texts = [f"{name}.txt" for name in part.get("texts", [])]
    for text in texts:
        shutil.copyfile(_HERE / "licences" / text, folder / text)
    return _entry(part["name"], part["licence"], part["source"], texts)


def _entry(title: str, licence: str, source: str, texts: list[str]) -> str:
    facts = {"Licence": licence, "Source": source, "Texts": ", ".join(texts)}
    return "\n".join([title, *(f"    {name}: {fact}" for name, fact in facts.items() if fact)])


def _heading(title: str) -> str:
    return f"\n{title}\n{'-' * len(title)}"
