"""CVAT 1.1, for video and for images: corners from 0, frames from 0 in the source video."""

from crowdview.formats.cvat.reader import read, recognises
from crowdview.formats.cvat.writer import losses, write

__all__ = ["losses", "read", "recognises", "write"]
