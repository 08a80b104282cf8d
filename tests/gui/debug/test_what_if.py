import numpy as np
import pytest

from crowdview.detectors.dpm.scanner import Scanner
from crowdview.gui.debug.inspector import Inspector
from crowdview.gui.debug.what_if_panel import WhatIfPanel
from crowdview.pipeline.settings import load_settings
from tests.gui.debug.support import open_tab, save_as
from tests.gui.labels import centre


def test_a_change_is_tried_saved_and_run(user, debugging, monkeypatch, tmp_path):
    session = debugging("paper")
    old = session.runs.shown
    before = old.labels().boxes.box
    open_tab(user, "What if")
    panel, plain = user.shown(WhatIfPanel), user.pixels()
    assert set(panel.numbers) == set(old.settings.constants.described())

    best = session.scene().detections.score.max()
    with monkeypatch.context() as patch:
        patch.setattr(Scanner, "score_maps", None)  # No features are computed again.
        for threshold in (old.settings.constants.threshold - 0.1, best - 0.3):
            user.type(panel.numbers["threshold"], f"{threshold:.2f}")
    assert "lost" in panel.summary.text()
    assert not np.array_equal(user.pixels(), plain)
    user.push("Reset")
    assert np.array_equal(user.pixels(), plain)

    panel.switches[0].click()
    user.settle()
    supposed = panel.controller.trace.detections
    assert 0 not in supposed.part_type

    user.push("Save…")
    save_as(user, tmp_path / "settings.json")
    assert (
        load_settings(tmp_path / "settings.json").to_json() == panel.controller.settings.to_json()
    )
    user.push("Run on all frames")
    new = session.runs.shown
    user.wait(lambda: new.finished)
    assert session.runs.all == [old, new]
    assert np.array_equal(new.hypotheses(1).box, supposed.box)
    assert np.array_equal(old.labels().boxes.box, before)
    user.menu("Show the next run")
    assert (panel.controller.run, panel.controller.has_what_if) == (old, False)
    user.menu("Show the next run")

    user.menu("Export the run as a table…")
    save_as(user, tmp_path / "run.csv")
    assert len((tmp_path / "run.csv").read_text().splitlines()) == len(new.labels().boxes) + 1


@pytest.mark.parametrize("method", ["crowd", "paper"])
def test_a_forced_hypothesis_stays_forced_when_ids_change(user, debugging, method):
    session = debugging(method)
    user.press("I")
    inspector, found = user.shown(Inspector), session.scene().detections
    user.click(*centre(found.box[found.score.argmax()]))
    user.push("Force out")
    assert inspector.verdict.text() == "Rejected, because it was forced out."
    controller = inspector.controller
    controller.try_settings(
        controller.settings.with_constants(threshold=controller.settings.constants.threshold - 0.2)
    )
    user.settle()
    assert inspector.verdict.text() == "Rejected, because it was forced out."
    user.push("Force in")
    assert inspector.verdict.text() == "Accepted, because it was forced in."
    user.push("Let go")
    assert not controller.pins


def test_the_size_prior_is_corrected_by_dragging(user, debugging):
    debugging("crowd")
    open_tab(user, "What if")
    panel, plain = user.shown(WhatIfPanel), user.pixels()
    user.press("P")
    assert not np.array_equal(user.pixels(), plain)
    prior, handles = user.session_view.canvas.tool.prior()
    heights = prior.height_at(*handles.T)
    (x, y), tall = handles[1], heights[1]
    user.drag((x, y - tall), (x, y - tall - 60))
    applied = panel.controller.trace.prior
    assert applied == panel.controller.settings.size_prior
    assert applied.height_at(*handles.T) == pytest.approx(np.add(heights, [0, 60, 0]), abs=1.5)
    assert panel.summary.text().startswith("On this frame")


def test_a_what_if_comes_back_with_the_project(user, debugging, tmp_path):
    debugging("paper")
    open_tab(user, "What if")
    user.press("Ctrl+S")
    user.choose(path := tmp_path / "p.crowdview")
    user.focus()
    panel = user.shown(WhatIfPanel)
    user.type(panel.numbers["threshold"], "0.75")
    panel.switches[0].click()
    tried = panel.controller.settings.to_json()

    def reopen():
        user.press("Ctrl+W")
        user.open(path)
        open_tab(user, "What if")
        return user.shown(WhatIfPanel)

    panel = reopen()
    assert (panel.controller.settings.to_json(), panel.numbers["threshold"].value()) == (
        tried,
        0.75,
    )
    user.push("Reset")
    assert not reopen().controller.has_what_if
