"""The public photo collections that the bundled network learns from."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

import cv2
import msgspec
import numpy as np
import PIL.Image

from crowdview.core.arrays import Floats, Image
from crowdview.core.boxes import from_corners, iou, share_inside, to_corners
from crowdview.core.errors import CrowdviewError, file_errors
from crowdview.core.progress import Report, unreported
from crowdview.train.network.cutouts import Cutout, cut_out, outline_from_keypoints
from crowdview.train.network.people import ANKLES, VISIBLE, People, is_upright

_MOST_LABELLED = 13
"""COCO boxes about this many people in a photo, then puts one region around the rest."""
_HELD_OUT_ONE_IN = 25
_COCO_PERSON = 1


@dataclass(frozen=True)
class Photo:
    source: Path | Image
    """A file, or the pixels themselves."""
    people: People
    ignored: Floats = field(default_factory=lambda: np.empty((0, 4)))
    """Corners of regions that may hold people who are not labelled."""
    weight: float = 1.0
    """How often it is drawn, relative to other photos."""
    scales: tuple[float, ...] = ()
    """For a frame of the camera to be learned: the scales of detection's passes over it."""
    clipped: bool = False
    """Whether its boxes stop at the picture's border, so that the network should stop there too."""

    def read(self, halved: bool = False) -> Image:
        """The pixels, at half the size if `halved`."""
        if not isinstance(self.source, Path):
            return np.asarray(cv2.pyrDown(self.source) if halved else self.source, np.uint8)
        return _pixels(self.source, cv2.IMREAD_REDUCED_COLOR_2 if halved else cv2.IMREAD_COLOR)


@dataclass
class PhotoSet:
    photos: list[Photo] = field(default_factory=list)
    cutouts: list[Cutout] = field(default_factory=list)


_Entry = tuple[Photo, list[Cutout]]


class _CocoObject(msgspec.Struct):
    image_id: int
    category_id: int
    bbox: tuple[float, float, float, float]
    segmentation: list[list[float]] | dict[str, object]
    """Polygons, or the run lengths of a crowd."""


class _CocoInstances(msgspec.Struct):
    annotations: list[_CocoObject]


def read_collections(folder: Path, report: Report = unreported) -> tuple[PhotoSet, PhotoSet]:
    """The training and validation photos in `folder`, laid out as `docs/training.md` says."""
    readers = {
        "coco": _read_coco,
        "voc": _read_voc,
        "hit-uav": _read_hit_uav,
        "pennfudan": _read_pennfudan,
        "empty": _read_empty,
    }
    if not folder.is_dir():
        raise CrowdviewError(f"{folder} is not a folder.")
    training, validation = PhotoSet(), PhotoSet()
    for done, (name, read) in enumerate(readers.items()):
        if not (folder / name).is_dir():
            continue
        for photo, cutouts in read(folder / name):
            report("Reading photos", done, len(readers))
            assert isinstance(photo.source, Path)
            # Damage shows now, and not hours into training. Old OpenCVs read a cut file as grey.
            with _reading(photo.source, "a picture"), PIL.Image.open(photo.source) as picture:
                picture.load()
            held_out = zlib.crc32(photo.source.stem.encode()) % _HELD_OUT_ONE_IN == 0
            chosen = validation if held_out else training
            chosen.photos.append(photo)
            chosen.cutouts += cutouts
    if not any(len(photo.people) for photo in training.photos):
        raise CrowdviewError(
            f"{folder} has no labelled photos. It should hold folders named {', '.join(readers)}."
        )
    return training, validation


def _pictures(folder: Path, labels: Path | None = None, ending: str = "") -> list[Path]:
    """The JPEG files in `folder`. Each file in `labels` with this ending must belong to one."""
    pictures = sorted(folder.glob("*.jpg"))
    if not pictures:
        raise CrowdviewError(f"{folder} has no .jpg pictures.")
    stems = {path.stem for path in pictures}
    for path in sorted(labels.glob(f"*{ending}")) if labels else ():
        if (stem := path.name.removesuffix(ending)) not in stems:
            raise CrowdviewError(f"{folder / stem}.jpg is missing, but has labels in {path}.")
    return pictures


def _pixels(path: Path, mode: int = cv2.IMREAD_COLOR) -> Image:
    with file_errors("read", path):
        data = np.fromfile(path, np.uint8)
    pixels = cv2.imdecode(data, mode | cv2.IMREAD_IGNORE_ORIENTATION) if len(data) else None
    if pixels is None:
        raise CrowdviewError(f"{path} is damaged or is not a picture.")
    return np.asarray(pixels, np.uint8)


