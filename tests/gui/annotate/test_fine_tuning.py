"""Teach it this camera, with a stand-in for the trainer."""

import json
import shutil
from functools import partial

import platformdirs
import pytest
from PySide6.QtWidgets import QPushButton

from crowdview.core.files import bundled
from crowdview.detectors.heights import Heights
from crowdview.gui.annotate.fine_tuning import FineTuningCard
from crowdview.pipeline import fine_tuning
from crowdview.pipeline.runs import DetectedRun
from crowdview.pipeline.settings import Settings
from tests.gui.annotate import stand_in_trainer
from tests.gui.annotate.annotator import still

TEACH = "Teach it this camera"
BOX = (10, 50, 20, 40)


@pytest.fixture
def trainer(monkeypatch):
    """Call it with the function that stands in."""
    monkeypatch.setattr(fine_tuning, "require_extra", lambda: None)
    return partial(monkeypatch.setattr, fine_tuning, "fine_tune_on")


@pytest.fixture
def teach(annotator, trainer, tmp_path):
    """Call it with the AP that the new model gets. It returns what the trainer was given."""

    def run(ap):
        trainer(partial(stand_in_trainer.finish, ap, tmp_path / "log"))
        annotator.menu(TEACH)
        return json.loads((tmp_path / "log").read_text())

    annotator.start({1: still(BOX, range(1, 21))})
    return run


def models():
    return list((platformdirs.user_data_path("crowdview") / "models").glob("*"))


def buttons(card):
    return {b.text(): b.property("role") for b in card.findChildren(QPushButton) if b.isVisible()}


def add_run(annotator, settings):
    session = annotator.session
    session.runs.add(DetectedRun.prepare(settings, session.project.file.fingerprint))


def test_a_better_model_is_offered_for_a_new_run(annotator, teach, tmp_path):
    own = shutil.copy(bundled("models", "person.onnx"), tmp_path / "own.onnx")
    add_run(annotator, Settings(model=own, heights=Heights(30)))
    annotator.go_to(3)
    annotator.press("Shift+Y")
    given = teach(0.75)
    assert given["frames"][:4] == [1, 2, 4, 5]
    assert (given["start"], given["from"]) == (str(own), 30)

    card = annotator.shown(FineTuningCard)
    assert card.title.text() == "The new model is better"
    assert "from 0.500 to 0.750" in card.text.text()
    assert buttons(card) == {"Use it in a new run": "primary", "Not now": ""}
    annotator.push("Use it in a new run")
    _, new = annotator.session.runs.all
    assert new is annotator.session.runs.shown
    assert ([new.settings.model], new.settings.heights) == (models(), Heights(30))
    assert not card.isVisible()


@pytest.mark.parametrize(("ap", "verdict"), [(0.4, "worse"), (0.501, "no better")])
def test_a_model_that_gains_nothing_is_not_the_default(annotator, teach, ap, verdict):
    add_run(annotator, Settings("paper"))
    assert teach(ap)["start"] == "network"
    card = annotator.shown(FineTuningCard)
    assert card.title.text() == f"The new model is {verdict}"
    assert buttons(card) == {"Delete it": "primary", "Use it anyway": ""}
    assert len(models()) == 1
    annotator.push("Delete it")
    assert not models()


def test_a_model_that_a_run_uses_is_not_deleted(annotator, teach):
    teach(0.4)
    (model,) = models()
    add_run(annotator, Settings(model=model))
    annotator.push("Delete it")
    assert model.exists()


@pytest.mark.parametrize("stop", ["cancel", "close"])
def test_editing_goes_on_meanwhile_and_stopping_leaves_nothing(annotator, trainer, stop):
    annotator.start({1: still(BOX)})
    trainer(stand_in_trainer.never_finish)
    (card,) = annotator.window.findChildren(FineTuningCard)
    card.action.run()
    annotator.wait(lambda: card.text.text() == "Training the network, 30 of 300")
    assert not card.action.enabled()
    annotator.go_to(9)
    assert models()
    if stop == "cancel":
        annotator.push("Cancel", card)
        assert not card.isVisible()
        assert card.action.enabled()
    else:
        annotator.window.close_session()
    annotator.wait(lambda: not models())


def test_a_failure_is_shown(annotator, trainer):
    annotator.start({1: still(BOX)})
    trainer(stand_in_trainer.fail)
    annotator.menu(TEACH)
    assert annotator.dismiss_message() == "The disk is full."
    assert not annotator.window.findChild(FineTuningCard).isVisible()


def test_too_few_checked_frames_are_refused_at_once(annotator, trainer):
    annotator.start()
    trainer(stand_in_trainer.fail)
    annotator.press("Y")
    annotator.menu(TEACH)
    assert "at least 8 checked frames, and has 1." in annotator.dismiss_message()


def test_without_the_extra_it_says_what_to_install(annotator, monkeypatch):
    annotator.start({1: still(BOX)})
    monkeypatch.setattr("crowdview.train.network.find_spec", lambda name: None)
    annotator.menu(TEACH)
    assert "pip install '.[train]'" in annotator.dismiss_message()
    assert not models()
