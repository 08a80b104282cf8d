"""What finds the boxes in a frame: the part model's scan, or a neural network."""

from typing import Protocol

from crowdview.core.arrays import Boxes, Floats, Image
from crowdview.decide.scene import Context
from crowdview.jobs.store import ScanStore
from crowdview.scan.hypotheses import Hypotheses
from crowdview.scan.model import Model
from crowdview.scan.responses import Responses
from crowdview.scan.scores import ScoreMaps


class Search(Protocol):
    """Threads may share it. Only the search that made some responses can read them."""

    model: Model
    floors: Floats
    """For each detector, the score above which the method wants its responses."""
    is_slow: bool
    """Whether scanning the seconds around a frame is more than anyone would wait for."""

    def scan(
        self, image: Image, context: Context, floors: Floats, store: ScanStore | None
    ) -> Responses:
        """At least the responses above `floors`."""

    def scan_all(self, image: Image, context: Context, store: ScanStore | None) -> Responses:
        """Enough responses for any threshold."""

    def extent(self, image: Image, context: Context) -> object:
        """What `scan_all` covers. Settings with equal extents can share its responses."""

    def hypotheses(self, responses: Responses, floors: Floats) -> Hypotheses: ...

    def sure_people(self, image: Image, store: ScanStore | None) -> tuple[Boxes, Floats]:
        """Boxes and gains to learn a size prior from."""

    def score_maps(self, image: Image) -> list[ScoreMaps]:
        """Every window at every size searched, including those that `scan` skips."""

    def rehearse(self, noise: Image, context: Context) -> Responses:
        """Load the scan's kernels, and give strong responses on which to load the method's."""
