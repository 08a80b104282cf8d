"""Every label format. To add one, write its module and give it a row here."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from crowdview.formats import coco, cvat, cvml, labelme, mot, odgt, pascal_text, voc, yolo
from crowdview.formats.draft import Draft, Request
from crowdview.formats.export import Export, size_losses


@dataclass(frozen=True)
class Format:
    title: str
    suffix: str
    """Empty for a format with a file per image, which is a folder."""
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

    @property
    def per_image(self) -> bool:
        return not self.suffix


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
    "cvat": Format("CVAT", ".xml", cvat.recognises, cvat.read, cvat.write, losses=cvat.losses),
    "voc": Format(
        "Pascal VOC",
        "",
        voc.recognises,
        voc.read,
        write_folder=voc.write,
        lacks=("outside marks",),
        losses=size_losses,
    ),
    "labelme": Format(
        "labelme",
        "",
        labelme.recognises,
        labelme.read,
        write_folder=labelme.write,
        lacks=("outside marks",),
        losses=size_losses,
    ),
    "odgt": Format(
        "CrowdHuman", ".odgt", odgt.recognises, odgt.read, odgt.write, lacks=("outside marks",)
    ),
    "coco": Format(
        "COCO",
        ".json",
        coco.recognises,
        coco.read,
        coco.write,
        lacks=("outside marks",),
        losses=coco.losses,
    ),
    "pascal": Format("PASCAL 1.00", "", pascal_text.recognises, pascal_text.read),
    "yolo": Format(
        "YOLO",
        "",
        yolo.recognises,
        yolo.read,
        write_folder=yolo.write,
        lacks=(*_NO_EXTRAS, "tracks", "ignore flags", "visibility", "outside marks"),
        losses=yolo.losses,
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

FORMATS = {
    name: READABLE[name]
    for name in ("mot", "cvml", "cvat", "coco", "voc", "yolo", "labelme", "odgt")
}
"""Those that can also be written, in the order in which to offer them."""
