"""All that decides a run's result. A stored run is reused only where none of it has changed."""

from importlib.metadata import version
from pathlib import Path
from typing import Any

from crowdview.core.errors import file_errors
from crowdview.core.files import bundled, file_digest
from crowdview.detectors.dpm import scanner
from crowdview.neural.hub import locate
from crowdview.pipeline.settings import Settings


def recipe_of(settings: Settings, footage_fingerprint: str) -> dict[str, Any]:
    return {
        "settings": settings.to_json(),
        "footage": footage_fingerprint,
        "model": model_hash(settings.model),
        "scan": scanner.SCAN_VERSION,
        "crowdview": version("crowdview"),
    }


def model_hash(model: Path | str | None) -> str:
    """Of a part model's file, or of a neural model's files."""
    if isinstance(model, str) or (model and model.is_dir()):
        return locate(model).hash
    path = model or bundled("models", "person.npz")
    with file_errors("open the model", path):
        return file_digest(path).hex()
