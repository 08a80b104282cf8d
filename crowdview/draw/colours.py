"""One colour for each part type (Okabe and Ito) and each track, wherever it is shown."""

import colorsys

from crowdview.core.parts import NO_PARTS_TYPE, TYPE_LABELS, PartType
from crowdview.core.table import NO_TRACK

NO_TYPE = -1
"""The type of a detection from a file."""

TYPE_COLOURS: dict[int, str] = {
    PartType.FULL_BODY: "#E69F00",
    PartType.UPPER_BODY: "#56B4E9",
    PartType.LOWER_BODY: "#009E73",
    PartType.HEAD_SHOULDER: "#F0E442",
    PartType.LEFT_UPPER_BODY: "#CC79A7",
    PartType.RIGHT_UPPER_BODY: "#D55E00",
    NO_PARTS_TYPE: "#2FF3E0",
    NO_TYPE: "#B79CFF",
}
TRUTH_COLOUR = "#FFFFFF"


def track_colour(track: int) -> str:
    """Hues go round by the golden angle, so that tracks which start together differ most."""
    if track == NO_TRACK:
        return "#D8DDE3"
    channels = colorsys.hls_to_rgb(track * 0.381966 % 1, 0.66, 0.95)
    return "#" + bytes(round(255 * channel) for channel in channels).hex()


def type_name(kind: int) -> str:
    """The name of a part type, as a legend shows it."""
    return "Imported" if kind == NO_TYPE else TYPE_LABELS[kind].capitalize()
