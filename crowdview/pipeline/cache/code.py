"""Which code made a result."""

import hashlib
from functools import cache
from pathlib import Path

import av
import cv2

_DECIDING_PACKAGES = ("core", "footage", "detectors", "neural", "methods", "tracking", "pipeline")
_WRITING_FILES = ("project/packing.py", "project/runs.py", "formats/mot/writer.py")


@cache
def code_identity() -> str:
    """Covers the source, as a checkout changes without a new version number."""
    root = Path(__file__).parents[2]
    files = [file for package in _DECIDING_PACKAGES for file in (root / package).rglob("*.py")]
    files += [root / name for name in _WRITING_FILES]
    texts = sorted(file.read_text(encoding="utf-8") for file in files)
    source = hashlib.sha256(repr(texts).encode()).digest()
    return f"source {source.hex()[:12]}, PyAV {av.__version__}, OpenCV {cv2.__version__}"
