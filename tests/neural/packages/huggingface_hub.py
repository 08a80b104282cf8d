"""A stand-in for the client, whose hub and cache are folders under $STAND_IN_HUB."""

import os
import shutil
import time
from pathlib import Path
from types import SimpleNamespace


def try_to_load_from_cache(name, file):
    path = Path(os.environ["STAND_IN_HUB"], "cache", name, file)
    return str(path) if path.exists() else None


def hf_hub_download(name, file):
    root = Path(os.environ["STAND_IN_HUB"])
    with (root / "requests").open("a") as requests:
        print(file, file=requests)
    while (root / "stalled").exists():
        time.sleep(0.05)
    if (root / "unreachable").exists():
        raise ConnectionError("Connection refused")
    offered, cached = root / "offered" / name / file, root / "cache" / name / file
    if not offered.exists():
        error = OSError("Not found")
        error.response = SimpleNamespace(status_code=404)
        raise error
    cached.parent.mkdir(parents=True, exist_ok=True)
    return shutil.copy(offered, cached)
