"""Everything that decides a run's result besides the footage, and the file that holds it."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import msgspec
import numpy as np

from crowdview.core.arrays import plain
from crowdview.core.errors import CrowdviewError, advised, file_errors, message_of, prefixed
from crowdview.core.files import atomic_output
from crowdview.core.parts import PartType
from crowdview.detectors.base import Detector, Source
from crowdview.detectors.candidates import Candidates, CandidatesAndFinal
from crowdview.detectors.heights import Heights
from crowdview.detectors.registry import DETECTORS, kind_of
from crowdview.methods import plugins
from crowdview.methods.base import Method
from crowdview.methods.constants import Constants
from crowdview.methods.final import FINAL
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
    final: str | None = None


@dataclass(frozen=True)
class Settings:
    method_name: str = DEFAULT_METHOD.name
    """Or a plug-in's entry point or file, whose code this runs. People see `method.name`."""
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
    final: Path | None = None
    """For the method `final`: a label file of the candidates that their detector kept."""
    plugin: plugins.Plugin | None = field(default=None, repr=False)
    """The code of `method_name` as it was loaded, so that later edits change no settings."""

    def __post_init__(self) -> None:
        self._find_method()
        self._normalise()
        if self.final and not (self.candidates and self.method is FINAL):
            raise CrowdviewError("Final boxes go with their candidates, and the method final.")
        if self.model and self.candidates:
            raise CrowdviewError("Candidates take the place of a model. Give one or the other.")
        known = self.defaults.described()
        if unknown := set(self.changed) - set(known):
            raise CrowdviewError(
                f"The {self.method.name} method has no constant '{min(unknown)}'. "
                f"It has {', '.join(known)}."
            )
        _ = self.constants  # Checks their ranges.

    @property
    def method(self) -> Method:
        return self.plugin or METHODS[self.method_name]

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
        given = (self.model, self.candidates, self.final)
        code = sorted(self.plugin.sources.files) if self.plugin else []
        return [each for each in given if isinstance(each, Path)] + code

    def load_detector(self) -> Detector:
        if self.method is FINAL:
            if not (self.candidates and self.final):
                raise CrowdviewError(
                    advised(
                        "The method final needs a detector's raw boxes and its final ones.",
                        command_line="Give --candidates and --final.",
                        window="Choose both files under Detect > New run.",
                    )
                )
            return CandidatesAndFinal(self.candidates, self.final)
        return self.detector_kind(self.source)

    @cached_property
    def detector_kind(self) -> type[Detector]:
        if self.method is FINAL:
            return CandidatesAndFinal
        if self.candidates:
            return Candidates
        return kind_of(self.source, otherwise=self.method.detectors[-1])

    @property
    def defaults(self) -> Constants:
        choose = self.method.defaults_for
        return choose(self.detector_kind) if choose else self.method.defaults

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
        if bare.method_name == self.method_name:
            return self
        if self.detector_kind.name not in bare.method.detectors:
            return bare
        return replace(
            self, method_name=bare.method_name, plugin=bare.plugin, changed={}, final=None
        )

    def reloaded(self) -> Self:
        """With a plug-in's code as it now is. Constants that were changed stay so, if they can."""
        if self.plugin is None:
            return self
        fresh = replace(self, plugin=plugins.load(self.method_name), changed={})
        return fresh.with_fitting_constants(self._own_constants())

    def with_fitting_constants(self, values: dict[str, float]) -> Self:
        """With those of the values that the method has, and allows."""
        settings = self
        for name, value in values.items():
            with suppress(CrowdviewError):
                settings = replace(settings, changed=settings.changed | {name: value})
        return settings

    def usual(self) -> Self:
        """The defaults of this method."""
        return type(self)(self.method_name, plugin=self.plugin)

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
        own, final = self._own_constants(), self.final if candidates else None
        return replace(self, model=model, candidates=candidates, final=final, changed=own)

    def _own_constants(self) -> dict[str, float]:
        return {k: v for k, v in self.changed.items() if v != getattr(self.defaults, k)}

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
        del entries["candidates"], entries["final"]
        if self.candidates:
            entries["candidates"] = entries.pop("model")
        if self.final:
            entries["final"] = str(self.final.resolve())
        return entries

    @classmethod
    def from_json(cls, entries: object, folder: Path = Path(), trusted: str | None = None) -> Self:
        """The inverse of `to_json`. A relative path starts at `folder`.

        No plug-in is run on its word. `trusted` is a method that the user has named themselves: it
        takes the place of a plug-in in `entries`, and keeps the constants if it is the same.
        """
        version = entries.get("version") if isinstance(entries, dict) else None
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise CrowdviewError("These settings are from a newer crowdview.")
        try:
            stored = msgspec.convert(entries, _Stored)
        except msgspec.ValidationError as error:
            raise CrowdviewError(f"These are not crowdview's settings. {error}.") from error
        name, plugin = stored.method, None
        if name not in METHODS and (plugins.is_file(name) or name in plugins.installed()):
            name = str(folder / name) if plugins.is_file(name) else name
            if trusted is None:
                plugin = plugins.already_loaded(name)
            else:
                if Path(trusted).name != Path(name).name:
                    stored.constants = {}
                name = trusted
        if (
            stored.model is None
            and not stored.candidates
            and _NULL_MODEL in cls(name, plugin=plugin).method.detectors
        ):
            stored.model = _NULL_MODEL
        return cls(
            name,
            _source(stored.model, folder),
            Heights(stored.min_height, stored.max_height),
            stored.exact,
            stored.constants,
            frozenset(map(PartType.from_key, stored.switched_off)),
            SizePrior.from_plane(stored.size_prior) if stored.size_prior else None,
            folder / stored.candidates if stored.candidates else None,
            folder / stored.final if stored.final else None,
            plugin,
        )

    def _find_method(self) -> None:
        name, plugin = str(self.method_name), self.plugin
        if name == DEFAULT_METHOD.name and self.final:
            name = FINAL.name
        if name in METHODS:
            plugin = None
        elif not (plugin and plugin.origin == name):
            if not (plugins.is_file(name) or name in plugins.installed()):
                names = ", ".join([*METHODS, *plugins.installed()])
                raise CrowdviewError(
                    f"There is no method '{name}'. Choose from {names}, or give a .py file."
                )
            plugin = plugins.load(name)
        vars(self).update(method_name=plugin.origin if plugin else name, plugin=plugin)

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
            final=Path(self.final) if self.final else None,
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
    if given.lower() in DETECTORS and DETECTORS[given.lower()].accepts(given.lower()):
        return given.lower()
    is_name = is_hub_name(given) and kind_of(given, "huggingface").name == "huggingface"
    return given if is_name and not (folder / given).exists() else folder / given


def load_settings(path: Path | str, trusted: Path | str | None = None) -> Settings:
    """Read a settings file. If it names a plug-in, give that as `trusted` to let its code run."""
    path = Path(path)
    with file_errors("open the settings", path):
        if path.stat().st_size > _MAX_FILE_BYTES:
            raise CrowdviewError(f"{path} is too large to be a settings file.")
        data = path.read_bytes()
    try:
        return Settings.from_json(json.loads(data), path.parent, str(trusted) if trusted else None)
    except CrowdviewError as error:
        raise CrowdviewError(prefixed(f"{path}: ", message_of(error))) from error
    except json.JSONDecodeError as error:
        raise CrowdviewError(f"{path}, line {error.lineno}, is not JSON: {error.msg}.") from error
    except (ValueError, RecursionError) as error:
        raise CrowdviewError(f"{path} does not hold crowdview settings.") from error


def save_settings(settings: Settings, path: Path, *, replace: bool = False) -> None:
    with atomic_output(path, replace=replace) as scratch:
        scratch.write_text(json.dumps(settings.to_json(), indent=2) + "\n", encoding="utf-8")
