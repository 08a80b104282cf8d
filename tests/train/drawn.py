"""Tiny photo collections and footage of drawn figures."""

import cv2
import numpy as np

WIDTH, HEIGHT = 200, 160
BOX = np.array([60.0, 20, 100, 140])
"""The corners of the figure in each photo."""
_POSE = [
    *[(0.5, 0.08), (0.55, 0.06), (0.45, 0.06), (0.6, 0.08), (0.4, 0.08)],
    *[(0.8, 0.2), (0.2, 0.2), (0.9, 0.35), (0.1, 0.35), (0.9, 0.5), (0.1, 0.5)],
    *[(0.7, 0.55), (0.3, 0.55), (0.7, 0.75), (0.3, 0.75), (0.7, 0.95), (0.3, 0.95)],
]


def keypoints():
    """Shape (17, 3): the figure in `BOX` faces the camera, with everything in view."""
    return np.column_stack([BOX[:2] + np.array(_POSE) * (BOX[2:] - BOX[:2]), np.full(17, 2.0)])


def picture(*boxes, seed=0):
    """Red rectangles on dark noise."""
    pixels = np.random.default_rng(seed).integers(40, 70, (HEIGHT, WIDTH, 3), np.uint8)
    for left, top, right, bottom in np.array(boxes, int).reshape(-1, 4):
        pixels[top:bottom, left:right] = 30, 30, 230
    return pixels


def voc_object(name, box, **flags):
    """VOC counts pixels from 1, and includes the last."""
    sides = dict(zip(("xmin", "ymin", "xmax", "ymax"), np.add(box, (1, 1, 0, 0)), strict=True))
    bndbox, marks = ("".join(f"<{k}>{v}</{k}>" for k, v in d.items()) for d in (sides, flags))
    return f"<object><name>{name}</name>{marks}<bndbox>{bndbox}</bndbox></object>"


def write_collections(folder):
    """One photo in each collection. Their names put none among those held out."""
    size = WIDTH, HEIGHT
    box = [0, *(BOX[:2] + BOX[2:]) / 2 / size, *(BOX[2:] - BOX[:2]) / size]
    mask = np.zeros((HEIGHT, WIDTH), np.uint8)
    mask[20:140, 60:100] = 1
    annotation = f"<annotation>{voc_object('person', BOX)}</annotation>"
    files = {
        "coco/images/000000000001.jpg": picture(BOX),
        "coco/boxes/000000000001.txt": " ".join(map(str, box)),
        "coco/keypoints/000000000001.txt": " ".join(
            map(str, [*box, *(keypoints() / (*size, 1)).flat])
        ),
        "voc/JPEGImages/a.jpg": picture(BOX),
        "voc/Annotations/a.xml": annotation,
        "hit-uav/JPEGImages/b.jpg": picture(BOX),
        "hit-uav/Annotations/b.xml": annotation,
        "pennfudan/images/c.jpg": picture(BOX),
        "pennfudan/masks/c_mask.png": mask,
        "empty/d.jpg": picture(),
    }
    for name, content in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            path.write_text(content)
        else:
            cv2.imwrite(str(path), content)
    return folder


def write_scene(folder, count=12):
    """Stills of one figure that moves about, and their truth as MOT."""
    (images := folder / "images").mkdir(parents=True)
    rng, rows = np.random.default_rng(0), []
    for frame in range(1, count + 1):
        x, y = rng.integers(10, (160, 80))
        cv2.imwrite(str(images / f"{frame:03}.png"), picture((x, y, x + 26, y + 64), seed=frame))
        rows.append(f"{frame},1,{x + 1},{y + 1},26,64,1,-1,-1,-1\n")
    (truth := folder / "gt.txt").write_text("".join(rows))
    return images, truth
