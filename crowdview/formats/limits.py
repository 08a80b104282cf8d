"""What a label file may hold. Each limit is far above real use; docs/formats.md lists them."""

MAX_FILE_BYTES = 2**30
MAX_NESTING = 64
MAX_FRAME = 100_000_000
MAX_ID = 2**53
MAX_PIXELS = 10_000_000
"""For coordinates and for the sides of an image."""
MAX_IMPLIED_ROWS = 5_000_000
"""Boxes between keyframes, or frames in a range, that a file implies without listing them."""
