import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from crowdview.cli.app import app
from crowdview.detectors import huggingface as neural_search
from tests.neural import stand_in

collect_ignore = ["real"]  # They need PyTorch. real/run installs it and runs them.


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """The folder of a stand-in hub that offers one model, with the extra seemingly installed."""
    monkeypatch.syspath_prepend(Path(__file__).parent / "packages")
    monkeypatch.setenv("STAND_IN_HUB", str(tmp_path / "hub"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    stand_in.write_model(tmp_path / "hub/offered" / stand_in.NAME)
    yield tmp_path / "hub"
    sys.modules.pop("huggingface_hub", None)


@pytest.fixture
def network(hub, monkeypatch):
    shapes = stand_in.RedShapes()
    monkeypatch.setattr(neural_search, "load_network", lambda folder: shapes)
    return shapes


@pytest.fixture
def model(network, tmp_path):
    return stand_in.write_model(tmp_path / "model")


@pytest.fixture
def shapes(tmp_path):
    return stand_in.write_footage(tmp_path / "footage")


@pytest.fixture
def command():
    """Runs the command line in this process, where the stand-in is."""
    return lambda *words: CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
