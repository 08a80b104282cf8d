"""MOTChallenge text: frame, id, left, top, width, height and more. Frames and pixels from 1."""

from crowdview.formats.mot.reader import read, recognises
from crowdview.formats.mot.writer import format_rows, losses, write

__all__ = ["format_rows", "losses", "read", "recognises", "write"]
