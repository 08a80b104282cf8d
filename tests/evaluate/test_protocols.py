import numpy as np
import pytest

from crowdview.core.boxes import iou, share_inside
from crowdview.core.errors import CrowdviewError
from crowdview.evaluate import PROTOCOLS, MatchOutcome, evaluate, match_labels, overlaps
from crowdview.evaluate.protocols import caltech_protocol
from crowdview.formats import read_labels
from tests.evaluate.cases import ELSEWHERE, at, labels, random_crowd

HIT, FALSE_ALARM, IGNORED = MatchOutcome.HIT, MatchOutcome.FALSE_ALARM, MatchOutcome.IGNORED


def outcomes(truth, detections, **options):
    return match_labels(truth, detections, **options).outcome.tolist()


def assert_figures(truth, detections, paper, ap50, coco, voc, miss_rate):
    assert evaluate(truth, detections).ap == pytest.approx(paper, abs=5e-5)
    assert evaluate(truth, detections, protocol="voc").ap == pytest.approx(voc, abs=5e-5)
    under_coco = evaluate(truth, detections, protocol="coco")
    assert (under_coco.ap_by_iou[0], under_coco.ap) == pytest.approx((ap50, coco), abs=1e-6)
    assert evaluate(truth, detections).log_average_miss_rate == pytest.approx(miss_rate, abs=5e-5)


def test_only_voc_denies_a_second_choice():
    detections = labels(at(0), at(4), score=[0.9, 0.8])
    assert_figures(labels(at(0), at(10)), detections, 1, 1, 0.752475, 0.5, 0)


def test_hit_stray_hit_hit():
    detections = labels(at(0), ELSEWHERE, at(100), at(200), score=[4, 3, 2, 1])
    truth = labels(at(0), at(100), at(200))
    assert_figures(truth, detections, 0.8333, 0.834158, 0.834158, 0.8333, 0)
    # Recalls 0 to 0.3 have precision 1, the next three 2/3, and the last four 3/4.
    assert evaluate(truth, detections, protocol="mot17").ap == pytest.approx((4 + 2 + 3) / 11)


@pytest.mark.parametrize(
    ("name", "figures"),
    [
        ("TUD-Campus", (0.7133, 0.710916, 0.312494, 0.7133, 0.4684)),
        ("TUD-Stadtmitte", (0.7691, 0.770372, 0.340753, 0.7691, 0.2699)),
    ],
)
def test_reference_figures(real_data, name, figures):
    folder = real_data / "formats/mot15" / name
    files = [read_labels(folder / file).labels for file in ("gt/gt.txt", "det/det.txt")]
    assert_figures(*files, *figures)


@pytest.mark.parametrize("seed", range(10))
def test_paper_follows_its_definition(seed):
    truth, detections = random_crowd(seed)
    people, found = truth.boxes, detections.boxes
    taken, expected = np.zeros(len(people), bool), np.zeros(len(found), int)
    order = np.argsort(-found.score, kind="stable")
    for row in order:
        here = people.frame == found.frame[row]
        overlap = iou(found.box[row], people.box) * here
        free = overlap * (~people.ignore & ~taken)
        excuse = np.where(people.region, share_inside(found.box[row], people.box) * here, overlap)
        if free.max() > 0.5:
            taken[free.argmax()], expected[row] = True, HIT
        elif (excuse * people.ignore).max() > 0.5:
            expected[row] = IGNORED
    assert outcomes(truth, detections) == expected.tolist()

    hits = expected[order][expected[order] != IGNORED]
    precision = hits.cumsum() / np.arange(1, len(hits) + 1)
    area = sum(precision[rank:].max() for rank in np.flatnonzero(hits)) / (~people.ignore).sum()
    assert evaluate(truth, detections).ap == pytest.approx(area)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_perfect_nothing_and_no_truth(protocol):
    truth = labels((0.1, 0.2, 40.3, 100.7), at(100), id=[0, 1], track=[0, 1])
    perfect = evaluate(truth, truth, protocol=protocol)
    best = 0.5 if protocol == "crowdhuman" else 1  # Its area starts at the first detection.
    assert (perfect.ap, perfect.log_average_miss_rate) == (best, 0)
    assert evaluate(truth, truth, protocol=protocol, iou=1).ap == best
    nothing = evaluate(truth, labels(), protocol=protocol)
    assert (nothing.ap, nothing.log_average_miss_rate, nothing.at().missed) == (0, 1, 2)
    no_truth = evaluate(labels(), truth, protocol=protocol)
    assert (no_truth.ap, no_truth.log_average_miss_rate) == (None, None)
    assert no_truth.at().false_positives == 2


def test_only_coco_has_a_cap():
    crowd = labels(*(at(100 * index) for index in range(150)))
    assert evaluate(crowd, crowd).ap == 1
    assert evaluate(crowd, crowd, protocol="coco").ap == pytest.approx(0.663, abs=5e-4)


