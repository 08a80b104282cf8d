"""What to open. Importing this loads no Qt."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from crowdview.core.arrays import Image
from crowdview.demo import DemoFiles
from crowdview.footage import Footage, open_footage
from crowdview.formats.recognise import recognise

if TYPE_CHECKING:
    from crowdview.jobs.settings import Settings


def usual_settings() -> "Settings":
    from crowdview.jobs.settings import Settings

    return Settings()


@dataclass(frozen=True)
class Request:
    footage: Path
    truth: Path | None = None
    """None takes the footage's own, as in a MOTChallenge folder."""
    detections: tuple[Path, ...] = ()
    unsorted: tuple[Path, ...] = ()
    """Labels that may be either."""
    settings: "Callable[[], Settings] | None" = usual_settings
    """Called in the background, as its imports are slow. None starts no detection."""
    person: str | None = None
    frame_offset: int | None = None
    """Of the truth or, without truth, of the detections."""
    title: str = ""

    @classmethod
    def for_demo(cls, files: DemoFiles) -> "Request":
        return cls(files.video, files.truth, title=f"{files.video.name} (synthetic demo scene)")


@dataclass(frozen=True)
class Opened:
    request: Request
    footage: Footage
    first: Image


def open_request(request: Request) -> Opened:
    """The quick part: the first frame, and a glance at each label file."""
    footage = open_footage(request.footage)
    if request.truth:
        recognise(request.truth, "truth")
    for path in request.detections:
        recognise(path, "detections")
    return Opened(request, footage, footage.read(1))
