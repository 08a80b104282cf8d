import pytest

from crowdview.evaluate import PROTOCOLS, Evaluation, match_labels
from crowdview.evaluate.errors import ErrorAnalysis, ErrorKind
from tests.evaluate.cases import ELSEWHERE, at, labels, random_crowd

MISSED, BACKGROUND, DUPLICATE, BADLY_PLACED = ErrorKind


@pytest.fixture
def analysis():
    """By falling score: background, hit, duplicate, badly placed, hit; and one person unseen."""
    truth = labels(*map(at, (0, 100, 200, 300)), frame=[1, 1, 3, 3], id=[11, 12, 13, 14])
    boxes = (ELSEWHERE, at(0), at(2), at(125), at(200))
    detections = labels(*boxes, frame=[1, 1, 1, 1, 3], score=[5, 4, 3, 2, 1])
    return ErrorAnalysis(match_labels(truth, detections))


def test_each_error_has_its_kind_and_its_box(analysis):
    errors = analysis.at()
    assert errors.kind.tolist() == [MISSED, BACKGROUND, DUPLICATE, BADLY_PLACED, MISSED]
    assert errors.id.tolist() == [12, 1, 3, 4, 14]


def test_errors_per_frame_follow_the_cutoff(analysis):
    frames, counts = analysis.at(3).per_frame()
    assert frames.tolist() == [1, 3]
    assert counts.tolist() == [[1, 1, 1, 0], [2, 0, 0, 0]]


def test_what_each_kind_costs(analysis):
    mended = {
        MISSED: (1 / 2 + 2 / 5) / 3,
        BACKGROUND: (1 + 2 / 4) / 4,
        DUPLICATE: (1 / 2 + 2 / 4) / 4,
        BADLY_PLACED: 3 * (3 / 5) / 4,
    }
    ap = (1 / 2 + 2 / 5) / 4
    assert analysis.ap_costs() == pytest.approx({kind: new - ap for kind, new in mended.items()})


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_errors_add_up_to_the_operating_point(protocol):
    matches = match_labels(*random_crowd(2), protocol=protocol)
    point, errors = Evaluation.of(matches).at(0.25), ErrorAnalysis(matches).at(0.25)
    assert (errors.kind == MISSED).sum() == point.missed
    assert (errors.kind > MISSED).sum() == point.false_positives


def test_without_detections_or_without_truth():
    one = labels(at(0))
    assert ErrorAnalysis(match_labels(one, labels())).ap_costs()[MISSED] == 1
    assert ErrorAnalysis(match_labels(labels(), one)).ap_costs() == {}
