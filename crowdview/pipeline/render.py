"""Write chosen frames as a clip or a still."""

from collections.abc import Callable, Sequence
from pathlib import Path

from crowdview.core.arrays import Image
from crowdview.core.errors import CrowdviewError, advised
from crowdview.core.files import atomic_output
from crowdview.core.progress import Report, check_cancelled, unreported
from crowdview.footage import Footage, VideoWriter
from crowdview.footage.guard import OutputGuard
from crowdview.footage.images import write_image
from crowdview.footage.opening import IMAGE_SUFFIXES

FrameFilter = Callable[[int, Image], Image]


def compose(steps: Sequence[FrameFilter]) -> FrameFilter:
    """One filter that applies these in order."""

    def decorate(frame: int, image: Image) -> Image:
        for step in steps:
            image = step(frame, image)
        return image

    return decorate


def render_frames(
    footage: Footage,
    frames: range,
    path: Path,
    decorate: FrameFilter = lambda frame, image: image,
    report: Report = unreported,
    *,
    replace: bool = False,
) -> None:
    """Write the frames as a clip in real time, or as a still. Cancelling leaves no file."""
    is_still = path.suffix.lower() in IMAGE_SUFFIXES
    if is_still and len(frames) > 1:
        raise CrowdviewError(
            advised(
                f"{path.name} is a still, and {len(frames):,} frames are chosen.",
                command_line="Choose one with --frames, or end the name in .mp4.",
                window="Save one frame, or end the name in .mp4.",
            )
        )
    OutputGuard([footage.path]).check(path)
    with atomic_output(path, replace=replace) as scratch:
        if is_still:
            write_image(scratch, decorate(frames[0], footage.read(frames[0])))
            return
        fps = footage.fps / frames.step
        with VideoWriter(scratch, footage.width, footage.height, fps) as writer:
            for done, frame in enumerate(frames, 1):
                check_cancelled()
                writer.write(decorate(frame, footage.read(frame)))
                report(f"Rendering {footage.name}", done, len(frames))
