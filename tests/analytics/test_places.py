import pytest

from crowdview.analytics.places import Place, load_places, save_places
from crowdview.core.errors import CrowdviewError
from tests.analytics.walks import DOOR, HALL

LINE = '{"name": "door", "points": [[100, 300], [100, 0]]}'


def test_places_come_back_as_they_were_saved(tmp_path):
    places = [DOOR, HALL, Place("excluded", "海报", HALL.points)]
    save_places(places, tmp_path / "zones.json")
    assert load_places(tmp_path / "zones.json") == places


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_people_type_it(tmp_path, encoding):
    text = '{"camera": 4, "Lines": [{"Name": "door ", "points": [["100", 3e2], [100.0, 0]]}]}\r\n'
    (tmp_path / "zones.json").write_text(text, encoding)
    assert load_places(tmp_path / "zones.json") == [DOOR]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not JSON"),
        ("[]", "not a zones file"),
        ("[" * 100_000, "not a zones file"),
        ("{}", "no lines or zones"),
        (f'{{"line": [{LINE}]}}', "'line' is not known"),
        (f'{{"lines": [{LINE}], "lines": []}}', "given twice"),
        (f'{{"lines": [{LINE}, {LINE}]}}', "named 'door'"),
        (f'{{"zones": [{LINE}]}}', "needs 3 to"),
        ('{"lines": [{"points": [[1, 1], [1, 1]]}]}', "no size"),
        ('{"lines": [{"points": [[1, 1], [NaN, 1]]}]}', r"lines\[0\].points\[1\]"),
        ('{"lines": [{"points": [1, 1, 5, 5]}]}', r"lines\[0\].points\[0\]"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, text, cause):
    (tmp_path / "zones.json").write_text(text)
    with pytest.raises(CrowdviewError, match=f"zones.json.*{cause}"):
        load_places(tmp_path / "zones.json")
