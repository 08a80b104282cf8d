"""A new detector is one class and one line in the registry."""

import cv2
import numpy as np

import crowdview
from crowdview.core.detections import Detections
from crowdview.detectors.base import Detector
from crowdview.detectors.registry import DETECTORS
from tests.pipeline.stage import film, picture


class RedDetector(Detector):
    name = "red"

    @classmethod
    def accepts(cls, source):
        return source == cls.name

    @classmethod
    def digest_of(cls, source):
        return cls.name

    def scan(self, image, request):
        box = cv2.boundingRect(cv2.inRange(image, (0, 0, 170), (90, 90, 255)))
        if not box[2]:
            return Detections.build(shirt_width=[])
        return Detections.build([box], [0.95], shirt_width=[box[2]])


def test_its_people_are_tracked_and_its_own_column_reaches_the_table(tmp_path, monkeypatch):
    monkeypatch.setitem(DETECTORS, RedDetector.name, RedDetector)
    frames = [picture() for _ in range(8)]
    for step in (0, 1, 2, 3, 5, 6, 7):
        frames[step][40:88, 40 + 4 * step : 60 + 4 * step] = (40, 40, 210)
    clip = film(tmp_path / "a.mp4", frames)
    with crowdview.open_footage(clip) as footage:
        table = crowdview.run_table(crowdview.detect(footage, crowdview.Settings(model="red")))
    assert table["frame"].tolist() == list(range(1, 9))
    assert set(table["track"]) == {1}
    assert table["filled"].tolist() == [step == 4 for step in range(8)]
    assert np.allclose(table["shirt_width"], 20, atol=2)
