"""A model's files. Reading them needs no PyTorch."""

import hashlib
import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

from crowdview.core.errors import CrowdviewError
from crowdview.core.files import file_digest

CONFIG = "config.json"
PROCESSORS = ("preprocessor_config.json", "processor_config.json")
WEIGHTS, WEIGHTS_INDEX = "model.safetensors", "model.safetensors.index.json"
PERSON_LABELS = ("person", "persons", "people", "pedestrian", "pedestrians", "human")
NO_SAFETENSORS = (
    "has no safetensors weights, and other kinds can run code when they are read. "
    "Choose another model, or convert this one if you trust it."
)
_LABELS_SHOWN = 8


class MissingFile(CrowdviewError):
    pass


@dataclass(frozen=True)
class ModelFolder:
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
