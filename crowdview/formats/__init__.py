"""Label files, read and written. Each format converts frames and pixels at its own edge."""

from crowdview.formats.classes import PersonClassNeeded
from crowdview.formats.reading import Imported, read_labels
from crowdview.formats.registry import FORMATS
from crowdview.formats.writing import export_losses, write_labels

__all__ = [
    "FORMATS",
    "Imported",
    "PersonClassNeeded",
    "export_losses",
    "read_labels",
    "write_labels",
]
