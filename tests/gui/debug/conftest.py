from functools import cache

import pytest

import crowdview
from crowdview.core.detections import FrameResult
from crowdview.pipeline.runs import DetectedRun


@pytest.fixture(scope="session")
def run_of(short_demo):
    @cache
    def detect(method, model):
        with crowdview.open_footage(short_demo.video) as footage:
            settings = crowdview.Settings(method, model, heights=crowdview.Heights(56, 130))
            return crowdview.detect(footage, settings)

    return detect


@pytest.fixture
def debugging(user, short_demo, run_of):
    """Opens the demo in Debug with a finished run of a method, and gives the session."""

    def start(method, model=None):
        session = user.open(short_demo.video, short_demo.truth)
        session.view.switch_to("Debug")
        found = run_of(method, model)
        run = DetectedRun(found.settings, found.detector, session.project.file.fingerprint)
        for frame in found.frames().tolist():
            run.put(FrameResult(frame, found.hypotheses(frame)))
        run.finished = True
        session.runs.add(run)
        user.wait(lambda: session.scene().matches)
        user.settle()
        return session

    return start
