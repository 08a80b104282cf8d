"""What finds the boxes in a frame: the part model's scan, or a neural network."""

from typing import Protocol

from crowdview.core.arrays import Boxes, Floats, Image
from crowdview.core.detections import Detections
from crowdview.detectors.dpm.model import DpmModel
from crowdview.detectors.dpm.responses import Responses
from crowdview.detectors.dpm.scores import ScoreMaps
from crowdview.methods.scene import SceneContext
from crowdview.pipeline.cache.store import ScanCache


class Search(Protocol):
    """Threads may share it. Only the search that made some responses can read them."""

    model: DpmModel
    floors: Floats
    """For each detector, the score above which the method wants its responses."""
    is_slow: bool
    """Whether scanning the seconds around a frame is more than anyone would wait for."""

    def scan(
        self, image: Image, context: SceneContext, floors: Floats, store: ScanCache | None
    ) -> Responses:
        """At least the responses above `floors`."""

    def scan_all(self, image: Image, context: SceneContext, store: ScanCache | None) -> Responses:
        """Enough responses for any threshold."""

    def extent(self, image: Image, context: SceneContext) -> object:
        """What `scan_all` covers. Settings with equal extents can share its responses."""

    def hypotheses(self, responses: Responses, floors: Floats) -> Detections: ...

    def sure_people(self, image: Image, store: ScanCache | None) -> tuple[Boxes, Floats]:
        """Boxes and gains to learn a size prior from."""

    def score_maps(self, image: Image) -> list[ScoreMaps]:
        """Every window at every size searched, including those that `scan` skips."""

    def rehearse(self, noise: Image, context: SceneContext) -> Responses:
        """Load the scan's kernels, and give strong responses on which to load the method's."""
