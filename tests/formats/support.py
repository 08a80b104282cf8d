"""Small inputs for the label tests."""

import json

import numpy as np
import PIL.Image

from crowdview.core.labels import Labels
from crowdview.core.table import BoxTable
from crowdview.footage import open_footage
from crowdview.formats import read_labels, write_labels


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    text = content if isinstance(content, str) else json.dumps(content)
    path.write_bytes(text.encode())
    return path


def read(path, content, **options):
    return read_labels(save(path, content), **options)


def labels_of(frame, box=None, *, classes=("person",), size=(640, 480), **columns):
    box = [[10 + i, 20, 30, 60] for i in range(len(frame))] if box is None else box
    return Labels(BoxTable.build(frame, box, **columns), classes, size=size)


def round_trip(labels, folder, format, **options):
    write_labels(labels, folder / format, format, replace=True)
    return read_labels(folder / format, need_people=False, allow_empty=True, **options).labels


def image_folder(folder, names, size=(64, 48)):
    folder.mkdir(parents=True, exist_ok=True)
    for name in names:
        PIL.Image.new("RGB", size).save(folder / name)
    return open_footage(folder)


def numbered_footage(folder, count):
    return image_folder(folder, [f"{n:06d}.png" for n in range(1, count + 1)], (8, 8))


def class_names(labels):
    return [labels.classes[index] for index in labels.boxes.class_index]


def voc(*objects):
    """Each object is a name, four corners and the text of `difficult`."""
    items = "".join(
        f"<object><name>{name}</name><difficult>{difficult}</difficult><bndbox><xmin>{a}</xmin>"
        f"<ymin>{b}</ymin><xmax>{c}</xmax><ymax>{d}</ymax></bndbox></object>\n"
        for name, (a, b, c, d), difficult in objects
    )
    return f"<annotation><size><width>64</width><height>48</height></size>\n{items}</annotation>"


def mixed_labels():
    """Tracks with a gap, two classes, an ignored person and an empty frame."""
    return labels_of(
        [1, 1, 2, 2, 4, 4],
        np.array([[10.25, 20.5, 30, 60.75]]) + np.arange(6)[:, None] * [40, 7, 1, 2],
        classes=("car", "person"),
        class_index=[1, 0, 1, 1, 1, 0],
        track=[1, 2, 1, 3, 1, 2],
        ignore=[0, 0, 0, 1, 0, 0],
        occluded=[0, 0, 1, 0, 0, 0],
    )
