import random
import re

import numpy as np
import pytest

from crowdview.core.errors import CrowdviewError
from crowdview.formats import FORMATS, read_labels, write_labels
from crowdview.formats.values import MAX_FILE_BYTES
from tests.formats.support import mixed_labels, read, save, voc

ODD_VALUES = (
    *("nan", "NaN", "-Infinity", "1e999", "-1", "0", "0.5", "9" * 30, "9" * 5000, "", "null"),
    *("[]", "{}", "[[1]]", "true", '"x"', '""', '"\\ud800"', "\x00", "é", "²", "&x;", "<a>", "\n"),
)
_TOKEN = re.compile(r'"[^"\n]*"|[-\w.]+|\[[^][]*\]|\{[^{}]*\}')


def mutated(text, rng):
    start, end = rng.choice([match.span() for match in _TOKEN.finditer(text)])
    odd = rng.choice(ODD_VALUES)
    return rng.choice(
        [
            text[:start] + odd + text[end:],
            text[:start] + odd + text[end:],
            text[:start] + f'"{odd}"' + text[end:],
            text[:start] + text[end + rng.randrange(40) :],
            text[:end] + text[start:],
            text[:start],
        ]
    )


def run_mutations(folder, format, count, seed=0):
    """Returns how many were read. Whatever is read must also be fit to write."""
    rng, source, accepted = random.Random(seed), folder / "source", 0
    write_labels(mixed_labels(), source, format)
    files = sorted(source.iterdir()) if source.is_dir() else [source]
    originals = {file: text for file in files if (text := file.read_text())}
    for _ in range(count):
        file = rng.choice(list(originals))
        save(file, mutated(originals[file], rng))
        try:
            labels = read_labels(source, need_people=False).labels
        except CrowdviewError as error:
            message = str(error)
        else:
            message, accepted = None, accepted + 1
            assert np.isfinite(labels.boxes.box).all()
            assert (labels.boxes.box[:, 2:] >= 0).all()
            assert (labels.boxes.frame >= 1).all()
            target = rng.choice(["mot", "cvml", "cvat", "coco", "odgt"])
            write_labels(labels, folder / "copy", target, replace=True)
        assert message is None or (str(source) in message and len(message) < 500)
        save(file, originals[file])
    return accepted


@pytest.mark.parametrize("format", FORMATS)
def test_mutated_files_end_in_results_or_clear_errors(tmp_path, format):
    assert 0 < run_mutations(tmp_path, format, 120) < 120


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('<!DOCTYPE a [<!ENTITY b "person">]>' + voc(("&b;", (1, 1, 9, 9), 0)), "entities"),
        ("<annotation>" + "<a>" * 100_000, "nested"),
        ('{"images": ' + "[" * 100_000, "nested"),
        ('[{"image_id": 1, "category_id": 1, "bbox": [NaN, 0, 1, 1]}]', "finite"),
        ('{"images": [{"id": 1, "width": 1e12, "height": 5}]}', "limit"),
        ('{"images": [],\n"annotations": [', "line 2.*cut off"),
        ("<html></html>", "not a label file"),
        ("Dear reader,", "not a label file"),
    ],
    ids=range(8),
)
def test_refusals_name_the_cause(tmp_path, text, cause):
    with pytest.raises(CrowdviewError, match=cause):
        read(tmp_path / "labels", text)


def test_a_huge_file_is_refused_unread(tmp_path):
    path = save(tmp_path / "gt.txt", "1,1,1,1,9,9\n" * 99)
    with path.open("ab") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(CrowdviewError, match="limit"):
        read_labels(path)
    path.unlink()


def test_a_missing_file_and_another_encoding_are_named(tmp_path):
    with pytest.raises(CrowdviewError, match="No such file"):
        read_labels(tmp_path / "gt.txt")
    (tmp_path / "gt.txt").write_text("1,1,1,1,9,9\n", "utf-16")
    with pytest.raises(CrowdviewError, match="UTF-8"):
        read_labels(tmp_path / "gt.txt")
