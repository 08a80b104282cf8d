"""One frame, kept ready to be explained and decided again."""

from collections.abc import Callable
from functools import cached_property
from itertools import pairwise

from crowdview.core.detections import Detections
from crowdview.core.progress import check_cancelled
from crowdview.detectors.base import ScoreMaps
from crowdview.methods.inputs import Forced
from crowdview.methods.scene import SceneContext, thumbnail
from crowdview.methods.trace import Trace
from crowdview.pipeline.frame import FramePipeline
from crowdview.pipeline.runner import DetectionRunner
from crowdview.pipeline.settings import Settings
from crowdview.tracking.observation import Observation, Shift, camera_shift
from crowdview.tracking.step import write_tracking
from crowdview.tracking.tracker import Tracking


class FrameStudy:
    """Makes one frame's trace, again and again, with the code that `detect` runs.

    It reads `detection`'s footage, so one thread at a time may use the two. For a method that
    tracks it must first decide some seconds of frames around this one: pass the study of an earlier
    frame as `previous` to keep those that the two share.
    """

    def __init__(
        self,
        detection: DetectionRunner,
        frame: int,
        previous: "FrameStudy | None" = None,
        report: Callable[[int, int], None] = lambda done, total: None,
    ) -> None:
        """`report` follows the work on the frames around this one."""
        self.tracks = detection.pipeline.settings.method.tracks
        """Set it to False to decide the frame alone."""
        self.tracking: Tracking | None = None
        """That of the latest trace, over the frames of `span`."""
        self._report = report
        self.frame, self.detector = frame, detection.pipeline.detector
        self.image = detection.footage.read(frame)
        self._detection, self._small = detection, thumbnail(self.image)
        self._scanned: tuple[object, Detections] | None = None
        self._shifts: dict[tuple[int, int], Shift] = {}
        self._around: dict[int, Observation] = (
            previous._around if previous and previous._detection is detection else {}
        )

    def trace(self, settings: Settings | None = None, forced: Forced | None = None) -> Trace:
        """Decide the frame, with the detection's settings or others that have the same method.

        Features are computed again only if the rows or sizes to scan change. The frames around
        this one keep their own decisions, and are linked again.
        """
        pipeline = FramePipeline(settings, self.detector) if settings else self._detection.pipeline
        context = self._context(pipeline)
        scan = pipeline.scan_key(context)
        if self._scanned is None or self._scanned[0] != scan:
            self._scanned = (
                scan,
                pipeline.scan_all(self.image, context, self._detection.store, self.frame),
            )
        trace = pipeline.decide(self.image, self._scanned[1], context, forced)
        if self.tracks:
            self._track(trace, pipeline, is_changed=bool(settings or forced))
        return trace

    @cached_property
    def score_maps(self) -> ScoreMaps | None:
        """The detector's scores all over the frame, even where the default scan does not look."""
        return self.detector.score_maps(self.image, self._detection.pipeline.settings.heights)

    @property
    def span(self) -> range:
        """The frames that tracking needs."""
        chunks = self._detection.chunks()
        return chunks.span(chunks.number(self.frame))

    def _context(self, pipeline: FramePipeline) -> SceneContext:
        if not pipeline.settings.method.tracks:
            return SceneContext()
        return pipeline.context(self._detection.scene(self.frame), self.image, self._small)

    def _track(self, trace: Trace, pipeline: FramePipeline, is_changed: bool) -> None:
        """A frame that the run skips is left out here too, unless its decisions were changed."""
        stretch = list(self._neighbours)
        place = self.frame - stretch[0].frame
        if is_changed:
            time = stretch[place].time
            stretch[place] = Observation.of(self.frame, time, trace, self.image, self._small)
        scans = [observation for observation in stretch if observation.is_scanned]
        for before, after in pairwise(scans):
            if (before.frame, after.frame) not in self._shifts:
                self._shifts[before.frame, after.frame] = camera_shift(before, after)
        shifts = [self._shifts[before.frame, after.frame] for before, after in pairwise(scans)]
        self.tracking = Tracking(stretch, shifts, pipeline.settings.constants)
        write_tracking(trace, self.tracking, place)

    @cached_property
    def _neighbours(self) -> list[Observation]:
        span = self.span
        around: dict[int, Observation] = {f: self._around[f] for f in span if f in self._around}
        self._around = around
        for observation in self._detection.observations([f for f in span if f not in around]):
            around[observation.frame] = observation
            check_cancelled()
            self._report(len(around), len(span))
        return [around[frame] for frame in span]
