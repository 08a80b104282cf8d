import pytest

from tests.gui.annotate.annotator import Annotator


@pytest.fixture
def annotator(user, numbered_clip, tmp_path):
    return Annotator(user, numbered_clip, tmp_path)
