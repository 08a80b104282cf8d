"""A choice of frames, as people write it."""

import re
import sys
from collections.abc import Iterable, Sequence
from numbers import Real

from crowdview.core.errors import CrowdviewError

ALL_FRAMES = range(1, sys.maxsize)


def parse_frames(text: str) -> range:
    """Parse `FIRST:LAST[:STEP]`, counted from 1 with both ends included. An end may be left out."""
    match = re.fullmatch(r"(\d{0,12})(?::(\d{0,12})(?::(\d{1,12}))?)?", text.strip())
    if not match or not text.strip():
        raise CrowdviewError(f"'{text}' is not a range of frames. Write FIRST:LAST[:STEP].")
    first_text, last_text, step_text = match.groups()
    first, step = int(first_text or 1), int(step_text or 1)
    last = first if last_text is None else int(last_text or ALL_FRAMES[-1])
    if first < 1 or last < first or step < 1:
        raise CrowdviewError(
            f"'{text}' holds no frames. Frames count from 1, LAST is at least FIRST, "
            "and STEP is at least 1."
        )
    return range(first, last + 1, step)


def within_footage(frames: range, frame_count: int) -> range:
    """The part of `frames` that the footage has."""
    if frames.start > frame_count:
        raise CrowdviewError(f"There is no frame {frames.start}: the last one is {frame_count}.")
    return range(frames.start, min(frames.stop, frame_count + 1), frames.step)


def frame_number(given: object, frame_count: int) -> int:
    """Check that a number, Python's or NumPy's, is a frame of the footage, and return it."""
    if not isinstance(given, Real) or isinstance(given, bool) or not float(given).is_integer():
        raise CrowdviewError(f"A frame is a whole number, not {given!r}.")
    frame = int(float(given))
    if not 1 <= frame <= frame_count:
        raise CrowdviewError(f"There is no frame {frame}: they count from 1 to {frame_count}.")
    return frame


def chosen_frames(given: Iterable[int] | int | str, frame_count: int) -> Sequence[int]:
    """The frames that a script names, in order and once each. Only a range may pass the end."""
    if isinstance(given, str):
        given = parse_frames(given)
    if isinstance(given, range) and given and given.start >= 1 and given.step > 0:
        return within_footage(given, frame_count)
    listed = given if isinstance(given, Iterable) else [given]
    if frames := sorted({frame_number(frame, frame_count) for frame in listed}):
        return frames
    raise CrowdviewError("No frames are given. Name at least one, or leave them out for all.")
