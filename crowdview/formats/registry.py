"""Every label format, and recognising one by content. To add a format, give it a row here."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from crowdview.core.errors import CrowdviewError, file_errors
from crowdview.formats import coco, cvat, cvml, labelme, mot, odgt, pascal_text, voc, yolo
from crowdview.formats.base import ParsedLabels, ReadRequest, Role, WriteRequest, size_losses
from crowdview.formats.delimited import is_blank
from crowdview.formats.documents import read_head
from crowdview.formats.images import frame_list

_SUFFIXES = (".xml", ".json", ".odgt", ".txt", ".csv")
_OUR_FOLDERS = {".xml": "voc", ".json": "labelme", ".txt": "yolo"}
_USUAL_SUBFOLDERS = (".", "gt", "Annotations", "annotations", "obj_train_data", "labels", "det")


@dataclass(frozen=True)
class Format:
    title: str
    suffix: str
    """Empty for a format with a file per image, which is a folder."""
    recognises: Callable[[str], bool]
    """Given the start of a file."""
    read: Callable[[ReadRequest], ParsedLabels]
    write: Callable[[WriteRequest], Iterator[str]] | None = None
    """Yields the text of one file."""
    write_folder: Callable[[WriteRequest], Iterator[tuple[str, str]]] | None = None
    """Yields the name and the text of each file."""
    lacks: tuple[str, ...] = ()
    """What it can never hold, as keys of `_HAS` in writing.py."""
    losses: Callable[[WriteRequest], list[str]] = lambda export: []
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


class NotLabels(CrowdviewError):
    """The path holds something else, perhaps footage."""


def recognise(path: Path, role: Role | None = None) -> tuple[str, list[Path]]:
    """Tell a file's or folder's format by content. Returns its name and the files to read.

    An empty file counts as MOT.
    """
    if path.is_dir():
        return _recognise_folder(path, role)
    head = read_head(path)
    if name := "mot" if is_blank(head) else _format_of(head):
        return name, [path]
    titles = ", ".join(sorted(entry.title for entry in READABLE.values()))
    raise NotLabels(f"{path} is not a label file that crowdview reads ({titles}; as UTF-8 text).")


def _format_of(head: str) -> str | None:
    if "\0" in head[:200]:
        return None
    return next((name for name, entry in READABLE.items() if entry.recognises(head)), None)


def _recognise_folder(path: Path, role: Role | None) -> tuple[str, list[Path]]:
    kind = "det" if role == "detections" else "gt"
    for file in filter(Path.is_file, (path / kind / f"{kind}.txt", path / f"{kind}.txt")):
        return recognise(file)
    for suffix in {Path(file).suffix for file in frame_list(path)} & _OUR_FOLDERS.keys():
        if files := [file for file in _candidates(path) if file.suffix == suffix]:
            return _OUR_FOLDERS[suffix], files
    for folder in filter(Path.is_dir, (path / name for name in _USUAL_SUBFOLDERS)):
        files = _candidates(folder)
        formats = {file: _format_of(read_head(file)) for file in files}
        names = {name for name in formats.values() if name}
        per_image = sorted(name for name in names if READABLE[name].per_image)
        if len(per_image) == 1:
            # Files that are not recognised come too, so that a damaged one is not passed over.
            name = per_image[0]
            suffixes = {file.suffix.lower() for file in files if formats[file] == name}
            return name, [file for file in files if file.suffix.lower() in suffixes]
        labels = [(name, file) for file, name in formats.items() if name]
        if len(labels) == 1:
            return labels[0][0], [labels[0][1]]
        if labels:
            shown = ", ".join(file.name for _, file in labels[:4])
            raise CrowdviewError(
                f"{folder} holds several sets of labels ({shown}). "
                "Name one file, or give each format its own folder."
            )
    raise NotLabels(f"{path} holds no label files that crowdview reads.")


def _candidates(folder: Path) -> list[Path]:
    with file_errors("read", folder):
        return sorted(
            file
            for file in folder.iterdir()
            if file.suffix.lower() in _SUFFIXES and not file.name.startswith(".") and file.is_file()
        )
