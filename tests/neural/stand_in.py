"""A network that finds red shapes, a hub made of folders, and footage for them."""

import json

import cv2
import numpy as np

NAME = "someone/red-shapes"
FRAMES, HIDDEN_ON = 12, 6


def walker(frame):
    return [20 + 3 * frame, 30, 20, 60]


STANDER, OVERLOOKED = [120, 60, 12, 30], [140, 10, 12, 30]


def write_footage(folder):
    """The walker is missing from one frame. `OVERLOOKED` is only in the truth."""
    folder.mkdir()
    ground = np.random.default_rng(0).integers(0, 120, (15, 20, 3), np.uint8)
    rows = []
    for frame in range(1, FRAMES + 1):
        image = cv2.resize(ground, (160, 120), interpolation=cv2.INTER_NEAREST)
        for x, y, width, height in [STANDER] + [walker(frame)] * (frame != HIDDEN_ON):
            image[y : y + height, x : x + width] = 0, 0, 255
        cv2.imwrite(str(folder / f"{frame:03}.png"), image)
        for track, (x, y, width, height) in enumerate([walker(frame), STANDER, OVERLOOKED], 1):
            rows.append(f"{frame},{track},{x + 1},{y + 1},{width},{height},1,-1,-1,-1\n")
    (folder.parent / "truth.txt").write_text("".join(rows))
    return folder


def write_model(folder, labels=("cat", "Person"), weights="model.safetensors"):
    folder.mkdir(parents=True)
    (folder / "config.json").write_text(json.dumps({"id2label": dict(enumerate(labels))}))
    (folder / "preprocessor_config.json").write_text("{}")
    (folder / weights).write_bytes(b"weights")
    return folder


class RedShapes:
    """Each shape comes with a weaker double, and there is one box with no area."""

    calls = 0

    def people(self, image, floor):
        self.calls += 1
        shapes = cv2.connectedComponentsWithStats(np.uint8(image[..., 2] == 255))[2][1:, :4]
        corners = np.column_stack([shapes[:, :2], shapes[:, :2] + shapes[:, 2:]])
        sure, doubles = [[*box, 1.0] for box in corners], [[*box + 0.5, 0.3] for box in corners]
        return np.array([*sure, *doubles, [5, 5, 5, 40, 0.9]])
