"""One frame, kept ready to be explained and decided again."""

from collections.abc import Callable
from functools import cached_property
from itertools import pairwise

from crowdview.decide.question import Forced
from crowdview.decide.scene import Context, thumbnail
from crowdview.decide.trace import Trace
from crowdview.jobs.detect.detection import Detection
from crowdview.jobs.search.finder import Finder
from crowdview.jobs.settings import Settings
from crowdview.scan.responses import Responses
from crowdview.scan.scores import ScoreMaps
from crowdview.track.account import write_tracking
from crowdview.track.sighting import Shift, Sighting, camera_shift
from crowdview.track.tracker import Tracking


class FrameStudy:
    """Its trace is made by the code that `detect` runs, and accepts what `detect` writes.

    It reads `detection`'s footage, so one thread at a time may use the two. For a method that
    tracks it must first decide some seconds of frames around this one: pass the study of an
    earlier frame as `previous` to keep those that the two share.
    """

    def __init__(
        self,
        detection: Detection,
        frame: int,
        previous: "FrameStudy | None" = None,
        report: Callable[[int, int], None] = lambda done, total: None,
    ) -> None:
        """`report` follows the work on the frames around this one, and may end it by raising."""
        self.tracks = detection.finder.settings.method.uses_time
        """Set it to False to decide the frame alone."""
        self._report = report
        self.frame, self.model = frame, detection.finder.model
        self.image = detection.footage.read(frame)
        self._detection, self._small = detection, thumbnail(self.image)
        self._scanned: tuple[object, Responses] | None = None
        self._around: dict[int, Sighting] = (
            previous._around if previous and previous._detection is detection else {}
        )

    def trace(self, settings: Settings | None = None, forced: Forced | None = None) -> Trace:
        """Decide the frame, with the detection's settings or others that have the same method.

        Features are computed again only if the rows or sizes to scan change. The frames around
        this one keep their own decisions, and are linked again.
        """
        finder = Finder(settings, self.model) if settings else self._detection.finder
        context = self._context(finder)
        scan = finder.search.extent(self.image, context)
        if self._scanned is None or self._scanned[0] != scan:
            self._scanned = scan, finder.search.scan_all(self.image, context, self._detection.store)
        trace = finder.decide(self.image, self._scanned[1], context, forced)
        if self.tracks:
            self._track(trace, finder)
        return trace

    @cached_property
    def score_maps(self) -> list[ScoreMaps]:
        """Every window at every size searched, including those that the default scan skips."""
        return self._detection.finder.search.score_maps(self.image)

    @property
    def span(self) -> range:
        """The frames that tracking needs."""
        chunks = self._detection.chunks()
        return chunks.span(chunks.number(self.frame))

    def _context(self, finder: Finder) -> Context:
        if not finder.settings.method.uses_time:
            return Context()
        return finder.context(self._detection.scene(self.frame), self.image, self._small)

    def _track(self, trace: Trace, finder: Finder) -> None:
        sightings, shifts = self._neighbours
        place = self.frame - sightings[0].frame
        own = Sighting.of(self.frame, sightings[place].time, trace, self._small)
        stretch = [*sightings[:place], own, *sightings[place + 1 :]]
        write_tracking(trace, Tracking(stretch, shifts, finder.settings.constants), place)

    @cached_property
    def _neighbours(self) -> tuple[list[Sighting], list[Shift]]:
        span = self.span
        around: dict[int, Sighting] = {f: self._around[f] for f in span if f in self._around}
        self._around = around
        for sighting in self._detection.sightings([f for f in span if f not in around]):
            around[sighting.frame] = sighting
            self._report(len(around), len(span))
        sightings = [around[frame] for frame in span]
        return sightings, [camera_shift(*pair) for pair in pairwise(sightings)]
