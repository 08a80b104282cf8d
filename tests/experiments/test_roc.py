import numpy as np
import pytest

from crowdview.core.parts import PartType
from crowdview.detectors.dpm.detector import DpmDetector
from crowdview.detectors.dpm.model_file import load_model
from crowdview.detectors.heights import Heights
from crowdview.experiments import figures
from crowdview.experiments.roc import Roc, measure_rocs
from crowdview.experiments.trials import lean_pipeline
from crowdview.pipeline.frame import FramePipeline
from crowdview.pipeline.settings import Settings


def test_the_miss_rate_counts_the_people_who_need_more_false_alarms():
    roc = Roc(PartType.FULL_BODY, np.array([0, 1, 10, 500]), windows=10_000)
    assert [roc.miss_rate_at(rate) for rate in (1e-5, 1e-4, 1e-3, 0.1)] == [0.75, 0.5, 0.25, 0]


def test_the_full_body_tells_people_apart_best(real_data, published_model_path):
    crops, empty = (
        figures.image_readers(real_data / figures.CROPS, 20),
        figures.image_readers(real_data / figures.EMPTY, 80),
    )
    rocs = measure_rocs(load_model(published_model_path), crops, empty, workers=1)
    assert [roc.part_type for roc in rocs] == list(PartType)
    full, *partial = (roc.miss_rate_at(1e-3) for roc in rocs)
    assert full <= min(0.2, *partial) < max(partial)


def test_the_full_body_alone_finds_the_same_and_scores_nothing_else(
    real_data, published_model_path
):
    settings, model = (
        Settings("full-body", heights=Heights(90, 110)),
        load_model(published_model_path),
    )
    image = figures.image_readers(real_data / figures.CROPS, 1)[0]()
    lean = lean_pipeline(settings, model).trace(image).detections
    usual = FramePipeline(settings, DpmDetector(model)).trace(image).detections
    assert len(usual)
    assert lean.score == pytest.approx(usual.score)
    assert np.isnan(lean.type_scores[:, 1:]).all()
