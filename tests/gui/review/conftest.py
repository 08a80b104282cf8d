import pytest

from crowdview.gui.review.model import ReviewModel
from tests.gui.labels import write_mot


@pytest.fixture
def review(user, numbered_clip, tmp_path):
    """One person walks right on frames 1 to 20, and another left on 101 to 120."""
    rows = [(f, 1, (8 * f, 54, 16, 36), 0.9) for f in range(1, 21)]
    rows += [(100 + f, 2, (170 - 8 * f, 54, 16, 36), 0.8) for f in range(1, 21)]
    session = user.open(numbered_clip, detections=[write_mot(tmp_path / "det.txt", rows)])
    user.press("Ctrl+1")
    review = session.findChild(ReviewModel)
    user.wait(lambda: review.tally.events)
    return review
