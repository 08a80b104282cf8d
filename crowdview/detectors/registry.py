"""Every kind of detector, by name."""

from crowdview.detectors.base import Detector, Source
from crowdview.detectors.dpm.detector import DpmDetector
from crowdview.detectors.exported import ExportedDetector
from crowdview.detectors.huggingface import HuggingFaceDetector
from crowdview.detectors.network import NetworkDetector

_KINDS: tuple[type[Detector], ...] = (
    ExportedDetector,
    NetworkDetector,
    DpmDetector,
    HuggingFaceDetector,
)
DETECTORS = {kind.name: kind for kind in _KINDS}


def kind_of(source: Source, otherwise: str) -> type[Detector]:
    """The first kind that accepts `source`, or else the one named, which will say what is wrong."""
    return next((kind for kind in DETECTORS.values() if kind.accepts(source)), DETECTORS[otherwise])
