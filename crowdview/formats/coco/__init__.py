"""COCO instances and results: x, y, width and height from 0, on images known by id."""

from crowdview.formats.coco.reader import read, recognises
from crowdview.formats.coco.writer import losses, write

__all__ = ["losses", "read", "recognises", "write"]
