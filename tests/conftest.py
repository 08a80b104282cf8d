import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if sys.platform == "win32":  # There the offscreen platform does not know the system's fonts.
    os.environ.setdefault("QT_QPA_FONTDIR", str(Path(os.environ["SYSTEMROOT"], "Fonts")))
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

pytest_plugins = ["tests.gui.fixtures"]

REAL_DATA = Path(os.environ.get("CROWDVIEW_DATA", Path(__file__).parents[2] / "shared" / "data"))


@pytest.fixture(scope="session", autouse=True)
def _private_user_folders(tmp_path_factory):
    """Keep tests away from the user's stored scans, preferences and recovered work."""
    with pytest.MonkeyPatch.context() as patch:
        for kind in ("CACHE", "CONFIG", "DATA", "STATE"):
            patch.setenv(f"XDG_{kind}_HOME", str(tmp_path_factory.mktemp(kind.lower())))
        patch.setenv("WIN_PD_OVERRIDE_LOCAL_APPDATA", str(tmp_path_factory.mktemp("local")))
        yield


@pytest.fixture(scope="session")
def real_data():
    if not REAL_DATA.is_dir():
        pytest.skip("the real data is absent; set CROWDVIEW_DATA to its folder")
    return REAL_DATA


@pytest.fixture(scope="session")
def published_model_path(real_data):
    return real_data / "models/voc-release5/INRIA/inriaperson_final.mat"


@pytest.fixture(scope="session")
def crowdview():
    """Run the real program with no display, and return the finished process."""

    def run(*arguments, **environment):
        inherited = {k: v for k, v in os.environ.items() if k not in {"DISPLAY", "QT_QPA_PLATFORM"}}
        command = [sys.executable, "-m", "crowdview", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, env=inherited | environment)

    return run