@contextmanager
def _reading(path: Path, kind: str) -> Iterator[None]:
    """Report whatever goes wrong in parsing a file as an error that names it."""
    try:
        with file_errors("read", path):
            yield
    except (ValueError, SyntaxError, msgspec.DecodeError) as error:
        raise CrowdviewError(f"{path} is damaged or is not {kind}.") from error


def _read_coco(folder: Path) -> Iterator[_Entry]:
    outlines = _coco_outlines(folder / "masks.json")
    for path in _pictures(folder / "images", folder / "boxes", ".txt"):
        with _reading(path, "a picture"), PIL.Image.open(path) as header:
            size = header.size
        corners, _ = _yolo_rows(folder / "boxes" / f"{path.stem}.txt", size, 0)
        posed, keypoints = _yolo_rows(folder / "keypoints" / f"{path.stem}.txt", size, 17)
        has_pose = (keypoints[..., 2] > 0).any(axis=1)
        posed, keypoints = posed[has_pose], keypoints[has_pose]
        overlap = iou(from_corners(corners)[:, None], from_corners(posed)[None])
        plain = corners[overlap.max(axis=1, initial=0) < 0.7]
        crowd = np.zeros(len(plain), bool)
        if len(corners) >= _MOST_LABELLED - 2:  # These copies do not flag their crowd regions.
            boxes = from_corners(plain)
            crowd = boxes[:, 2] > 3 * np.median(from_corners(corners)[:, 2])
            crowd &= ~is_upright(plain)
        people = People.concatenate(
            [
                People.from_keypoints(posed, keypoints),
                People.from_boxes(plain[~crowd], is_upright(plain[~crowd])),
            ]
        ).cut_by_border(*size)
        photo = Photo(path, people, plain[crowd], _weight(people))
        yield photo, list(_coco_cutouts(photo, keypoints, outlines.get(path.stem, [])))


def _coco_outlines(path: Path) -> dict[str, list[_CocoObject]]:
    """The people with polygons in a COCO instances file, by the photo's name. It may be absent."""
    outlines: dict[str, list[_CocoObject]] = {}
    if path.exists():
        with _reading(path, "a COCO instances file"):
            for entry in msgspec.json.decode(path.read_bytes(), type=_CocoInstances).annotations:
                if entry.category_id == _COCO_PERSON and isinstance(entry.segmentation, list):
                    if any(not points or len(points) % 2 for points in entry.segmentation):
                        raise ValueError("A polygon is not a list of x and y.")
                    outlines.setdefault(f"{entry.image_id:012}", []).append(entry)
    return outlines


def _yolo_rows(path: Path, size: tuple[int, int], points: int) -> tuple[Floats, Floats]:
    """Corners and keypoints of class 0, in pixels. Only a file of keypoints may be absent."""
    with _reading(path, f"YOLO rows of {5 + 3 * points} numbers"):
        text = "" if points and not path.exists() else path.read_text(encoding="utf-8")
        lines = [line.split() for line in text.splitlines() if line.strip()]
        rows = np.array(lines, float).reshape(len(lines), 5 + 3 * points)
        flags = rows[:, 7::3]
        if not np.isfinite(rows).all() or (rows[:, 3:5] <= 0).any() or set(flags.flat) - {0, 1, 2}:
            raise ValueError("A number is out of range.")
    rows = rows[rows[:, 0] == 0]
    corners = to_corners(np.hstack([rows[:, 1:3] - rows[:, 3:5] / 2, rows[:, 3:5]]))
    return corners * (size * 2), rows[:, 5:].reshape(len(rows), points, 3) * (*size, 1)


