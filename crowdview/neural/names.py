"""Telling a model's name on Hugging Face from a folder."""

import re
from pathlib import Path

USUAL_MODEL = "facebook/detr-resnet-50"
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


def name_or_folder(text: str, start: Path = Path()) -> str | Path:
    """A name stays text. A folder, which may be relative to `start`, wins over a name."""
    return text if _HUB_NAME.fullmatch(text) and not (start / text).exists() else start / text
