"""What every detector provides, and what it is asked."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Protocol

import numpy as np

from crowdview.core.arrays import Boxes, Floats, Image
from crowdview.core.detections import Detections
from crowdview.core.errors import file_errors
from crowdview.core.files import file_digest
from crowdview.core.parts import PartType
from crowdview.core.scores import PROBABILITIES, ScoreRange
from crowdview.detectors.heights import Heights
from crowdview.detectors.layout import Layout

if TYPE_CHECKING:
    from crowdview.footage import Footage

Source = Path | str
"""What `--model` gives: a file or a folder, or as text the name of a model."""

FootRows = Callable[[float], tuple[float, float]]
"""From a person's height, the first and last pixel row in which their feet can be."""


class Cache(Protocol):
    def remember(self, image: Image, recipe: str, scan: Callable[[], bytes]) -> bytes:
        """The stored result of this recipe for this image, or else that of `scan`."""


@dataclass(frozen=True, eq=False)
class ScanRequest:
    """What to look for. The fields after `cache` only save work, so a detector may ignore them."""

    floors: Floats
    """By part type: the score above which hypotheses are wanted, on the detector's scale."""
    heights: Heights = field(default_factory=Heights)
    cache: Cache | None = None
    foot_rows: FootRows | None = None
    smallest_seen: float = 0.0
    """The size in pixels of the smallest person in nearby frames of this view. 0 if unknown."""
    background: Image | None = None
    """The fixed view that the frame shows."""
    foreground: Floats | None = None
    """A thumbnail of the frame: 0 where it looks like `background`, up to 1."""
    frame: int = 0
    """The frame's number, for a detector that looks its boxes up. 0 if it has none."""

    def remember(self, image: Image, recipe: str, scan: Callable[[], bytes]) -> bytes:
        """What `scan` gives, through the cache if there is one. `recipe` names all it rests on."""
        return self.cache.remember(image, recipe, scan) if self.cache else scan()


@dataclass(frozen=True, eq=False)
class BackgroundKey:
    """A request, as a key that is equal for the very same background picture."""

    request: ScanRequest

    def __hash__(self) -> int:
        return id(self.request.background)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, BackgroundKey) and hash(self) == hash(other)


class ScoreMaps(Protocol):
    """A detector's scores all over one frame, including those too low to be hypotheses."""

    def best_on(self, person: Boxes, least_iou: float) -> Floats:
        """Shape (6,): each part type's best score on this box, or minus infinity."""

    def heat(self, part_type: PartType, scale: float, size: tuple[int, int]) -> Floats:
        """The best score of a person centred at each pixel, with the frame scaled to `size`."""


class Detector(ABC):
    """Turns pixels into hypotheses. Threads may share it.

    A new one sets `name`, writes `accepts` and `scan`, and is listed in `registry.py`.
    """

    name: ClassVar[str]
    scores: ClassVar[ScoreRange] = PROBABILITIES
    columns: ClassVar[frozenset[str]] = frozenset()
    """The optional columns of `Detections` that it fills."""
    is_slow = False
    """Whether scanning the seconds around a frame takes longer than anyone would wait."""

    skips_frames: ClassVar[bool] = False
    """Whether it is steady enough to scan a few frames a second, and let tracks fill the rest."""

    layout: Layout | None = None
    """The names of its blocks and parts. None if it gives plain boxes."""
    part_types: tuple[PartType, ...] = ()
    """Those that its model can score."""
    is_mixture = False
    """Whether its model has several components, each with parts of its own."""
    notes: tuple[str, ...] = ()
    """What it has assumed about its model or file, as sentences."""

    def __init__(self, source: Source) -> None:
        """Load the model. Raises `CrowdviewError` if it cannot be used."""
        self.digest = self.digest_of(source)

    @classmethod
    @abstractmethod
    def accepts(cls, source: Source) -> bool:
        """Whether `source` names a model of this kind. It must be quick."""

    @classmethod
    def digest_of(cls, source: Source) -> str:
        """A hash of the model's files, which tells when stored results are stale."""
        with file_errors("open the model", Path(source)):
            return file_digest(Path(source)).hex()

    @abstractmethod
    def scan(self, image: Image, request: ScanRequest) -> Detections:
        """At least the hypotheses above the request's floors, in any order."""

    def attach(self, footage: "Footage") -> None:  # noqa: B027 - most need only the pixels
        """Called with the footage before any of its frames is scanned, perhaps more than once."""

    def note(self, text: str) -> None:
        self.notes += (text,)
        logging.getLogger(__name__).warning(text)

    def empty(self) -> Detections:
        """A table with its columns and no rows."""
        return Detections.build()

    def warm_up(self, image: Image) -> Detections:
        """Load what a first scan would wait for. Gives strong hypotheses, to warm up a method."""
        return Detections.build([(8, 8, 24, 64)], [0.99])

    def height_range(self, heights: Heights, frame_size: tuple[int, int]) -> tuple[float, float]:
        """The smallest and largest person that it searches a frame for, in pixels."""
        return heights.smallest or 0, heights.largest or np.inf

    def score_maps(self, image: Image, heights: Heights) -> ScoreMaps | None:
        return None

    def block_evidence(self, found: Detections) -> Floats:
        """Shape (n, blocks): what each block says for each hypothesis, with its share of bias."""
        return found.block_scores

    def block_boxes(self) -> tuple[Boxes, Boxes]:
        """A person's box, and each block's in the same units. For blocks that sum to the score."""
        raise NotImplementedError(f"The detector {self.name} has no blocks that sum to its score.")

    def part_weights(self, found: Detections) -> Floats | None:
        """Shape (n, parts): the weights in Eq. 6 and 7, with 0 for parts that a type lacks."""
        return None
