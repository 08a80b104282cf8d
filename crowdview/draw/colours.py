"""One colour for each detector type (Okabe and Ito), in overlays, tables, plots and exports."""

from crowdview.core.detectors import NEURAL_TYPE, TYPE_LABELS, Detector

NO_TYPE = -1
"""The type of a detection from a file."""

TYPE_COLOURS: dict[int, str] = {
    Detector.FULL_BODY: "#E69F00",
    Detector.UPPER_BODY: "#56B4E9",
    Detector.LOWER_BODY: "#009E73",
    Detector.HEAD_SHOULDER: "#F0E442",
    Detector.LEFT_UPPER_BODY: "#CC79A7",
    Detector.RIGHT_UPPER_BODY: "#D55E00",
    NEURAL_TYPE: "#2FF3E0",
    NO_TYPE: "#B79CFF",
}
TRUTH_COLOUR = "#FFFFFF"


def type_name(kind: int) -> str:
    return "Imported" if kind == NO_TYPE else TYPE_LABELS[kind].capitalize()
