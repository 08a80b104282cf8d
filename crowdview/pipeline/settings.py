"""Everything that decides a run's result besides the footage, and the file that holds it."""

import json
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import msgspec
import numpy as np

from crowdview.core.arrays import plain
from crowdview.core.errors import CrowdviewError, file_errors
from crowdview.core.files import atomic_output
from crowdview.core.parts import PartType
from crowdview.detectors.base import Detector, Source
from crowdview.detectors.candidates import Candidates
from crowdview.detectors.heights import Heights
from crowdview.detectors.registry import DETECTORS, kind_of
from crowdview.methods.base import Method
from crowdview.methods.constants import Constants
from crowdview.methods.registry import DEFAULT_METHOD, METHODS
from crowdview.methods.size_prior import SizePrior
from crowdview.neural.hub import is_hub_name

FORMAT_VERSION = 1
_MAX_FILE_BYTES = 1_000_000
_NULL_MODEL = "dpm"
"""What `"model": null` stands for in a file, with any method that was made for it."""


class _Stored(msgspec.Struct, forbid_unknown_fields=True):
    """The settings file. Any entry may be left out."""

    version: int = FORMAT_VERSION
    method: str = DEFAULT_METHOD.name
    model: str | None = ""
    min_height: int | float | None = None
    max_height: int | float | None = None
    exact: bool = False
    switched_off: list[str] = []
    size_prior: list[float] | None = None
    constants: dict[str, Any] = {}
    candidates: str | None = None


