"""Hugging Face models: checking a model's folder, finding one in the cache, and downloading one.

Nothing here needs PyTorch, and only `download` uses the internet.
"""

import hashlib
import json
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self

from crowdview.core.errors import CrowdviewError
from crowdview.core.files import file_digest

USUAL_MODEL = "facebook/detr-resnet-50"
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)

_PACKAGES = ("torch", "transformers", "huggingface_hub")
HOW_TO_INSTALL = (
    "In crowdview's folder, run: pip install '.[neural]' or, for ./run: "
    "./run uv sync --inexact --extra neural"
)

CONFIG = "config.json"
PROCESSORS = ("preprocessor_config.json", "processor_config.json")
WEIGHTS, WEIGHTS_INDEX = "model.safetensors", "model.safetensors.index.json"
PERSON_LABELS = ("person", "persons", "people", "pedestrian", "pedestrians", "human")
NO_SAFETENSORS = (
    "has no safetensors weights, and other kinds can run code when they are read. "
    "Choose another model, or convert this one if you trust it."
)
_LABELS_SHOWN = 8

_NOT_THERE = (401, 403, 404)
"""The hub answers alike for what does not exist and for what is private."""


def is_hub_name(text: str) -> bool:
    """Whether the text has the form owner/model."""
    return bool(_HUB_NAME.fullmatch(text))


def require_extra() -> None:
    """Raise an error unless the optional packages for these models are installed."""
    if not all(map(find_spec, _PACKAGES)):
        raise CrowdviewError(f"The neural method needs the extra 'neural'. {HOW_TO_INSTALL}")


class MissingFile(CrowdviewError):
    pass


@dataclass(frozen=True)
class ModelFolder:
    """A model's files on this computer, checked and hashed."""

    name: str
    """As the user knows it."""
    path: Path
    weights: tuple[Path, ...]
    person_classes: tuple[int, ...]
    hash: str
    """Of every file that decides what it finds."""

    @classmethod
    def read(cls, path: Path, name: str) -> Self:
        if not path.is_dir():
            problem = "is not a folder" if path.exists() else "does not exist"
            raise CrowdviewError(
                f"The model {name} {problem}. The neural method takes a model's folder, or its "
                "name on Hugging Face, such as facebook/detr-resnet-50."
            )
        config = _required(name, path / CONFIG)
        classes, weights = person_classes(config, name), _weights(path, name)
        processors = [path / file for file in PROCESSORS if (path / file).is_file()]
        files = [config, *(processors or [_required(name, path / PROCESSORS[0])]), *weights]
        try:
            digests = [_digest(f.resolve(), f.stat().st_size, f.stat().st_ctime_ns) for f in files]
        except OSError as error:
            raise CrowdviewError(f"Cannot read {error.filename}: {error.strerror}.") from error
        return cls(name, path, weights, classes, hashlib.sha256(b"".join(digests)).hexdigest())


def person_classes(config: Path, name: str) -> tuple[int, ...]:
    """The ids of the classes that mean a person, from a model's configuration file."""
    labels = {key: str(label) for key, label in _entry(config, "id2label").items()}
    found = [key for key, label in labels.items() if label.strip().lower() in PERSON_LABELS]
    if not found or not all(key.isdecimal() for key in found):
        named = list(dict.fromkeys(labels.values()))
        shown = ", ".join(named[:_LABELS_SHOWN]) + ", …" * (len(named) > _LABELS_SHOWN)
        raise CrowdviewError(
            f"The model {name} has no class for people: its labels are {shown or 'not given'}. "
            f"Choose an object detector with one of the labels {', '.join(PERSON_LABELS)}."
        )
    return tuple(map(int, found))


def shard_names(index: Path, name: str) -> list[str]:
    """The names of the safetensors files that a weights index lists."""
    shards = sorted(set(map(str, _entry(index, "weight_map").values())))
    if not shards or not all(s.endswith(".safetensors") and Path(s).name == s for s in shards):
        raise CrowdviewError(f"The model {name} {NO_SAFETENSORS}")
    return shards


def _weights(path: Path, name: str) -> tuple[Path, ...]:
    if (path / WEIGHTS).is_file():
        return (path / WEIGHTS,)
    if not (path / WEIGHTS_INDEX).is_file():
        raise MissingFile(f"The model {name} {NO_SAFETENSORS}")
    return tuple(_required(name, path / shard) for shard in shard_names(path / WEIGHTS_INDEX, name))


def _required(name: str, file: Path) -> Path:
    if not file.is_file():
        raise MissingFile(
            f"The model {name} has no {file.name}. Give a folder to which transformers has "
            "saved both a model and its image processor."
        )
    return file


def _entry(file: Path, key: str) -> dict[str, Any]:
    try:
        return dict(json.loads(file.read_bytes()).get(key) or {})
    except OSError as error:
        raise CrowdviewError(f"Cannot read {file}: {error.strerror}.") from error
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise CrowdviewError(f"{file} is damaged. Get the model again.") from error


@cache
def _digest(path: Path, *_version: int) -> bytes:
    return file_digest(path)


class NotDownloaded(CrowdviewError):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.name = name

    def __str__(self) -> str:
        return (
            f"The model {self.name} is not on this computer. To download it from Hugging Face, "
            f"run with --method neural --model {self.name}."
        )


def locate(model: str | Path) -> ModelFolder:
    """Find a model in a folder, or by name in Hugging Face's cache. It downloads nothing."""
    require_extra()
    if isinstance(model, Path):
        return ModelFolder.read(model, str(model))
    from huggingface_hub import try_to_load_from_cache

    with suppress(MissingFile, ValueError):
        if isinstance(config := try_to_load_from_cache(model, CONFIG), str):
            return ModelFolder.read(Path(config).parent, model)
    raise NotDownloaded(model)


def download(name: str) -> None:
    """Download a model into Hugging Face's cache.

    The weights come last, and only if the model has a class for people.
    """
    require_extra()
    if not (config := _fetch(name, CONFIG)):
        raise CrowdviewError(
            f"There is no folder {name}, and Hugging Face offers no transformers model of that "
            "name. Check the spelling or, for a private model, sign in with 'hf auth login'."
        )
    person_classes(config, name)
    if not any(_fetch(name, file) for file in PROCESSORS):
        raise CrowdviewError(f"The model {name} does not take pictures. Choose an object detector.")
    if not _fetch(name, WEIGHTS):
        index = _fetch(name, WEIGHTS_INDEX)
        if not (index and all(_fetch(name, shard) for shard in shard_names(index, name))):
            raise CrowdviewError(f"The model {name} {NO_SAFETENSORS}")


def _fetch(name: str, file: str) -> Path | None:
    """Download one file. None if the hub has no such file."""
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(name, file))
    except Exception as error:  # The HTTP library's own errors pass through the client.
        cause = error.__cause__ or error
        answers = (getattr(each, "response", None) for each in (error, cause))
        if any(getattr(answer, "status_code", None) in _NOT_THERE for answer in answers):
            return None
        reason = str(cause).strip().partition("\n")[0].rstrip(".") or type(cause).__name__
        raise CrowdviewError(
            f"Cannot download {name} from Hugging Face: {reason}. "
            "Check the network and the free disk space, or give a folder that holds the model."
        ) from error
