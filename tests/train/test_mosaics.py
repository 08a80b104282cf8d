import numpy as np
import pytest

from crowdview.train.network.mosaics import SIDE, MosaicMaker, _Canvas
from crowdview.train.network.people import People
from crowdview.train.network.photos import Photo, PhotoSet, read_collections
from tests.train.drawn import BOX, picture, write_collections


@pytest.fixture(scope="module")
def maker(tmp_path_factory):
    return MosaicMaker(read_collections(write_collections(tmp_path_factory.mktemp("photos")))[0])


def made(maker, seed, count=20):
    rng = np.random.default_rng(seed)
    return [maker.make(rng) for _ in range(count)]


def test_the_seed_decides_the_mosaics(maker):
    first, again, other = (
        [m.pixels.tobytes() + m.people.full.tobytes() for m in made(maker, s)] for s in (1, 1, 2)
    )
    assert first == again
    assert not set(first) & set(other)


def test_whole_boxes_leave_the_mosaic_but_visible_boxes_and_parts_do_not(maker):
    people = People.concatenate([mosaic.people for mosaic in made(maker, 0, 80)])
    assert ((people.full < 0) | (people.full > SIDE)).any()
    for inside in (people.visible, people.parts[people.visibility == 1]):
        assert 0 <= inside.min() < inside.max() <= SIDE
    assert 0.05 < (people.visibility == 0).mean() < 0.6


def test_boxes_stay_on_their_figures(monkeypatch):
    monkeypatch.setattr("crowdview.train.network.mosaics.degrade", lambda pixels, *_: pixels)
    photo = Photo(picture(BOX), People.from_boxes(BOX), scales=(1.0,))
    shares = []
    for mosaic in made(MosaicMaker(PhotoSet([photo])), 0):
        red = mosaic.pixels[..., 2].astype(int) - mosaic.pixels[..., 0] > 100
        for left, top, right, bottom in mosaic.people.visible.round().astype(int):
            shares.append(red[top:bottom, left:right].mean())
    assert len(shares) > 15
    assert min(shares) > 0.85


def behind_a_wall(top):
    """A pasted figure in `BOX`, with a wall in front of it from `top` down."""
    canvas = _Canvas()
    figure, person = np.full((120, 40, 4), 255, np.uint8), People.from_boxes([0, 0, 40, 120])
    canvas.paste(figure, np.array([[1.0, 0, 60], [0, 1, 20]]), person)
    canvas.paste(np.full((200, 200, 4), 255, np.uint8), np.array([[1.0, 0, 0], [0, 1, top]]))
    return canvas.finish()


def test_covering_hides_parts_and_shrinks_only_the_visible_box():
    person = behind_a_wall(70).people
    assert person.full.tolist() == [BOX.tolist()]
    assert person.known.all()
    assert person.visible.tolist() == [[60, 20, 100, 70]]
    assert person.visibility.tolist() == [[1, 1, 1, 0, 0, 0, 0, 0]]


def test_someone_barely_in_view_is_ignored_and_someone_hidden_is_dropped():
    barely, hidden = behind_a_wall(30), behind_a_wall(0)
    assert (len(barely.people), barely.ignored.tolist()) == (0, [[60, 20, 100, 30]])
    assert (len(hidden.people), len(hidden.ignored)) == (0, 0)
