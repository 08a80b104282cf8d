"""A new detector is one class and one line in the registry."""

import cv2
import numpy as np

import crowdview
from crowdview.core.detections import Detections
from crowdview.detectors.base import Detector
from crowdview.detectors.registry import DETECTORS
from tests.pipeline.stage import film
from tests.tracking.walkers import RED, box_at, picture


class RedDetector(Detector):
    name = "red"

    @classmethod
    def accepts(cls, source):
        return source == cls.name

    @classmethod
    def digest_of(cls, source):
        return cls.name

    def scan(self, image, request):
        x, y, width, _ = cv2.boundingRect(cv2.inRange(image, (0, 0, 170), (90, 90, 255)))
        if not width:
            return Detections.build(shirt_width=[])
        return Detections.build([(x - 3, y - 9, 20, 48)], [0.95], shirt_width=[width])


def test_its_people_are_tracked_and_its_own_column_reaches_the_table(tmp_path, monkeypatch):
    monkeypatch.setitem(DETECTORS, RedDetector.name, RedDetector)
    frames = [picture((box_at(40 + 4 * step), RED)) for step in range(8)]
    frames[4] = picture()
    clip = film(tmp_path / "a.mp4", (np.pad(f, ((0, 80), (0, 16), (0, 0)), "edge") for f in frames))
    with crowdview.open_footage(clip) as footage:
        table = crowdview.run_table(crowdview.detect(footage, crowdview.Settings(model="red")))
    assert table["frame"].tolist() == list(range(1, 9))
    assert set(table["track"]) == {1}
    assert table["filled"].tolist() == [step == 4 for step in range(8)]
    assert np.allclose(table["shirt_width"], 14, atol=2)
