"""Times as people read and type them."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta

from crowdview.core.errors import CrowdviewError

_DAY = 86_400


@dataclass(frozen=True)
class Clock:
    """Converts between seconds into a recording and times on its clock."""

    start: datetime | None = None
    """When the first frame was recorded. Without it, times are counted from that frame."""

    def text(self, seconds: float) -> str:
        """Format as hours, minutes and seconds."""
        if self.start:
            return f"{self.start + timedelta(seconds=float(seconds)):%H:%M:%S}"
        minutes, rest = divmod(int(seconds + 1e-6), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{rest:02}"

    def dated(self, seconds: float) -> str:
        """As `text`, after the date if it is known."""
        date = f"{self.start + timedelta(seconds=float(seconds)):%Y-%m-%d} " if self.start else ""
        return date + self.text(seconds)

    def seconds(self, typed: str, length: float) -> float:
        """How far into a recording of `length` seconds the clock first shows this time."""
        if self.start and "-" in typed:
            seconds = (parse_start(typed) - self.start).total_seconds()
        elif match := re.fullmatch(r"(\d{1,4})[:.]([0-5]\d)(?:[:.]([0-5]\d))?", typed.strip()):
            hours, minutes, rest = (int(part or 0) for part in match.groups())
            seconds = hours * 3600 + minutes * 60 + rest
            if self.start:
                midnight = self.start.replace(hour=0, minute=0, second=0, microsecond=0)
                seconds = (seconds - (self.start - midnight).total_seconds()) % _DAY
        else:
            raise CrowdviewError(f"'{typed}' is not a time. Write HOURS:MINUTES:SECONDS.")
        if not 0 <= seconds <= length + 1e-6:
            raise CrowdviewError(f"The recording runs from {self.text(0)} to {self.text(length)}.")
        return seconds


def parse_start(typed: str) -> datetime:
    """Parse an ISO date and time, dropping any time zone."""
    try:
        start = datetime.fromisoformat(typed.strip()).replace(tzinfo=None)
    except ValueError:
        start = datetime.min
    if not 1900 <= start.year <= 9000:
        raise CrowdviewError(f"'{typed}' is not a date and time. Write it as 2026-03-14 09:30:00.")
    return start


def duration_text(seconds: float) -> str:
    """Format a length of time, such as `2 min 5 s`."""
    if seconds < 10:
        return f"{round(seconds, 1):g} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s".removeprefix("0 min ").removesuffix(" 0 s")
