"""Lines, zones and excluded areas, and the file that carries them to other footage."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import numpy as np

from crowdview.core.errors import CrowdviewError
from crowdview.core.files import atomic_output

PlaceKind = Literal["line", "zone", "excluded"]
Point = tuple[float, float]

SECTIONS: dict[str, PlaceKind] = {"lines": "line", "zones": "zone", "excluded": "excluded"}
MOST_PLACES, MOST_POINTS = 1000, 1000
_MAX_FILE_BYTES, _FARTHEST = 5_000_000, 1e6
_EXAMPLE = '{"lines": [{"name": "door", "points": [[x, y], [x, y]]}], "zones": []}'


_Pixels = Annotated[float, msgspec.Meta(ge=-_FARTHEST, le=_FARTHEST)]


class _Entry(msgspec.Struct):
    points: list[tuple[_Pixels, _Pixels]]
    name: Any = None
    """Any value is taken as text, since cameras and doors are often numbered."""


_Section = Annotated[list[_Entry], msgspec.Meta(max_length=MOST_PLACES)]


class _ZonesFile(msgspec.Struct):
    lines: _Section = []
    zones: _Section = []
    excluded: _Section = []


@dataclass(frozen=True)
class Place:
    """A line of two points, or a zone or excluded area as a polygon, in pixels."""

    kind: PlaceKind
    name: str
    points: tuple[Point, ...]

    @property
    def has_extent(self) -> bool:
        """Whether a line has a length, or an area has corners that are not all in a row."""
        spread = np.array(self.points) - self.points[0]
        return bool(np.linalg.matrix_rank(spread) >= (1 if self.kind == "line" else 2))

    def touches(self, width: int, height: int) -> bool:
        """Whether its bounding box meets a picture of this size."""
        points = np.array(self.points)
        return bool((points.max(axis=0) >= 0).all() and (points.min(0) <= (width, height)).all())


def of_kind(places: Sequence[Place], kind: PlaceKind) -> list[Place]:
    return [place for place in places if place.kind == kind]


def load_places(path: Path) -> list[Place]:
    """Read a zones file. Raises `CrowdviewError`, saying what to correct."""
    try:
        with path.open("rb") as file:
            data = file.read(_MAX_FILE_BYTES + 1)
        if len(data) > _MAX_FILE_BYTES:
            raise CrowdviewError("It is too large to be a zones file.")
        # msgspec's parser would refuse UTF-16 and a BOM, and pass over a repeated key.
        return _places(json.loads(data, object_pairs_hook=_entries))
    except OSError as error:
        raise CrowdviewError(f"Cannot open the zones file {path}: {error.strerror}.") from error
    except CrowdviewError as error:
        raise CrowdviewError(f"{path}: {error}") from error
    except msgspec.ValidationError as error:
        raise CrowdviewError(f"{path} is not a zones file: {error}. Write {_EXAMPLE}.") from error
    except json.JSONDecodeError as error:
        raise CrowdviewError(f"{path}, line {error.lineno}, is not JSON: {error.msg}.") from error
    except UnicodeError as error:
        raise CrowdviewError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except (ValueError, RecursionError) as error:
        raise CrowdviewError(f"{path} is not a zones file. Write {_EXAMPLE}.") from error


def save_places(places: Sequence[Place], path: Path, *, replace: bool = False) -> None:
    """Write a zones file."""
    sections = {
        section: [{"name": place.name, "points": place.points} for place in of_kind(places, kind)]
        for section, kind in SECTIONS.items()
    }
    with atomic_output(path, replace=replace) as scratch:
        scratch.write_text(json.dumps(sections, ensure_ascii=False) + "\n", encoding="utf-8")


def _entries(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    entries: dict[str, Any] = {}
    for key, value in pairs:
        if key.strip().lower() in entries:
            raise CrowdviewError(f"'{key}' is given twice. Keep one.")
        entries[key.strip().lower()] = value
    return entries


def _places(stored: Any) -> list[Place]:
    if isinstance(stored, dict):
        stored = {key: value for key, value in stored.items() if value}
    sections = msgspec.convert(stored, _ZonesFile, strict=False)
    for key, value in stored.items():
        # Remarks may stand beside the sections, but a misspelt section must not be passed over.
        if key not in SECTIONS and isinstance(value, list) and dict in map(type, value):
            raise CrowdviewError(f"'{key}' is not known. Use {', '.join(SECTIONS)}.")
    places: list[Place] = []
    for section, kind in SECTIONS.items():
        named: dict[str, Place] = {}
        for number, entry in enumerate(getattr(sections, section), 1):
            place = _place(kind, entry, f"{kind} {number}")
            if named.setdefault(place.name, place) is not place:
                raise CrowdviewError(f"Two of '{section}' are named '{place.name}'. Rename one.")
        places += named.values()
    if not places:
        raise CrowdviewError(f"It has no lines or zones. Write {_EXAMPLE}.")
    return places


def _place(kind: PlaceKind, entry: _Entry, usual_name: str) -> Place:
    name = ("" if entry.name is None else str(entry.name).strip()) or usual_name
    name.encode()  # JSON can spell half a character, which no output could hold.
    count = len(entry.points)
    if kind == "line" and count != 2:
        raise CrowdviewError(f"The line '{name}' needs two points, and has {count}.")
    if kind != "line" and not 3 <= count <= MOST_POINTS:
        raise CrowdviewError(f"'{name}' needs 3 to {MOST_POINTS:,} points, and has {count}.")
    place = Place(kind, name, tuple(entry.points))
    if not place.has_extent:
        raise CrowdviewError(f"'{name}' has no size. Move its points apart.")
    return place
