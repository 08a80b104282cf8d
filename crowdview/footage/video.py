"""Footage in one video file, or in a recorder's consecutive files."""

import copy
import threading
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Generic, Self, TypeVar

import av

from crowdview.core.errors import CrowdviewError
from crowdview.core.labels import FrameInfo
from crowdview.footage.base import DecodedFrame, Footage, OnDecoded, check_size
from crowdview.footage.container import VideoContainer, unreadable
from crowdview.footage.conversion import EXACT_MATRICES, FrameConverter
from crowdview.footage.indexing import index_video
from crowdview.footage.seeking import SeekingDecoder

T = TypeVar("T")


class _Lazy(Generic[T]):
    """A costly value shared by threads. The first caller makes it, and any others wait."""

    def __init__(self, make: Callable[[], T]) -> None:
        self._make = make
        self._lock = threading.Lock()
        self._value: T | None = None

    def __call__(self) -> T:
        with self._lock:
            if self._value is None:
                self._value = self._make()
            return self._value


class Video(Footage):
    """One video file. Opening decodes only the first frame; the index is made on first use."""

    def __init__(self, path: Path) -> None:
        first, self._converter = _first_frame(path)
        check_size(path, *self._converter.size)
        super().__init__(path, self._converter.size)
        self._first: av.VideoFrame | None = first
        self._indexed = _Lazy(partial(index_video, path))
        self._decoder: SeekingDecoder | None = None

    @property
    def frame_count(self) -> int:
        return self._indexed().index.frame_count

    @property
    def fps(self) -> float:
        return self._indexed().index.fps

    @property
    def notes(self) -> tuple[str, ...]:
        notes = (*self._indexed().notes, *self._notes)
        if self._converter.matrix not in EXACT_MATRICES:
            notes += (
                f"{self.path} names colour matrix {self._converter.matrix}, which is converted "
                "only roughly. Its colours may be off.",
            )
        return notes

    def picture(self, frame: int, keep: OnDecoded | None = None) -> DecodedFrame:
        frame = self._checked(frame)
        if frame == 1:
            self._first = self._first or _first_frame(self.path)[0]
            return self._converter.picture(self._first)

        def passed(number: int, decoded: av.VideoFrame) -> None:
            if keep and not decoded.is_corrupt:
                keep(number, self._converter.picture(decoded))

        self._decoder = self._decoder or SeekingDecoder(self.path, self._indexed().index)
        number, decoded = self._decoder.go_to(frame, keep and passed)
        if (number != frame or decoded.is_corrupt) and not self._notes:
            self._report_damage(
                f"{self.path} is damaged at frame {frame}, and maybe elsewhere. "
                "A frame that cannot be decoded repeats the one before it."
            )
        return self._converter.picture(decoded)

    def time(self, frame: int) -> float:
        frame = self._checked(frame)
        return 0.0 if frame == 1 else float(self._indexed().index.times[frame - 1])

    def frame_info(self, frame: int) -> FrameInfo:
        self._checked(frame)
        return FrameInfo(size=(self.width, self.height))

    def reopen(self) -> Self:
        twin = copy.copy(self)
        twin._decoder = None
        return twin

    def close(self) -> None:
        self._first = None
        if self._decoder:
            self._decoder.close()


def _first_frame(path: Path) -> tuple[av.VideoFrame, FrameConverter]:
    with VideoContainer(path) as container:
        frame = next(container.decode(container.packets()), None)
        if frame is None:
            raise unreadable(path)
        return frame, FrameConverter.of(frame, container.stream.sample_aspect_ratio)


@dataclass(frozen=True)
class _Part:
    video: Video
    frames_before: int
    seconds_before: float


class Recording(Footage):
    """Consecutive video files played end to end. Only the one being read is held open."""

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
        self._parts = _Lazy(self._join)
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

    def picture(self, frame: int, keep: OnDecoded | None = None) -> DecodedFrame:
        frame = self._checked(frame)
        part = self._part(frame)
        if self._reader is None or self._reader.path != part.video.path:
            self.close()
            self._reader = part.video.reopen()

        def keep_renumbered(number: int, picture: DecodedFrame) -> None:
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