def _coco_cutouts(photo: Photo, keypoints: Floats, outlines: list[_CocoObject]) -> Iterator[Cutout]:
    """The people who are in full view: by their outline if COCO's is at hand, else by GrabCut."""
    boxes = from_corners(photo.people.visible)
    for row, points in enumerate(keypoints):
        person = photo.people.take(slice(row, row + 1))
        in_view = points[:, 2] == VISIBLE
        if not (person.known.all() and in_view[ANKLES].all() and in_view[5:].sum() >= 9):
            continue
        if boxes[row, 2:].max() < 70:
            continue
        if same := [each for each in outlines if iou(boxes[row], np.array(each.bbox)) > 0.9]:
            pixels = photo.read()
            mask = np.zeros(pixels.shape[:2], np.uint8)
            for polygon in same[0].segmentation:
                cv2.fillPoly(mask, [np.reshape(polygon, (-1, 2)).round().astype(np.int32)], (1,))
            yield cut_out(pixels, mask, person)
        elif share_inside(boxes[row], np.delete(boxes, row, axis=0)).max(initial=0) < 0.3:
            pixels = photo.read()
            mask = outline_from_keypoints(pixels, boxes[row], points)
            if iou(boxes[row], np.array(cv2.boundingRect(mask))) > 0.75:
                yield cut_out(pixels, mask, person)


def _read_voc(folder: Path) -> Iterator[_Entry]:
    for path in _pictures(folder / "JPEGImages", folder / "Annotations", ".xml"):
        corners, truncated, ignored = _voc_people(folder / "Annotations" / f"{path.stem}.xml")
        people = People.from_boxes(corners, ~truncated)
        yield Photo(path, people, ignored, _weight(people)), []


def _read_hit_uav(folder: Path) -> Iterator[_Entry]:
    """Thermal pictures from a drone. They are much alike, so each is drawn seldom."""
    for photo, _ in _read_voc(folder):
        yield Photo(photo.source, photo.people, photo.ignored, 0.09 if photo.people else 0.02), []


def _voc_people(path: Path) -> tuple[Floats, np.ndarray, Floats]:
    """People's corners, which of them are truncated, and the corners of regions to ignore."""
    people, truncated, ignored = [], [], []
    with _reading(path, "a PASCAL VOC annotation"):
        root = ElementTree.parse(path).getroot()
        if root.tag != "annotation":
            raise ValueError("It is other XML.")
        for item in root.iterfind("object"):
            name = item.findtext("name", "").lower()
            box = [float(item.findtext(f"bndbox/{side}", "")) for side in _VOC_SIDES]
            if not (np.isfinite(box).all() and box[0] <= box[2] and box[1] <= box[3]):
                raise ValueError("A box is inside out.")
            if name == "dontcare" or (name == "person" and item.findtext("difficult") == "1"):
                ignored.append(box)
            elif name == "person":
                people.append(box)
                truncated.append(item.findtext("truncated") == "1")
    corners, regions = (np.reshape(boxes, (-1, 4)) - (1, 1, 0, 0) for boxes in (people, ignored))
    return corners, np.array(truncated, bool), regions


_VOC_SIDES = ("xmin", "ymin", "xmax", "ymax")


def _read_pennfudan(folder: Path) -> Iterator[_Entry]:
    """Some people in the background are not labelled, so only the labelled ones teach."""
    for path in _pictures(folder / "images", folder / "masks", "_mask.png"):
        mask_path = folder / "masks" / f"{path.stem}_mask.png"
        with _reading(mask_path, "a picture"), PIL.Image.open(mask_path) as file:
            labels = np.array(file)
        pixels = _pixels(path)
        if labels.shape != pixels.shape[:2]:
            raise CrowdviewError(f"{mask_path} must have one number for each pixel of {path}.")
        masks = [(labels == label).astype(np.uint8) for label in np.unique(labels)[1:]]
        boxes = np.array([cv2.boundingRect(mask) for mask in masks], float).reshape(-1, 4)
        people = People.from_boxes(to_corners(boxes))
        everywhere = np.array([[0.0, 0.0, *labels.shape[::-1]]])
        photo = Photo(path, people, everywhere, 2.0)
        # A narrow or broken outline belongs to someone who is partly hidden.
        whole = [
            row
            for row, (mask, box) in enumerate(zip(masks, boxes, strict=True))
            if box[2] > 0.24 * box[3] and mask.sum() > 0.125 * box[3] ** 2
        ]
        yield photo, [cut_out(pixels, masks[r], people.take(slice(r, r + 1)), 2.0) for r in whole]


def _read_empty(folder: Path) -> Iterator[_Entry]:
    nobody = People.from_boxes(np.empty((0, 4)))
    for path in _pictures(folder):
        yield Photo(path, nobody, weight=0.4), []


def _weight(people: People) -> float:
    """Photos of many whole people are most like surveillance footage."""
    if not len(people):
        return 0.2
    return float(0.3 + 0.7 * np.sqrt(people.known.all(axis=1).sum() + 0.3 * (len(people) - 1)))
