import numpy as np
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest

from crowdview.core.parts import PartType
from crowdview.draw.regions import region
from crowdview.draw.steps import step_labels
from crowdview.gui.debug.steps_panel import StepsPanel
from crowdview.gui.debug.widgets import LinkLabel
from tests.gui.user import LEFT


def column_of(table, title):
    position = table.rows.titles.index(title)
    return [table.rows.text(row, position) for row in range(len(table.rows.ids))]


def test_each_part_type_has_a_shape_of_its_own():
    head, left, right, waist, feet = (20, 5), (2, 30), (38, 30), (20, 60), (20, 110)
    seen = {
        kind: {
            point
            for point in (head, left, right, waist, feet)
            if region(np.array([0, 0, 40, 120]), kind).containsPoint(
                QPointF(*point), Qt.FillRule.OddEvenFill
            )
        }
        for kind in PartType
    }
    assert len(set(map(frozenset, seen.values()))) == len(PartType)
    assert seen[PartType.LEFT_UPPER_BODY] == {head, left, waist}
    assert seen[PartType.LOWER_BODY] == {waist, feet}


def test_a_step_of_the_paper_is_filtered_labelled_and_followed(user, debugging):
    session = debugging("paper")
    canvas, legend = user.session_view.canvas, user.session_view.legend
    usual_width = canvas.width()
    user.press("]")
    user.press("]")
    panel = user.shown(StepsPanel)
    table, trace = panel.table, panel.controller.trace
    assert set(column_of(table, "Outcome")) == {"undecided", "suppressed"}

    drawn, before = legend.types[PartType.FULL_BODY].count, user.pixels()
    user.push("Full body", legend)
    assert (drawn > 0, legend.types[PartType.FULL_BODY].count) == (True, 0)
    assert not np.array_equal(user.pixels(), before)
    user.push("Full body", legend)
    user.push("Dropped", legend)
    assert legend.groups["dropped"].count.startswith("0 of ")
    user.push("Dropped", legend)
    assert np.array_equal(user.pixels(), before)

    row = column_of(table, "Outcome").index("suppressed")
    loser, link = int(table.rows.ids[row]), table.rows.index(row, table.rows.columnCount() - 1)
    table.scrollTo(link)
    QTest.mouseClick(table.viewport(), LEFT, pos=table.visualRect(link).center())
    user.settle()
    assert panel.slider.value() == trace.verdict(trace.verdict(loser).by).step > 1
    user.press("Backspace")
    assert (panel.slider.value(), table.rows.ids[table.currentIndex().row()]) == (1, loser)

    index, push = next(
        (index, each)
        for index in range(trace.step_count)
        for each in trace.step(index).influences
        if each.kind == "exclusion" and each.on == trace.step(index).subject
    )
    panel.slider.setValue(index)
    score = trace.inputs.hypotheses.score[push.by - 1]
    assert f"{push.amount:.2f} from #{push.by} (score {score:z.2f})" in panel.reasons.text()
    user.settle()
    assert table.horizontalScrollBar().maximum() == 0
    labels = step_labels(panel._stepper.view(), session.camera.viewport(), canvas.fontMetrics())
    assert not any(a.intersects(b) for n, (_, a) in enumerate(labels) for _, b in labels[:n])
    place = next(place for label, place in labels if label.id == push.by)
    QTest.mouseClick(canvas, LEFT, pos=place.center().toPoint())
    assert panel.slider.value() == trace.verdict(push.by).step

    assert canvas.width() < usual_width
    user.press("W")
    assert canvas.width() == usual_width
    assert legend.hits.isVisible()


def test_the_search_is_walked_on_its_plot(user, debugging):
    debugging("crowd")
    user.press("]")
    user.press("]", "]")
    panel = user.shown(StepsPanel)
    assert panel.title.text() == "Addition 1"
    assert column_of(panel.table, "Outcome")[:2] == ["added", "undecided"]
    plot, curve = panel.plot, panel.plot.curve
    QTest.mouseClick(plot, LEFT, pos=QPoint(*plot.points(curve)[-1].astype(int).tolist()))
    assert f"is worth {curve.values.max():.2f}" in panel.sentence.text()
    user.press("]")
    assert (panel.title.text(), plot.isVisible()) == ("Search", False)

    user.press("]")
    step, label = panel.slider.value(), panel.sentence
    user.press("]")
    label.say(f"#{panel.controller.trace.step(step).subject} <b>", panel.controller.trace)
    QTest.mouseClick(label, LEFT, pos=QPoint(5, 8))
    user.settle()
    assert panel.slider.value() == step


def test_text_with_links_stays_text(qtbot):
    label, plain = LinkLabel(), LinkLabel()
    label.say("<h1>#1</h1>", None)
    plain.say("#1", None)
    assert label.heightForWidth(500) == plain.heightForWidth(500)
