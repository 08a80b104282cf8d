import pytest

from tests.gui.labels import write_detections, write_truth


@pytest.fixture
def scored(user, numbered_clip, tmp_path):
    """The session of the numbered clip with the truth and detections of `tests.gui.labels`."""
    truth, found = write_truth(tmp_path / "gt.txt"), write_detections(tmp_path / "det.txt")
    return user.open(numbered_clip, truth, [found])
