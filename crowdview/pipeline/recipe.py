"""The one rule for when a stored result is stale.

A recipe lists all that decides a result: settings, footage, model and code. Projects, the caches,
receipts and cluster workers use a result only if its `recipe_key` is the present one.
"""

import hashlib
import json
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from crowdview.pipeline.settings import Settings

Recipe = dict[str, Any]

_PATHS = {"model", "candidates", "final"}
_NEVER_DECIDE = {"audit", "demo", "diagnose", "draw", "evaluate", "experiments", "gui", "train"}
"""Packages that cannot change a result. Any other, even a new one, is taken to."""


def recipe_of(settings: "Settings", footage: str, model_digest: str | None = None) -> Recipe:
    """All that decides a result, as JSON. `footage` is a hash that identifies the footage.

    Where the model is already loaded, pass its detector's digest: the file may have changed since.
    """
    return {
        "settings": settings.to_json(),
        "footage": footage,
        "model": model_digest or settings.detector_kind.digest_of(settings.source),
        "crowdview": version("crowdview"),
        "code": code_identity(),
    } | ({"method code": settings.method.code} if settings.method.code else {})


def recipe_key(recipe: Recipe) -> str:
    """Equal for recipes that give the same result. Files count by content, not by path."""
    settings = {k: None if k in _PATHS else v for k, v in recipe["settings"].items()}
    return json.dumps(recipe | {"settings": settings}, sort_keys=True)


@cache
def code_identity() -> str:
    """Describe the code: its version, a hash of its source, and the libraries that it runs on.

    The source counts because a checkout changes without a new version number.
    """
    import av
    import cv2

    packages = (each for each in Path(__file__).parents[1].iterdir() if each.is_dir())
    files = (f for each in packages if each.name not in _NEVER_DECIDE for f in each.rglob("*.py"))
    texts = sorted(file.read_text(encoding="utf-8") for file in files)
    source = hashlib.sha256(repr(texts).encode()).hexdigest()[:12]
    return (
        f"crowdview {version('crowdview')} (source {source}, PyAV {av.__version__}, "
        f"OpenCV {cv2.__version__}, ONNX Runtime {version('onnxruntime')})"
    )