@pytest.mark.parametrize(
    ("protocol", "expected"),
    [("paper", FALSE_ALARM), ("voc", HIT), ("coco", HIT), ("mot17", HIT)],
)
def test_an_iou_of_exactly_a_half(protocol, expected):
    assert outcomes(labels(at(0)), labels((0, 0, 40, 50)), protocol=protocol) == [expected]


def test_a_region_absorbs_what_an_ignored_box_does_not():
    small = labels((0, 0, 10, 20), (5, 5, 10, 20))
    assert outcomes(labels(at(0), ignore=True), small) == [FALSE_ALARM] * 2
    assert outcomes(labels(at(0), ignore=True, region=True), small) == [IGNORED] * 2


def test_voc_gives_a_detection_to_a_difficult_box_that_fits_better():
    truth = labels(at(0), at(8), ignore=[True, False])
    assert outcomes(truth, labels(at(0)), protocol="voc") == [IGNORED]
    assert outcomes(truth, labels(at(0))) == [HIT]


def test_voc_takes_the_earlier_of_two_equal_boxes():
    truth = labels(at(-4), at(4))
    assert match_labels(truth, labels(at(0)), protocol="voc").truth_row.tolist() == [0]


@pytest.mark.parametrize(("protocol", "expected"), [("mot17", FALSE_ALARM), ("mot20", IGNORED)])
def test_only_mot20_excuses_a_detection_on_a_non_motorized_vehicle(protocol, expected):
    truth = labels(at(0), classes=("non motorized vehicle",), ignore=True, visibility=1)
    assert outcomes(truth, labels(at(0)), protocol=protocol) == [expected]


def test_only_people_are_scored():
    classes = ("car", "dog", "person")
    truth = labels(at(0), at(100), at(200), classes=classes, class_index=[0, 1, 2])
    point = evaluate(truth, labels(ELSEWHERE, at(200), classes=classes, class_index=[0, 2])).at()
    assert (point.true_positives, point.false_positives, point.missed) == (1, 0, 0)


def test_caltech_reshapes_boxes_and_filters_by_height():
    truth = labels((-40, 0, 120, 100), (200, 0, 20, 49))
    detections = labels(at(0), (200, 0, 20, 49), (400, 0, 16, 39), (500, 0, 16, 40))
    assert outcomes(truth, detections, protocol="caltech") == [HIT, IGNORED, IGNORED, FALSE_ALARM]


@pytest.mark.parametrize(
    ("subset", "counted"),
    [("reasonable", "111000"), ("all", "111101"), ("partial", "001000"), ("heavy", "000100")],
)
def test_caltech_subsets(subset, counted):
    truth = labels(*[at(0)] * 5, (0, 0, 10, 25), visibility=[np.nan, 1, 0.8, 0.4, 0.1, 1])
    matches = match_labels(truth, labels(), protocol=caltech_protocol(subset))
    assert matches.counted.tolist() == [digit == "1" for digit in counted]


def test_caltech_bounds():
    truth = labels((4, 10, 40, 100), (5, 10, 40, 100), (600, 10, 40, 100))
    matches = match_labels(truth, labels(), protocol=caltech_protocol(bounded=True))
    assert matches.counted.tolist() == [False, True, False]


def test_mot17_excuses_one_detection_on_each_distractor_or_hidden_person():
    truth = labels(
        *map(at, (0, 100, 200, 300, 400)),
        classes=("pedestrian", "static person", "car"),
        class_index=[0, 0, 1, 2, 0],
        ignore=[False, False, True, True, True],
        visibility=[0.5, 0.49, 1, 1, 1],
    )
    detections = labels(*map(at, (0, 100, 200, 300, 400, 103)))
    expected = [HIT, IGNORED, IGNORED, FALSE_ALARM, HIT, FALSE_ALARM]
    assert outcomes(truth, detections, protocol="mot17") == expected


@pytest.mark.parametrize(("name", "share"), [("MOT17-09-DPM", 0.41), ("MOT17-05-DPM", 0.47)])
def test_mot17_leaves_out_the_known_share_of_pedestrians(real_data, name, share):
    truth = read_labels(real_data / "formats/mot17" / name / "gt/gt.txt").labels
    kept, everyone = (evaluate(truth, labels(), protocol=p).people for p in ("mot17", "paper"))
    assert 1 - kept / everyone == pytest.approx(share, abs=0.005)


@pytest.mark.parametrize(
    "options", [{"protocol": "kitti"}, {"iou": 0}, {"iou": 50}, {"iou": np.nan}]
)
def test_impossible_settings_are_refused(options):
    with pytest.raises(CrowdviewError):
        evaluate(labels(), labels(), **options)


def test_too_many_overlaps_are_refused(monkeypatch):
    monkeypatch.setattr(overlaps, "MOST_PAIRS", 99)
    pile = labels(*[at(0)] * 10)
    with pytest.raises(CrowdviewError, match="Over 99 pairs"):
        evaluate(pile, pile)
