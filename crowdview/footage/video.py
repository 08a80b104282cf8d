"""Footage in one video file."""

import copy
from functools import partial
from pathlib import Path
from typing import Self

import av

from crowdview.core.labels import FrameInfo
from crowdview.footage.base import Footage, Keep, Picture, check_size
from crowdview.footage.colour import EXACT_MATRICES
from crowdview.footage.cursor import Cursor
from crowdview.footage.once import Once
from crowdview.footage.presentation import Presentation
from crowdview.footage.source import Source, unreadable
from crowdview.footage.survey import survey


class Video(Footage):
    """Opening decodes the first frame and no more; the index is made when it is first needed."""

    def __init__(self, path: Path) -> None:
        first, self._presentation = _first_frame(path)
        check_size(path, *self._presentation.size)
        super().__init__(path, self._presentation.size)
        self._first: av.VideoFrame | None = first
        self._survey = Once(partial(survey, path))
        self._cursor: Cursor | None = None

    @property
    def frame_count(self) -> int:
        return self._survey().index.frame_count

    @property
    def fps(self) -> float:
        return self._survey().index.fps

    @property
    def notes(self) -> tuple[str, ...]:
        notes = (*self._survey().notes, *self._notes)
        if self._presentation.matrix not in EXACT_MATRICES:
            notes += (
                f"{self.path} names colour matrix {self._presentation.matrix}, which is converted "
                "only roughly. Its colours may be off.",
            )
        return notes

    def picture(self, frame: int, keep: Keep | None = None) -> Picture:
        frame = self._checked(frame)
        if frame == 1:
            self._first = self._first or _first_frame(self.path)[0]
            return self._presentation.picture(self._first)

        def passed(number: int, decoded: av.VideoFrame) -> None:
            if keep and not decoded.is_corrupt:
                keep(number, self._presentation.picture(decoded))

        self._cursor = self._cursor or Cursor(self.path, self._survey().index)
        number, decoded = self._cursor.go_to(frame, keep and passed)
        if (number != frame or decoded.is_corrupt) and not self._notes:
            self._report_damage(
                f"{self.path} is damaged at frame {frame}, and maybe elsewhere. "
                "A frame that cannot be decoded repeats the one before it."
            )
        return self._presentation.picture(decoded)

    def time(self, frame: int) -> float:
        frame = self._checked(frame)
        return 0.0 if frame == 1 else float(self._survey().index.times[frame - 1])

    def frame_info(self, frame: int) -> FrameInfo:
        self._checked(frame)
        return FrameInfo(size=(self.width, self.height))

    def reopen(self) -> Self:
        twin = copy.copy(self)
        twin._cursor = None
        return twin

    def close(self) -> None:
        self._first = None
        if self._cursor:
            self._cursor.close()


def _first_frame(path: Path) -> tuple[av.VideoFrame, Presentation]:
    with Source(path) as source:
        frame = next(source.decode(source.packets()), None)
        if frame is None:
            raise unreadable(path)
        return frame, Presentation.of(frame, source.stream.sample_aspect_ratio)
