"""All that decides a run's result. A stored run is reused only where none of it has changed."""

import hashlib
from importlib.metadata import version
from pathlib import Path
from typing import Any

from crowdview.core.errors import CrowdviewError
from crowdview.core.files import bundled
from crowdview.jobs.settings import Settings
from crowdview.scan import scanner


def recipe_of(settings: Settings, footage_fingerprint: str) -> dict[str, Any]:
    return {
        "settings": settings.to_json(),
        "footage": footage_fingerprint,
        "model": model_hash(settings.model),
        "scan": scanner.SCAN_VERSION,
        "crowdview": version("crowdview"),
    }


def model_hash(path: Path | None) -> str:
    path = path or bundled("models", "person.npz")
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise CrowdviewError(f"Cannot open the model {path}: {error.strerror}.") from error
