import pytest

from crowdview.core.errors import CrowdviewError
from tests.formats.support import numbered_footage, read

BOX = '<box xc="20" yc="40" w="10" h="30"/>'


def cvml(numbers):
    frames = "".join(
        f'<frame number="{n}"><objectlist><object id="0" confidence="0.5">{BOX}</object>'
        f'</objectlist><grouplist><group id="0">{BOX}</group></grouplist></frame>\n'
        for n in numbers
    )
    return f"<dataset>\n{frames}</dataset>"


def test_boxes_are_centred_and_groups_are_not_people(tmp_path):
    imported = read(tmp_path / "a.xml", cvml([0, 1]))
    boxes = imported.labels.boxes
    assert boxes.box.tolist() == [[15, 25, 10, 30]] * 2
    assert (boxes.frame.tolist(), boxes.track[0], boxes.score[0]) == ([1, 2], 0, 0.5)
    assert any("group (2)" in note for note in imported.notes)
    assert not imported.ambiguous


@pytest.mark.parametrize(
    ("numbers", "count", "frames", "ambiguous"),
    [
        ([7022, 7023, 7024], 3, [1, 2, 3], False),
        ([7022, 7023, 7024], None, [1, 2, 3], True),
        ([7022, 7024], 5, [1, 3], True),
        ([1, 2, 3], 3, [1, 2, 3], False),
        ([4, 5], 9, [5, 6], True),
    ],
)
def test_numbering_lines_up_with_the_footage_or_asks(tmp_path, numbers, count, frames, ambiguous):
    footage = numbered_footage(tmp_path / "images", count) if count else None
    imported = read(tmp_path / "a.xml", cvml(numbers), footage=footage)
    assert imported.labels.boxes.frame.tolist() == frames
    assert (imported.frame_offset, imported.ambiguous) == (frames[0] - numbers[0], ambiguous)


def test_an_offset_replaces_the_guess(tmp_path):
    imported = read(tmp_path / "a.xml", cvml([90, 91, 92]), frame_offset=-90)
    assert imported.labels.boxes.frame.tolist() == [1, 2]
    assert any("Left out 1 box" in note for note in imported.notes)
    assert not imported.ambiguous
    with pytest.raises(CrowdviewError, match="before frame 1"):
        read(tmp_path / "a.xml", cvml([90]), frame_offset=-100)


def test_labels_after_the_end_of_the_footage_are_kept(tmp_path):
    footage = numbered_footage(tmp_path / "images", 2)
    imported = read(tmp_path / "a.xml", cvml(range(5)), footage=footage)
    assert len(imported.labels.boxes) == 5
    assert any("Kept 3 boxes" in note for note in imported.notes)


def test_a_bad_box_names_its_line(tmp_path):
    with pytest.raises(CrowdviewError, match=r"a\.xml, line 2: its xc is 'inf'"):
        read(tmp_path / "a.xml", cvml([0]).replace('xc="20"', 'xc="inf"'))
