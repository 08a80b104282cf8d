"""Every label format. To add one, write its module and give it a row here."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from crowdview.formats import cvml, mot
from crowdview.formats.draft import Draft, Request
from crowdview.formats.export import Export


@dataclass(frozen=True)
class Format:
    title: str
    suffix: str
    recognises: Callable[[str], bool]
    """Given the start of a file."""
    read: Callable[[Request], Draft]
    write: Callable[[Export], Iterator[str]] | None = None
    """Yields the text of one file."""
    write_folder: Callable[[Export], Iterator[tuple[str, str]]] | None = None
    """Yields the name and the text of each file."""
    lacks: tuple[str, ...] = ()
    """What it can never hold, in the words of `losses.py`."""
    losses: Callable[[Export], list[str]] = lambda export: []
    """What else it would lose of these labels."""
    per_image: bool = False


_NO_EXTRAS = ("ignore regions", "occluded flags", "visible boxes", "keyframes", "attributes")

READABLE = {
    "cvml": Format(
        "CVML",
        ".xml",
        cvml.recognises,
        cvml.read,
        cvml.write,
        lacks=("outside marks", "image names", "unlabelled frames"),
        losses=cvml.losses,
    ),
    "mot": Format(
        "MOT",
        ".txt",
        mot.recognises,
        mot.read,
        mot.write,
        lacks=(*_NO_EXTRAS, "outside marks", "image names", "unlabelled frames"),
        losses=mot.losses,
    ),
}
"""In the order in which they are tried."""

FORMATS = {name: READABLE[name] for name in ("mot", "cvml")}
"""Those that can also be written, in the order in which to offer them."""
