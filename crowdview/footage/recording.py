"""A recorder's consecutive video files as one footage."""

import copy
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from crowdview.core.errors import CrowdviewError
from crowdview.core.labels import FrameInfo
from crowdview.footage.base import Footage, Keep, Picture
from crowdview.footage.once import Once
from crowdview.footage.video import Video


@dataclass(frozen=True)
class _Part:
    video: Video
    frames_before: int
    seconds_before: float


class Recording(Footage):
    """The files play end to end, and only the one being read is held open."""

    def __init__(self, folder: Path, files: Sequence[Path], notes: Sequence[str] = ()) -> None:
        first = None
        errors: list[CrowdviewError] = []
        while first is None:
            try:
                first = Video(files[len(errors)])
            except CrowdviewError as error:
                errors.append(error)
                if len(errors) == len(files):
                    raise errors[0] from None
        first.close()
        super().__init__(folder, (first.width, first.height))
        self._notes += [*notes, *(f"{error} It is left out." for error in errors)]
        self.files = files
        self._first = _Part(first, 0, 0.0)
        self._later_files = files[len(errors) + 1 :]
        self._parts = Once(self._join)
        self._reader: Video | None = None

    @property
    def frame_count(self) -> int:
        last = self._parts()[-1]
        return last.frames_before + last.video.frame_count

    @property
    def fps(self) -> float:
        return self._first.video.fps

    @property
    def notes(self) -> tuple[str, ...]:
        of_parts = [note for part in self._parts() for note in part.video.notes]
        return (*self._notes, *of_parts)

    def picture(self, frame: int, keep: Keep | None = None) -> Picture:
        frame = self._checked(frame)
        part = self._part(frame)
        if self._reader is None or self._reader.path != part.video.path:
            self.close()
            self._reader = part.video.reopen()

        def keep_renumbered(number: int, picture: Picture) -> None:
            if keep:
                keep(number + part.frames_before, picture)

        return self._reader.picture(frame - part.frames_before, keep and keep_renumbered)

    def time(self, frame: int) -> float:
        frame = self._checked(frame)
        part = self._part(frame)
        return part.seconds_before + part.video.time(frame - part.frames_before)

    def frame_info(self, frame: int) -> FrameInfo:
        return self._part(self._checked(frame)).video.frame_info(1)

    def reopen(self) -> Self:
        twin = copy.copy(self)
        twin._reader = None
        return twin

    def close(self) -> None:
        if self._reader:
            self._reader.close()

    def _part(self, frame: int) -> _Part:
        if frame == 1:
            return self._first
        parts = self._parts()
        return parts[bisect_right(parts, frame - 1, key=lambda part: part.frames_before) - 1]

    def _join(self) -> list[_Part]:
        parts = [self._first]
        for file in self._later_files:
            last = parts[-1]
            count = last.video.frame_count
            seconds = last.seconds_before + last.video.time(count) + 1 / last.video.fps
            try:
                with Video(file) as video:
                    parts.append(_Part(video, last.frames_before + count, seconds))
            except CrowdviewError as error:
                self._notes.append(f"{error} It is left out.")
                continue
            if (video.width, video.height) != (last.video.width, last.video.height):
                self._notes.append(
                    f"{file} differs in size from the file before it. "
                    "If they are from different cameras, open them one at a time."
                )
        return parts