@dataclass(frozen=True)
class Settings:
    method_name: str = DEFAULT_METHOD.name
    model: Source | None = None
    """A file or folder, or the name of a bundled or Hugging Face model. None for the usual one."""
    heights: Heights = field(default_factory=Heights)
    exact: bool = False
    changed: dict[str, float] = field(default_factory=dict)
    """The method's constants that are not left at their defaults."""
    switched_off: frozenset[PartType] = frozenset()
    size_prior: SizePrior | None = None
    """Set by hand, in place of the one that would be learned."""
    candidates: Path | None = None
    """A label file of another detector's raw boxes, in place of a model."""

    def __post_init__(self) -> None:
        if self.method_name not in METHODS:
            raise CrowdviewError(
                f"There is no method '{self.method_name}'. Choose from {', '.join(METHODS)}."
            )
        self._normalise()
        if self.model and self.candidates:
            raise CrowdviewError("Candidates take the place of a model. Give one or the other.")
        known = self.defaults.described()
        if unknown := set(self.changed) - set(known):
            raise CrowdviewError(
                f"The {self.method_name} method has no constant '{min(unknown)}'. "
                f"It has {', '.join(known)}."
            )
        _ = self.constants  # Checks their ranges.

    @property
    def method(self) -> Method:
        return METHODS[self.method_name]

    @property
    def source(self) -> Source:
        """The model, or the file of candidates, that is used."""
        return self.candidates or self.model or self.method.model

    @property
    def source_name(self) -> str:
        return f"the file {self.candidates}" if self.candidates else f"the model {self.source}"

    @property
    def files(self) -> list[Path]:
        """The user's files that detection reads."""
        return [each for each in (self.model, self.candidates) if isinstance(each, Path)]

    def load_detector(self) -> Detector:
        return self.detector_kind(self.source)

    @cached_property
    def detector_kind(self) -> type[Detector]:
        if self.candidates:
            return Candidates
        return kind_of(self.source, otherwise=self.method.detectors[-1])

    @property
    def defaults(self) -> Constants:
        return self.method.defaults_by_scale.get(self.detector_kind.scores, self.method.defaults)

    @property
    def constants(self) -> Constants:
        return replace(self.defaults, **self.changed)

    def with_method(self, name: str) -> Self:
        """Constants belong to a method, so another method starts from its own defaults.

        If it was not made for this kind of detector, only heights and candidates carry over.
        """
        if name == self.method_name:
            return self
        bare = type(self)(name, heights=self.heights, candidates=self.candidates)
        if self.detector_kind.name not in bare.method.detectors:
            return bare
        return replace(self, method_name=name, changed={})

    def with_model(self, model: Source | None) -> Self:
        """Constants that were at their defaults take those for the new model."""
        return self._with_source(model, None)

    def with_candidates(self, candidates: Path) -> Self:
        return self._with_source(None, candidates)

    def with_source_of(self, other: "Settings") -> Self:
        return self._with_source(other.model, other.candidates)

    def _with_source(self, model: Source | None, candidates: Path | None) -> Self:
        if (model, candidates) == (self.model, self.candidates):
            return self
        own = {k: v for k, v in self.changed.items() if v != getattr(self.defaults, k)}
        return replace(self, model=model, candidates=candidates, changed=own)

    def with_constants(self, **values: float) -> Self:
        return replace(self, changed=self.changed | values)

    def to_json(self) -> dict[str, Any]:
        """The model and every constant are written, so that it outlives a change of defaults."""
        model = str(self.source.resolve()) if isinstance(self.source, Path) else self.source
        stored = _Stored(
            method=self.method_name,
            model=None if model == _NULL_MODEL and _NULL_MODEL in self.method.detectors else model,
            min_height=self.heights.smallest,
            max_height=self.heights.largest,
            exact=self.exact,
            switched_off=[part_type.key for part_type in sorted(self.switched_off)],
            size_prior=self.size_prior.plane if self.size_prior else None,
            constants=asdict(self.constants),
        )
        entries = msgspec.structs.asdict(stored)
        del entries["candidates"]
        if self.candidates:
            entries["candidates"] = entries.pop("model")
        return entries

    @classmethod
    def from_json(cls, entries: object, folder: Path = Path()) -> Self:
        """The inverse of `to_json`. A relative path starts at `folder`."""
        version = entries.get("version") if isinstance(entries, dict) else None
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise CrowdviewError("These settings are from a newer crowdview.")
        try:
            stored = msgspec.convert(entries, _Stored)
        except msgspec.ValidationError as error:
            raise CrowdviewError(f"These are not crowdview's settings. {error}.") from error
        if (
            stored.model is None
            and not stored.candidates
            and _NULL_MODEL in cls(stored.method).method.detectors
        ):
            stored.model = _NULL_MODEL
        return cls(
            stored.method,
            _source(stored.model, folder),
            Heights(stored.min_height, stored.max_height),
            stored.exact,
            stored.constants,
            frozenset(map(PartType.from_key, stored.switched_off)),
            SizePrior.from_plane(stored.size_prior) if stored.size_prior else None,
            folder / stored.candidates if stored.candidates else None,
        )

    def _normalise(self) -> None:
        """Scripts give NumPy numbers, a pair for the heights, and part types by name."""
        given: dict[str, Any] = vars(self)
        heights, off, model = given["heights"], given["switched_off"], _source(self.model, Path())
        if not isinstance(heights, Heights) and np.shape(heights) != (2,):
            raise CrowdviewError(f"heights must be the smallest and the largest, not {heights!r}.")
        off = [off] if isinstance(off, str | PartType) else off
        given.update(
            model=None if model == self.method.model and not self.candidates else model,
            heights=heights if isinstance(heights, Heights) else Heights(*heights),
            candidates=Path(self.candidates) if self.candidates else None,
            exact=bool(self.exact),
            changed={name: plain(value) for name, value in self.changed.items()},
            switched_off=frozenset(
                each if isinstance(each, PartType) else PartType.from_key(each) for each in off
            ),
        )


def _source(given: Source | None, folder: Path) -> Source | None:
    """A name stays text. A path, which may be relative to `folder`, wins over a hub's name."""
    if not isinstance(given, str) or not given:
        return given or None
    if given.lower() in DETECTORS:
        return given.lower()
    is_name = is_hub_name(given) and kind_of(given, "huggingface").name == "huggingface"
    return given if is_name and not (folder / given).exists() else folder / given


def load_settings(path: Path | str) -> Settings:
    path = Path(path)
    with file_errors("open the settings", path):
        if path.stat().st_size > _MAX_FILE_BYTES:
            raise CrowdviewError(f"{path} is too large to be a settings file.")
        data = path.read_bytes()
    try:
        return Settings.from_json(json.loads(data), path.parent)
    except CrowdviewError as error:
        raise CrowdviewError(f"{path}: {error}") from error
    except json.JSONDecodeError as error:
        raise CrowdviewError(f"{path}, line {error.lineno}, is not JSON: {error.msg}.") from error
    except (ValueError, RecursionError) as error:
        raise CrowdviewError(f"{path} does not hold crowdview settings.") from error


def save_settings(settings: Settings, path: Path, *, replace: bool = False) -> None:
    with atomic_output(path, replace=replace) as scratch:
        scratch.write_text(json.dumps(settings.to_json(), indent=2) + "\n", encoding="utf-8")
