import xml.etree.ElementTree as ET

import numpy as np
import pytest
from PIL import Image

from crowdview.draw.charts import ChartAxis, clip_line
from crowdview.draw.plots import save_curves
from crowdview.evaluate import evaluate
from tests.evaluate.cases import ELSEWHERE, at, labels

pytestmark = pytest.mark.usefixtures("qapp")


@pytest.fixture
def half():
    """Precision 1 up to a recall of a half."""
    return evaluate(labels(at(0), at(100)), labels(at(0)))


def svg_text(path):
    return [node.text for node in ET.parse(path).iter("{http://www.w3.org/2000/svg}text")]


def test_the_curve_ends_at_its_recall(tmp_path, half):
    save_curves(tmp_path / "curve.png", [("run", half)])
    with Image.open(tmp_path / "curve.png") as image:
        assert image.info["dpi"][0] == pytest.approx(600, abs=1)
        top = np.asarray(image.convert("RGB"))[:200].astype(int)
    curve = np.flatnonzero((top == (0, 0x72, 0xB2)).all(axis=2).any(axis=0))
    axes = np.flatnonzero((top[-1] == 0).all(axis=1))
    assert (curve[-1] - axes[0]) / np.ptp(axes) == pytest.approx(0.5, abs=0.01)


def test_a_plot_names_its_protocol_and_keeps_names_as_text(tmp_path, half):
    save_curves(tmp_path / "curve.svg", [("<b>a & b</b>\x01", half)])
    text = [line.strip() for line in svg_text(tmp_path / "curve.svg")]
    assert {"<b>a & b</b>", "AP 0.500", "paper protocol, IoU 0.5, frame 1"} <= set(text)


@pytest.mark.parametrize("miss_rate", [False, True])
def test_curves_with_nothing_on_them(tmp_path, miss_rate):
    one = labels(at(0))
    pairs = [(labels(), one), (one, labels()), (one, one), (one, labels(ELSEWHERE))]
    curves = [("run", evaluate(*pair)) for pair in pairs]
    save_curves(tmp_path / "curve.svg", curves, miss_rate=miss_rate)
    text = svg_text(tmp_path / "curve.svg")
    assert "no truth" in text
    assert ("Miss rate" in text) == miss_rate


def test_a_miss_rate_curve_leaves_the_plot_level_with_its_last_point_in_view(tmp_path):
    """Half the people are found at once, and the others only after 20 false alarms a frame."""
    found = labels(at(0), *[ELSEWHERE] * 20, at(100), score=np.linspace(1, 0, 22))
    curves = [("run", evaluate(labels(at(0), at(100)), found))]
    save_curves(tmp_path / "curve.png", curves, miss_rate=True)
    with Image.open(tmp_path / "curve.png") as image:
        plot = np.asarray(image.convert("RGB"))[:2100]
    rows, columns = np.nonzero((plot == (0, 0x72, 0xB2)).all(axis=2))
    assert np.ptp(rows) < 20
    assert np.ptp(columns) > 2500


def test_a_line_is_cut_where_it_crosses_the_sides():
    axis = ChartAxis("", (0, 1))
    xs, ys = clip_line(np.array([-2, -1, 0.5, 2, 3]), np.array([1, 0, 0.3, 0.6, 0]), axis, axis)
    assert (xs.tolist(), ys.tolist()) == ([0, 0.5, 1], pytest.approx([0.2, 0.3, 0.4]))
