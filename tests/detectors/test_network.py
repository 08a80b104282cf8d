"""The bundled part network. No test rests on its exact scores, which change with training."""

import shutil
from functools import cache

import cv2
import numpy as np
import onnx
import pytest

import crowdview
from crowdview.core.boxes import iou
from crowdview.core.errors import CrowdviewError
from crowdview.core.files import bundled
from crowdview.core.parts import PartType
from crowdview.demo.scene import DemoScene
from crowdview.detectors.network import FORMAT_KEY, FORMAT_VERSION
from crowdview.methods.scene import SceneContext
from crowdview.pipeline.frame import FramePipeline
from crowdview.pipeline.settings import Settings
from tests.pipeline.commands import run_command
from tests.pipeline.stage import HEIGHT, TALL, WIDTH, figure, film, picture

BUNDLED = bundled("models", "person.onnx")


@cache
def pipeline():
    return FramePipeline(Settings())


def detect(image):
    found = pipeline().trace(image).detections
    return found.take(found.score >= pipeline().settings.method.scores.cutoff)


def person_at(image, x, y, scale=1):
    """The detection of the stage's figure, which must be there."""
    found = detect(image)
    overlaps = iou(found.box, np.array([x, y, *(scale * np.array(figure().shape[1::-1]))]))
    assert overlaps.max(initial=0) > 0.4
    return found.take(overlaps.argmax(keepdims=True))


def resized(image, scale):
    how = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    return cv2.resize(image, None, fx=scale, fy=scale, interpolation=how)


@pytest.fixture(scope="module")
def demo():
    scene = DemoScene()
    return [(detect(image), truth) for image, truth in map(scene.render, range(1, 300, 5))]


def test_it_finds_the_people_of_the_demo_and_little_else(demo):
    hits, real = [], []
    for found, truth in demo:
        same = iou(truth.box[:, None], found.box) >= 0.5
        hits += same.any(axis=1)[~truth.ignore & (truth.visibility > 0.5)].tolist()
        real += same.any(axis=0).tolist()
    assert np.mean(hits) > 0.85
    assert np.mean(real) > 0.85


def test_every_part_type_appears_in_the_demo(demo):
    assert {PartType(kind) for found, _ in demo for kind in found.part_type} == set(PartType)


@pytest.mark.parametrize(
    ("place", "wall_from", "types"),
    [
        ((100, 40), HEIGHT, [PartType.FULL_BODY]),
        ((100, 40), 40 + TALL * 11 // 20, [PartType.UPPER_BODY, PartType.HEAD_SHOULDER]),
        ((100, HEIGHT - TALL * 13 // 20), HEIGHT, [PartType.UPPER_BODY, PartType.HEAD_SHOULDER]),
        ((100, -TALL * 3 // 10), HEIGHT, [PartType.LOWER_BODY]),
    ],
    ids=["whole", "behind a wall", "cut by the bottom edge", "cut by the top edge"],
)
def test_the_part_type_says_what_is_in_view(place, wall_from, types):
    image = picture(place)
    image[wall_from:] = (70, 90, 140)
    found = person_at(image, *place)
    assert PartType(found.part_type[0]) in types
    is_whole = found.visible_box[0, 3] > 0.85 * TALL
    assert is_whole == (types == [PartType.FULL_BODY])


def test_the_legs_of_someone_in_front_do_not_make_a_full_body():
    image, context = picture((100, 20)), SceneContext()
    scanned = pipeline().scan(image, context)
    pair = scanned.take(np.full(2, scanned.score.argmax()))
    for boxes in (pair.box, pair.visible_box, pair.part_boxes):
        boxes[1, ..., 1] += 0.4 * TALL
    found = pipeline().decide(image, pair, context).detections
    behind, in_front = found.part_type[np.argsort(found.box[:, 1])]
    assert behind != in_front == PartType.FULL_BODY


def test_nothing_beyond_the_border_is_said_to_be_in_view():
    found = pipeline().trace(picture((100, -24), (30, HEIGHT - 50))).inputs.hypotheses
    outside = found.part_boxes[..., 1] + found.part_boxes[..., 3] / 2 < 0
    assert outside.any()
    assert found.visibility[outside].max() < 0.5
    assert found.visible_box[:, 1].min() >= 0


@pytest.mark.parametrize(("height", "size"), [(20, (640, 480)), (40, (3840, 2160))])
def test_the_smallest_person_that_it_states_is_found(height, size):
    assert pipeline().detector.height_range(Settings().heights, size)[0] == pytest.approx(height)
    scale = height / TALL
    small = resized(picture((100, 40)), scale)
    below, right = size[1] - 200 - small.shape[0], size[0] - 300 - small.shape[1]
    image = cv2.copyMakeBorder(small, 200, below, 300, right, cv2.BORDER_CONSTANT, value=[175] * 3)
    assert len(person_at(image, 300 + 100 * scale, 200 + 40 * scale, scale)) == 1


def test_someone_who_fills_the_picture_is_found_once():
    image = resized(picture((WIDTH // 2, 1))[: TALL + 2, 80:200], 9)
    assert len(person_at(image, 9 * (WIDTH // 2 - 80), 9, 9)) == len(detect(image)) == 1


@pytest.fixture
def clip(tmp_path):
    return film(tmp_path / "clip.mp4", [picture((100, 40))])


def test_the_model_is_chosen_by_name_or_by_file(clip, tmp_path):
    def written(*options):
        run_command("detect", clip, "-o", tmp_path / "out.txt", "--force", *options)
        return (tmp_path / "out.txt").read_text()

    copy = shutil.copy(BUNDLED, tmp_path / "mine.onnx")
    assert written() == written("--model", "network") == written("--model", copy) != ""
    assert written("--model", "dpm") not in ("", written())
    with pytest.raises(CrowdviewError, match=r"paper method needs.*Choose another"):
        written("--method", "paper", "--model", "network")


def test_the_run_table_has_what_is_in_view(clip):
    with crowdview.open_footage(clip) as footage:
        table = crowdview.run_table(crowdview.detect(footage))
    best = table["score"].argmax()
    assert table["head_visibility"][best] > 0.5
    assert table["visible_height"][best] == pytest.approx(TALL, rel=0.2)


def with_metadata(entries):
    model = onnx.load(BUNDLED)
    onnx.helper.set_model_props(model, entries)
    return model.SerializeToString()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: b"", "is damaged"),
        (lambda: BUNDLED.read_bytes()[:100_000], "is damaged"),
        (lambda: with_metadata({}), "is not a part network"),
        (lambda: with_metadata({FORMAT_KEY: str(FORMAT_VERSION + 1)}), "is from a newer"),
    ],
    ids=["empty", "cut short", "foreign", "newer"],
)
def test_a_file_that_will_not_do_is_refused_by_name(clip, tmp_path, content, message):
    (tmp_path / "bad.onnx").write_bytes(content())
    with pytest.raises(CrowdviewError, match=rf"bad\.onnx {message}"):
        run_command("detect", clip, "-o", tmp_path / "out.txt", "--model", tmp_path / "bad.onnx")
    assert not (tmp_path / "out.txt").exists()


def test_a_search_that_would_exhaust_the_memory_is_refused():
    with pytest.raises(CrowdviewError, match="Raise --min-height"):
        FramePipeline(Settings(heights=(1, None))).trace(np.zeros((480, 640, 3), np.uint8))
