"""Short clips in which figures cut from the demo scene do what a test needs."""

from functools import cache

import cv2
import numpy as np

from crowdview.core.boxes import iou
from crowdview.demo.scene import DemoScene
from crowdview.footage import VideoWriter, open_footage
from crowdview.pipeline.frame import FramePipeline
from crowdview.pipeline.runner import DetectionRunner
from crowdview.pipeline.settings import Settings

WIDTH, HEIGHT, FPS = 256, 176, 5
TALL = 80


@cache
def figure():
    """A whole, unhidden demo person, `TALL` high, with their outline as a fourth channel."""
    scene = DemoScene()
    pictures = [scene.render(frame) for frame in range(1, 300, 37)]
    background = np.median([image for image, _ in pictures], axis=0)
    best = None
    for image, truth in pictures:
        alone = (iou(truth.box[:, None], truth.box) > 0).sum(axis=1) == 1
        for x, y, width, height in truth.box[alone & (truth.visibility > 0.99)].round().astype(int):
            place = np.s_[y : y + height, x : x + width]
            change = abs(image[place] - background[place]).max(axis=2)
            merit = height * np.mean(change > 60)
            if best is None or merit > best[0]:
                best = merit, np.dstack([image[place], 255 * (change > 45).astype(np.uint8)])
    scale = TALL / len(best[1])
    return cv2.resize(best[1], None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


@cache
def ground():
    noise = np.random.default_rng(0).normal(0, 1, (2 * HEIGHT, 4 * WIDTH)).astype(np.float32)
    return (175 + 40 * cv2.GaussianBlur(noise, (0, 0), 1.5))[..., None].repeat(3, axis=2)


def picture(*places, brightness=1.0, pan=0, wall_from=HEIGHT):
    """Figures with their top left at each place. A wall may hide them from one row down."""
    backdrop = ground()[:HEIGHT, pan : pan + WIDTH]
    canvas = np.pad(backdrop, ((TALL, TALL), (TALL, TALL), (0, 0)))
    alpha, (rows, columns, _) = figure()[..., 3:] / 255, figure().shape
    for x, y in places:
        area = canvas[y + TALL : y + TALL + rows, x + TALL : x + TALL + columns]
        area += alpha * (figure()[..., :3] - area)
    canvas = canvas[TALL:-TALL, TALL:-TALL]
    canvas[wall_from:] = backdrop[wall_from:]
    return np.clip(canvas * brightness, 0, 255).astype(np.uint8)


def film(path, pictures):
    with VideoWriter(path, WIDTH, HEIGHT, FPS) as writer:
        for image in pictures:
            writer.write(image)
    return path


def detect(path, frames=None, workers=2, **settings):
    with (
        open_footage(path) as footage,
        DetectionRunner(footage, FramePipeline(Settings(**settings)), workers, False) as job,
    ):
        results = job.results(frames or range(1, footage.frame_count + 1))
        return {result.frame: result.detections for result in results}


def best_on(detections, x, y):
    """The score and track of the best detection of the figure at this place."""
    on_it = np.flatnonzero(iou(detections.box, np.array([x, y, *figure().shape[1::-1]])) > 0.4)
    if not len(on_it):
        return 0, None
    best = on_it[detections.score[on_it].argmax()]
    return detections.score[best], detections.track[best]


def walk(path, frames, start=0):
    """Someone paces to and fro, so that one track runs through every chunk, and another passes."""
    steps = range(start, start + frames)
    return film(path, (picture((10 + 6 * abs(s % 24 - 12), 20), (250 - 2 * s, 90)) for s in steps))
