"""What to open. Importing this loads no Qt."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import filterfalse
from pathlib import Path
from typing import TYPE_CHECKING

from crowdview.core.arrays import Image
from crowdview.demo import DemoFiles
from crowdview.footage import Footage, open_footage
from crowdview.formats.registry import recognise
from crowdview.project import Project
from crowdview.project.exchange import means_project

if TYPE_CHECKING:
    from crowdview.pipeline.settings import Settings


def usual_settings() -> "Settings":
    from crowdview.pipeline.settings import Settings

    return Settings()


@dataclass(frozen=True)
class OpenRequest:
    """The footage or project to open, with its labels and detector settings."""

    footage: Path
    """Or a project."""
    truth: Path | None = None
    """None takes the footage's own, as in a MOTChallenge folder."""
    detections: tuple[Path, ...] = ()
    unsorted: tuple[Path, ...] = ()
    """Labels that may be either."""
    settings: "Callable[[], Settings] | None" = usual_settings
    """Called in the background, as its imports are slow. None starts no detection.

    With the usual settings, a project that has a name or a run only resumes its latest run.
    """
    person: str | None = None
    frame_offset: int | None = None
    """Of the truth or, without truth, of the detections."""
    title: str = ""
    relink: Path | None = None
    """Where a project's footage is now."""
    accept_different: bool = False

    @property
    def is_technical(self) -> bool:
        """Whether it brings labels or detector options, which Review has no use for."""
        return bool(self.truth or self.detections) or self.settings not in (None, usual_settings)

    @classmethod
    def for_demo(cls, files: DemoFiles) -> "OpenRequest":
        return cls(files.video, files.truth, title=f"{files.video.name} (synthetic demo scene)")


@dataclass(frozen=True)
class OpenedFootage:
    """Footage and its project, opened and ready to show."""

    request: OpenRequest
    footage: Footage
    first: Image
    project: Project

    def close(self) -> None:
        """Release the footage and project, if they are not shown after all."""
        self.footage.close()
        self.project.close(abandon_unsaved=True)


def open_request(request: OpenRequest) -> OpenedFootage:
    """Open the project and footage, read the first frame and check each label file's format."""
    with ExitStack() as on_failure:
        if means_project(request.footage):
            project = Project.open(request.footage)
            on_failure.callback(project.close, abandon_unsaved=True)
            footage = _footage_of(project, request)
        else:
            footage = open_footage(request.footage)
            project = Project.new(footage)
        on_failure.callback(footage.close)
        if request.truth and not means_project(request.truth):
            recognise(request.truth, "truth")
        for path in filterfalse(means_project, request.detections):
            recognise(path, "detections")
        opened = OpenedFootage(request, footage, footage.read(1), project)
        on_failure.pop_all()
        return opened


def _footage_of(project: Project, request: OpenRequest) -> Footage:
    if request.relink is None:
        return project.open_footage()
    with open_footage(request.relink) as footage:
        project.relink(footage, accept_different=request.accept_different)
        return footage.reopen()
