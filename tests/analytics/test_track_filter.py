"""What is made of a detector's tracks."""

import numpy as np
import pytest

from tests.analytics.walks import count, walk

WAY = np.linspace(0, 310, 100)
"""Just over three heights long, and over the door at the 33rd step."""


def forward(*walks):
    return count(*walks).lines["door"].forward


@pytest.mark.parametrize(
    ("xs", "score", "people"),
    [
        (WAY + 15, 0.3, 2),
        (WAY + 15, 0.1, 1),
        (WAY + 3, 0.3, 1),
        (WAY + 60, 0.3, 1),
        (WAY[:40] + 15, 0.3, 1),
    ],
    ids=["behind someone", "too faint", "an echo", "in the open", "not far"],
)
def test_a_faint_track_counts_if_it_walks_behind_someone(xs, score, people):
    assert forward(walk(WAY, score=0.9), walk(xs, track=2, score=score)) == people


def test_a_faint_track_on_a_piece_of_someone_does_not_count():
    assert forward(walk(WAY, score=0.9), walk(WAY + 15, track=2, score=0.3, height=70)) == 1


@pytest.mark.parametrize(("glimpse", "people"), [(0.2, 1), (0.4, 2)])
def test_a_very_faint_track_counts_only_if_it_is_glimpsed(glimpse, people):
    scores = np.where(np.arange(len(WAY)) % 5, 0.2, glimpse)
    assert forward(walk(WAY, score=0.9), walk(WAY + 15, track=2, score=scores)) == people


def test_two_tracks_that_take_turns_on_one_person_count_once():
    step = np.arange(100)
    first = np.where((step < 20) | ((step < 60) & (step % 4 < 2)), WAY, np.nan)
    second = np.where(np.isnan(first), WAY + 1, np.nan)
    counts = count(walk(first, score=0.9), walk(second, track=2, score=0.8))
    assert counts.lines["door"].forward == 1
    assert counts.picture.present[:100].tolist() == [1] * 100


def test_two_people_who_merge_at_the_line_and_part_again_are_two():
    beside = WAY + np.where(abs(WAY - 100) < 40, 1, 30)
    assert forward(walk(WAY, score=0.9), walk(beside, track=2, score=0.8)) == 2


def test_true_tracks_are_never_taken_for_doubles():
    assert forward(walk(WAY), walk(WAY, track=2)) == 2
