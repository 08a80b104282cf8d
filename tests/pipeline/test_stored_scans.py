import sqlite3
from contextlib import closing

import numpy as np
import pytest

from crowdview.detectors.dpm import scanner
from crowdview.detectors.network import NetworkDetector
from crowdview.footage import open_footage
from crowdview.pipeline.cache import DiskCache, ScanCache
from crowdview.pipeline.frame import FramePipeline
from crowdview.pipeline.runner import DetectionRunner
from crowdview.pipeline.settings import Settings
from tests.pipeline.stage import detect, film, picture

DPM_CROWD = Settings("crowd", "dpm")


@pytest.fixture
def levels_scanned(monkeypatch):
    scanned, score = [], scanner.Scanner.score
    monkeypatch.setattr(scanner.Scanner, "score", lambda *a: scanned.append(1) or score(*a))
    respond = NetworkDetector.respond
    monkeypatch.setattr(NetworkDetector, "respond", lambda *a: scanned.append(1) or respond(*a))
    return scanned


def run(path, settings):
    with open_footage(path) as footage, DetectionRunner(footage, FramePipeline(settings)) as job:
        return [result.detections for result in job.results(range(1, footage.frame_count + 1))]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (Settings("paper"), Settings("full-body", changed={"threshold": -0.9})),
        (DPM_CROWD, DPM_CROWD.with_constants(hidden_cost=1.5, threshold=-0.8)),
        (Settings(), Settings(changed={"hidden_cost": 1.5, "threshold": -0.3})),
    ],
)
def test_other_settings_for_the_method_do_not_scan_again(tmp_path, levels_scanned, first, second):
    path = film(tmp_path / "a.mp4", (picture((10 * step, 33)) for step in range(14)))
    run(path, first)
    levels_scanned.clear()
    again = run(path, second)
    assert not levels_scanned
    fresh = detect(path, method_name=second.method_name, model=second.model, changed=second.changed)
    assert all(np.array_equal(a.box, b.box) for a, b in zip(again, fresh.values(), strict=True))


def test_changed_footage_is_scanned_again(tmp_path):
    places = []
    for x in (30, 160):
        (found,) = run(film(tmp_path / "a.mp4", [picture((x, 40))]), Settings("full-body"))
        places.append(found.box[0, 0])
    assert places == pytest.approx([30, 160], abs=12)


def test_the_oldest_scans_go_when_the_store_is_full(tmp_path):
    store, images = (
        ScanCache(tmp_path / "s", 300_000),
        np.arange(8, dtype=np.uint8).reshape(8, 1, 1, 1),
    )
    for image in images:
        store.remember(image, "", lambda: bytes(100_000))
    assert len(store.remember(images[-1], "", lambda: b"new")) == 100_000
    assert store.remember(images[0], "", lambda: b"new") == b"new"
    store.close()


def test_a_damaged_store_is_done_without_and_removed(tmp_path, caplog):
    (tmp_path / "s").write_text("not a database, but long enough to be read as one")
    store = ScanCache(tmp_path / "s")
    assert store.remember(np.zeros((1, 1, 3), np.uint8), "", lambda: b"scan") == b"scan"
    assert "will not be kept" in caplog.text
    store.close()
    assert not (tmp_path / "s").exists()


@pytest.mark.parametrize(
    "damage",
    ["zeroblob(length(value))", "substr(value, 1, 13)", "NULL", "CAST(value AS TEXT) || 1"],
)
def test_damaged_entries_are_made_again(tmp_path, monkeypatch, levels_scanned, damage):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    path = film(tmp_path / "a.mp4", [picture((30, 40))])
    (before,) = run(path, Settings("full-body"))
    for table in ("scans", "chunks", "digests"):
        with closing(sqlite3.connect(tmp_path / f"crowdview/{table}.sqlite")) as database, database:
            assert database.execute(f"UPDATE {table} SET value = {damage}").rowcount
    for scans_again in (True, False):
        levels_scanned.clear()
        (after,) = run(path, Settings("full-body"))
        assert np.array_equal(after.box, before.box)
        assert bool(levels_scanned) == scans_again


def test_no_damaged_byte_gives_a_wrong_value_or_lasts(tmp_path):
    path, entries = tmp_path / "s", {bytes([n]) * 8: bytes([n + 1]) * 20 for n in range(3)}

    def use():
        """Whether every entry was there. It stores those that were not."""
        with closing(DiskCache("entries", 100_000, path)) as store:
            found = {key: store.get(key) for key in entries}
            for key, value in entries.items():
                assert found[key] in (value, None)
                if found[key] is None:
                    store.put(key, value)
        return found == entries

    use()
    whole = np.frombuffer(path.read_bytes(), np.uint8)
    for place in np.flatnonzero(whole):
        damaged = whole.copy()
        damaged[place] ^= 0x81
        path.write_bytes(damaged)
        assert any(use() for _ in range(4)), place


def test_the_store_needs_no_shared_memory_which_a_network_share_lacks(tmp_path):
    with closing(DiskCache("entries", 100_000, tmp_path / "50% #1?")) as store:
        store.put(b"key", b"value")
        assert [file.name for file in tmp_path.iterdir()] == ["50% #1?"]
        assert store.get(b"key") == b"value"
