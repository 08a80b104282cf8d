from dataclasses import replace

import numpy as np
import pytest

from crowdview.core.errors import CrowdviewError
from crowdview.evaluate import comparison, match_labels
from crowdview.evaluate.comparison import compare
from tests.evaluate.cases import ELSEWHERE, at, labels, random_crowd


def compare_runs(found, found_before):
    """One person on every frame, whom each run finds on the flagged frames."""
    frames = np.arange(1, len(found) + 1)
    truth = labels(*[at(0)] * len(frames), frame=frames)
    runs = [labels(*[at(0)] * f.sum(), frame=frames[f]) for f in (found, found_before)]
    return compare(*(match_labels(truth, run) for run in runs))


def test_people_gained_and_lost_at_each_runs_best_cutoff():
    truth = labels(at(0), at(100), at(200), at(300))
    run = labels(at(0), at(100), at(200), score=[30, 20, 10])
    baseline = labels(at(0), at(300), *[ELSEWHERE] * 5, at(200), score=-np.arange(8))
    result = compare(match_labels(truth, run), match_labels(truth, baseline))
    assert result.cutoffs == (10, -1)
    assert (result.gained.id.tolist(), result.lost.id.tolist()) == ([2, 3], [4])
    assert result.difference == pytest.approx(3 / 4 - (2 + 3 / 8) / 4)
    assert result.interval is None


def test_only_frames_that_both_runs_analysed_are_compared():
    truth = labels(at(0), at(0), frame=[1, 2])
    first, second = (match_labels(truth, labels(at(0), frame=n, covered=[n])) for n in (1, 2))
    result = compare(match_labels(truth, truth), first)
    assert (result.run.frames_text, result.difference, len(result.gained)) == ("frame 1", 0, 0)
    with pytest.raises(CrowdviewError, match="share no"):
        compare(first, second)


def test_a_run_against_itself():
    found = np.random.default_rng(0).random(50) < 0.5
    assert compare_runs(found, found).interval == (0, 0)


def test_the_interval_is_wider_when_neighbouring_frames_are_alike():
    random = np.random.default_rng(0)
    stretches, always = np.repeat(random.random(20) < 0.5, 30), np.ones(600, bool)
    alike, unlike = (
        compare_runs(found, always) for found in (stretches, random.permutation(stretches))
    )
    assert alike.difference == pytest.approx(unlike.difference)
    assert np.ptp(alike.interval) > 3 * np.ptp(unlike.interval)


def test_the_interval_seldom_tells_equally_good_runs_apart(monkeypatch):
    monkeypatch.setattr(comparison, "RESAMPLES", 50)
    random = np.random.default_rng(0)
    results = [
        compare_runs(*np.repeat(random.random((2, 15)) < 0.7, 20, axis=1)) for _ in range(60)
    ]
    assert np.mean([result.interval[0] <= 0 <= result.interval[1] for result in results]) >= 0.88


def test_empty_frames_do_not_narrow_the_interval():
    (truth, ours), (_, theirs) = (random_crowd(seed, frames=20) for seed in (1, 2))

    def interval(last):
        padded = replace(truth, covered=np.arange(1, last + 1))
        return compare(match_labels(padded, ours), match_labels(padded, theirs)).interval

    low, high = interval(20)
    assert low < high
    assert interval(400) == (low, high)
