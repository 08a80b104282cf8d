from dataclasses import replace

import numpy as np

import crowdview
from crowdview.core.boxes import iou
from crowdview.core.labels import LabelLookup, Labels
from crowdview.core.table import BoxTable
from crowdview.gui.debug.steps_panel import StepsPanel
from crowdview.gui.debug.why_panel import WhyPanel
from tests.gui.debug.support import click_item
from tests.gui.labels import centre


def test_a_click_on_an_error_names_its_cause(user, debugging):
    session = debugging("paper")
    told = crowdview.explain(session.footage, 1, session.runs.shown.settings)["hypotheses"]
    spots = np.array([[x, y, 22, 64] for x in range(30, 600, 20) for y in range(40, 400, 30)])
    overlaps = iou(spots[:, None], np.array([h["box"] for h in told]))
    bare, tiny = spots[overlaps.max(axis=1).argmin()], [90, 4, 8, 20]
    session.truth.replace(LabelLookup(Labels(BoxTable.build(1, [bare, tiny]))), "made up")
    user.settle()
    user.click(*centre(tiny))
    user.settle()
    panel = user.shown(WhyPanel)
    assert panel.title.text() == "Missed: outside the sizes searched"

    user.click(*centre(bare))
    user.settle()
    assert "under its threshold" in panel.sentence.text()

    found = session.scene().detections
    user.click(*centre(found.box[found.score.argmax()]))
    assert panel.title.text() == "False alarm: nobody labelled there"
    hypothesis = session.view.selection[0].id % 2**32
    user.push("Go to its step")
    assert f"#{hypothesis} " in user.shown(StepsPanel).sentence.text()


def test_totals_cover_every_error_and_open_their_cases(user, debugging):
    session = debugging("crowd")
    truth = session.truth.source.labels()
    moved = truth.boxes.box + np.outer(truth.boxes.track % 3 == 0, [25, 0, 0, 0])
    session.truth.replace(LabelLookup(replace(truth, boxes=replace(truth.boxes, box=moved))), "")
    user.press("W")
    user.push("Count all causes")
    panel = user.shown(WhyPanel)
    totals, point = panel.totals, session.score.evaluation(session.runs.shown).at(0.5)
    missed = [case.missed for cases in totals.cases.values() for case in cases]
    assert (missed.count(True), missed.count(False)) == (point.missed, point.false_positives)
    assert totals.topLevelItemCount() > 2

    for cause in map(totals.topLevelItem, range(totals.topLevelItemCount())):
        click_item(user, totals, cause)
        click_item(user, totals, cause.child(0))
        label, frame = cause.text(0), totals.cases[cause.text(0)][0].frame
        # On a frame that the run skips, the panel may not name the term behind a low score.
        titles = {label} if frame % 3 == 1 else {label, label.partition(", ")[0]}
        user.wait(lambda f=frame, t=titles: session.playhead.frame == f and panel.title.text() in t)
    session.runs.set_cutoff(0.9)
    assert not totals.isVisible()


def test_detections_from_a_file_have_causes_too(user, scored):
    scored.view.switch_to("Debug")
    user.press("W")
    scored.view.select([p for p in scored.scene().picks() if p.kind == "truth"][-1:])
    assert user.shown(WhyPanel).title.text().startswith("Missed: ")
    user.push("Count all causes")
    assert any(title.startswith("False alarm") for title in user.shown(WhyPanel).totals.cases)
