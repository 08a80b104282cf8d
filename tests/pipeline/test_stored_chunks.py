import os
import shutil
from dataclasses import replace
from itertools import islice

import pytest

from crowdview.core.files import bundled
from crowdview.detectors.dpm.model_file import load_model, save_model
from crowdview.detectors.heights import Heights
from crowdview.footage import open_footage
from crowdview.footage.images import write_image
from crowdview.pipeline.cache import DiskCache
from crowdview.pipeline.frame import FramePipeline
from crowdview.pipeline.resume import cached_content_digest
from crowdview.pipeline.runner import DetectionRunner
from crowdview.pipeline.scheduling import FrameSchedule, detect_view_first
from crowdview.pipeline.settings import Settings
from tests.pipeline.stage import detect, picture, walk

FRAMES = range(1, 121)
"""Six chunks of 20 frames, with 15 of context."""
QUICK = Settings(heights=Heights(70))


@pytest.fixture(scope="module", autouse=True)
def _short_chunks():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("crowdview.tracking.chunks._CORE_SECONDS", 4)
        patch.setattr("crowdview.tracking.chunks._CONTEXT_SECONDS", 3)
        yield


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return walk(tmp_path_factory.mktemp("walk") / "walk.mp4", len(FRAMES))


@pytest.fixture(scope="module")
def expected(clip):
    return as_bytes(detect(clip, heights=QUICK.heights))


def as_bytes(found):
    return {
        f: [column.tobytes() for column in rows.columns().values()] for f, rows in found.items()
    }


def run(path, settings=QUICK, stop=None, frames=FRAMES, reuse=True):
    with (
        open_footage(path) as footage,
        DetectionRunner(footage, FramePipeline(settings), 1, reuse) as job,
    ):
        return as_bytes({r.frame: r.detections for r in islice(job.results(frames), stop)})


def watch(path, start, done=(), seeks=None):
    """Every result that the window gets. `seeks` says where to look once a frame has come."""
    sent, seeks, schedule = [], dict(seeks or {}), FrameSchedule(len(FRAMES), done, start)

    def send(result):
        sent.append(result)
        if result.frame in seeks:
            schedule.look_at(seeks.pop(result.frame))

    with (
        open_footage(path) as footage,
        DetectionRunner(footage, FramePipeline(QUICK), 1) as detection,
    ):
        detect_view_first(detection, schedule, send)
    return sent


def latest(sent):
    return as_bytes({result.frame: result.detections for result in sent})


def test_interrupted_work_resumes_without_decoding_finished_chunks(clip, expected, decoded):
    run(clip, stop=100)
    decoded.clear()
    assert run(clip) == expected
    assert [frame for frame in decoded if frame % 10 != 6] == [
        frame for frame in range(86, 121) if frame % 10 != 6
    ]  # The others are probes of the scene.
    decoded.clear()
    assert (run(clip), decoded) == (expected, [])
    run(clip, stop=1, reuse=False)
    assert 1 in decoded


def test_a_method_without_tracks_resumes_and_reads_only_the_frames_wanted(clip, decoded):
    settings, frames = replace(QUICK, method_name="full-body"), range(4, 100, 7)
    first = run(clip, settings, stop=4, frames=frames)
    decoded.clear()
    assert run(clip, settings, frames=frames).items() >= first.items()
    assert decoded == list(frames[6:])


def test_other_settings_models_and_code_are_not_served_old_chunks(tmp_path, decoded, monkeypatch):
    clip, model = walk(tmp_path / "a.mp4", 3), tmp_path / "model.npz"
    shutil.copy(bundled("models", "person.npz"), model)
    settings = replace(QUICK, method_name="full-body", model=model)

    def is_detected(settings):
        decoded.clear()
        run(clip, settings, frames=range(1, 4))
        return bool(decoded)

    assert (is_detected(settings), is_detected(settings)) == (True, False)
    assert is_detected(settings.with_constants(threshold=0.1))
    usual = load_model(model)
    save_model(replace(usual, components=(replace(usual.components[0], bias=0.0),)), model)
    assert is_detected(settings)
    monkeypatch.setattr("crowdview.pipeline.recipe.code_identity", lambda: "edited")
    assert is_detected(settings)


def test_one_changed_byte_is_noticed_though_the_date_is_put_back(tmp_path):
    for number in range(7):
        write_image(tmp_path / f"{number}.bmp", picture())

    def identity():
        with open_footage(tmp_path) as footage:
            return cached_content_digest(footage)

    before, image = identity(), tmp_path / "1.bmp"
    status, content = image.stat(), image.read_bytes()
    image.write_bytes(content[:99_000] + b"\0" + content[99_001:])
    os.utime(image, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert identity() != before
    image.write_bytes(content)
    assert identity() == before


def test_chunks_are_kept_though_the_output_is_written_beside_the_images(tmp_path):
    write_image(tmp_path / "1.png", picture())
    with (
        open_footage(tmp_path) as footage,
        DetectionRunner(footage, FramePipeline(QUICK), 1) as detection,
    ):
        job = detection.job(range(1, 2))
        (tmp_path / "out.txt").touch()
        list(detection.tracked(job, job.numbers))
        assert job.is_stored(1)


def test_a_job_larger_than_the_store_keeps_its_start(tmp_path):
    store = DiskCache("chunks", 350_000, tmp_path / "store")
    keys = [b"old", *(b"job%d" % number for number in range(5))]
    for key in keys:
        store.put(key, bytes(100_000), family=key[:3])
    assert [key for key in keys if key in store] == keys[1:4]
    store.close()


def test_after_seeks_the_window_ends_with_the_tracks_of_one_pass(clip, expected, decoded):
    sent = watch(clip, start=70, seeks={90: 10})
    assert (sent[0].frame, latest(sent)) == (70, expected)
    assert all(decoded.count(frame) == 1 for frame in FRAMES if frame % 10 != 6 and frame != 70)


def test_the_window_resumes_from_stored_chunks_and_then_only_shows_them(clip, expected, decoded):
    run(clip, stop=100)
    decoded.clear()
    sent = watch(clip, start=1, done=range(1, 111))
    assert latest(sent) == expected
    assert min(frame for frame in decoded if frame % 10 != 6) == 87
    assert {result.frame for result in sent[:10]} == set(range(111, 121))

    decoded.clear()
    sent = watch(clip, start=1)
    assert (latest(sent), len(sent), decoded) == (expected, len(FRAMES) + 1, [1])
