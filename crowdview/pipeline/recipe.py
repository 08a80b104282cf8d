"""All that decides a run's result. A stored run is reused only where none of it has changed."""

from importlib.metadata import version
from typing import Any

from crowdview.pipeline.settings import Settings


def recipe_of(settings: Settings, footage_fingerprint: str) -> dict[str, Any]:
    return {
        "settings": settings.to_json(),
        "footage": footage_fingerprint,
        "model": settings.detector_kind.digest_of(settings.source),
        "crowdview": version("crowdview"),
    }
