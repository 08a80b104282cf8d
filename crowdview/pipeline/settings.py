"""Everything that decides a run's result besides the footage, and the file that holds it."""

import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from types import NoneType
from typing import Any, Self

import numpy as np

from crowdview.core.arrays import plain
from crowdview.core.errors import CrowdviewError
from crowdview.core.files import atomic_output
from crowdview.core.parts import PartType
from crowdview.detectors.heights import Heights
from crowdview.methods.base import Method
from crowdview.methods.constants import Constants
from crowdview.methods.registry import DEFAULT_METHOD, METHODS
from crowdview.methods.size_prior import SizePrior
from crowdview.neural.names import USUAL_MODEL, name_or_folder

FORMAT_VERSION = 1
_MAX_FILE_BYTES = 1_000_000
_KINDS: dict[str, tuple[tuple[type, ...], str]] = {
    "method": ((str,), "a name"),
    "model": ((str, NoneType), "a path, a name or null"),
    "min_height": ((int, float, NoneType), "a number or null"),
    "max_height": ((int, float, NoneType), "a number or null"),
    "exact": ((bool,), "true or false"),
    "switched_off": ((list,), "a list of detectors"),
    "size_prior": ((list, NoneType), "three numbers or null"),
    "constants": ((dict,), "an object of names and numbers"),
}


@dataclass(frozen=True)
class Settings:
    method_name: str = DEFAULT_METHOD.name
    model: Path | str | None = None
    """None for the method's usual one. Text is the name of a neural model on Hugging Face."""
    heights: Heights = field(default_factory=Heights)
    exact: bool = False
    changed: dict[str, float] = field(default_factory=dict)
    """The method's constants that are not left at their defaults."""
    switched_off: frozenset[PartType] = frozenset()
    size_prior: SizePrior | None = None
    """Set by hand, in place of the one that would be learned."""

    def __post_init__(self) -> None:
        self._normalise()
        if self.method_name not in METHODS:
            raise CrowdviewError(
                f"There is no method '{self.method_name}'. Choose from {', '.join(METHODS)}."
            )
        known = self.method.defaults.described()
        if unknown := set(self.changed) - set(known):
            raise CrowdviewError(
                f"The {self.method_name} method has no constant '{min(unknown)}'. "
                f"It has {', '.join(known)}."
            )
        _ = self.constants  # Checks their ranges.
        usual = None if self.method.uses_parts else USUAL_MODEL
        object.__setattr__(self, "model", self._model_from(self.model or usual, Path()))

    @property
    def method(self) -> Method:
        return METHODS[self.method_name]

    @property
    def constants(self) -> Constants:
        return replace(self.method.defaults, **self.changed)

    def with_method(self, name: str) -> Self:
        """Constants belong to a method, so another method starts from its own defaults.

        Between a part model and a neural one, only the heights carry over.
        """
        if name == self.method_name:
            return self
        bare = type(self)(name, heights=self.heights)
        if bare.method.uses_parts != self.method.uses_parts:
            return bare
        return replace(self, method_name=name, changed={})

    def with_constants(self, **values: float) -> Self:
        return replace(self, changed=self.changed | values)

    def to_json(self) -> dict[str, Any]:
        """Every constant is written, so that the record outlives a change of defaults."""
        return {
            "version": FORMAT_VERSION,
            "method": self.method_name,
            "model": str(self.model.resolve()) if isinstance(self.model, Path) else self.model,
            "min_height": self.heights.smallest,
            "max_height": self.heights.largest,
            "exact": self.exact,
            "switched_off": [part_type.key for part_type in sorted(self.switched_off)],
            "size_prior": self.size_prior and self.size_prior.plane,
            "constants": asdict(self.constants),
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any], folder: Path = Path()) -> Self:
        """Any entry may be left out. A relative model path starts at `folder`."""
        if stored.get("version", 1) > FORMAT_VERSION:
            raise CrowdviewError("These settings are from a newer crowdview.")
        usual: dict[str, Any] = cls().to_json() | {"constants": {}}
        if unknown := set(stored) - set(usual):
            raise CrowdviewError(f"'{min(unknown)}' is not a setting. Use {', '.join(usual)}.")
        stored = usual | stored
        for name, (kinds, wanted) in _KINDS.items():
            if type(stored[name]) not in kinds:
                raise CrowdviewError(f"{name} must be {wanted}.")
        return cls(
            stored["method"],
            cls(stored["method"])._model_from(stored["model"] or None, folder),
            Heights(stored["min_height"], stored["max_height"]),
            stored["exact"],
            dict(stored["constants"]),
            frozenset(map(PartType.from_key, stored["switched_off"])),
            SizePrior.from_plane(stored["size_prior"]) if stored["size_prior"] else None,
        )

    def _normalise(self) -> None:
        """Scripts give NumPy numbers, a pair for the heights, and part types by name."""
        given: dict[str, Any] = vars(self)
        heights, off = given["heights"], given["switched_off"]
        if not isinstance(heights, Heights) and np.shape(heights) != (2,):
            raise CrowdviewError(f"heights must be the smallest and the largest, not {heights!r}.")
        off = [off] if isinstance(off, str | PartType) else off
        given.update(
            heights=heights if isinstance(heights, Heights) else Heights(*heights),
            exact=bool(self.exact),
            changed={name: plain(value) for name, value in self.changed.items()},
            switched_off=frozenset(
                each if isinstance(each, PartType) else PartType.from_key(each) for each in off
            ),
        )

    def _model_from(self, given: Path | str | None, folder: Path) -> Path | str | None:
        if not isinstance(given, str):
            return given
        return folder / given if self.method.uses_parts else name_or_folder(given, folder)


def load_settings(path: Path | str) -> Settings:
    path = Path(path)
    try:
        if path.stat().st_size > _MAX_FILE_BYTES:
            raise CrowdviewError("It is too large to be a settings file.")
        return Settings.from_json(json.loads(path.read_bytes()), path.parent)
    except OSError as error:
        raise CrowdviewError(f"Cannot open the settings {path}: {error.strerror}.") from error
    except CrowdviewError as error:
        raise CrowdviewError(f"{path}: {error}") from error
    except json.JSONDecodeError as error:
        raise CrowdviewError(f"{path}, line {error.lineno}, is not JSON: {error.msg}.") from error
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise CrowdviewError(f"{path} does not hold crowdview settings.") from error


def save_settings(settings: Settings, path: Path, *, replace: bool = False) -> None:
    with atomic_output(path, replace=replace) as scratch:
        scratch.write_text(json.dumps(settings.to_json(), indent=2) + "\n", encoding="utf-8")
