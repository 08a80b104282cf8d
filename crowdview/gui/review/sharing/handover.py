"""What goes onto an exported frame, and its preview."""

from collections.abc import Callable

import numpy as np
from PySide6.QtGui import QPainter

from crowdview.analytics.found import Found
from crowdview.analytics.privacy import Pixelation, needed_frames, with_labels
from crowdview.core.arrays import Image
from crowdview.draw import strokes
from crowdview.draw.pictures import painted
from crowdview.draw.places import PERSON_COLOUR
from crowdview.draw.scene import Scene, Viewport
from crowdview.gui.review.model import Review
from crowdview.gui.review.tally import boxes_of
from crowdview.gui.session import Session
from crowdview.gui.session.truth import people_on
from crowdview.pipeline.render import Decorate
from crowdview.pipeline.runs import DetectedRun, ImportedRun


def own_run(session: Session) -> DetectedRun | None:
    """Pixelation rests on our own detection: a file's silence on a frame proves nothing."""
    runs = [session.runs.shown, session.detection.run, *reversed(session.runs.all)]
    return next((run for run in runs if isinstance(run, DetectedRun)), None)


def plan_pixelation(review: Review, run: DetectedRun, frames: range) -> Callable[[], Pixelation]:
    """Takes what it needs now, and returns work for any thread. Excluded areas are covered too."""
    session = review.session
    times, truth = session.playhead.times, session.truth.source
    files = [other for other in session.runs.all if isinstance(other, ImportedRun)]
    covers = np.reshape([cover["box"] for cover in review.covers.values.values()], (-1, 4))
    spared = review.person.path if review.choices.spare else Found.none()

    def work() -> Pixelation:
        needed = np.array(needed_frames(frames, times))
        labels = [people_on(truth, needed)[0], *(file.on_frames(needed) for file in files)]
        return Pixelation(with_labels(boxes_of(run, needed), labels), times, covers, spared)

    return work


def preview(review: Review, frame: int, image: Image) -> Image:
    """A frame that is not analysed yet is covered whole."""
    run, times, one = (
        own_run(review.session),
        review.session.playhead.times,
        range(frame, frame + 1),
    )
    if run and review.session.playhead.is_indexed and run.analysed(np.array(one))[0]:
        return plan_pixelation(review, run, one)()(frame, image)
    whole = np.array([[0, 0, *image.shape[1::-1]]], float)
    return Pixelation(Found.none(), times, whole)(frame, image)


def box_painter(people: Found) -> Decorate:
    def paint(painter: QPainter, viewport: Viewport, scene: Scene) -> None:
        boxes = viewport.boxes(people.between(scene.frame, scene.frame).box)
        strokes.draw_boxes(painter, boxes, PERSON_COLOUR, strokes.DETECTION)

    return lambda frame, image: painted(image, Scene(frame), [paint])
