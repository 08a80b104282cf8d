import json

from tests.formats.support import image_folder, save, voc

TRUTH = "1,1,11.00,21.00,10.00,20.00,1,-1,-1,-1\n3,2,5.50,6.25,8.00,9.00,1,-1,-1,-1\n"


def test_convert_to_a_folder_and_back(crowdview, tmp_path):
    image_folder(tmp_path / "images", ["1.jpg", "2.jpg", "10.jpg"])
    source, folder, back = save(tmp_path / "gt.txt", TRUTH), tmp_path / "yolo", tmp_path / "b.txt"
    done = crowdview("convert", source, folder, "--to", "yolo", "--footage", tmp_path / "images")
    assert (done.returncode, done.stdout) == (0, "")
    assert "cannot hold tracks" in done.stderr
    assert (folder / "10.txt").read_text().startswith("0 ")
    assert crowdview("convert", folder, back).returncode == 0
    assert back.read_text() == TRUTH


def test_bad_input_gets_one_message_and_no_output(crowdview, tmp_path):
    done = crowdview("convert", save(tmp_path / "gt.txt", TRUTH + "4,1\n"), tmp_path / "out.json")
    assert done.returncode == 1
    assert done.stderr.count("\n") == 1
    assert "gt.txt, line 3" in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["gt.txt"]


def test_any_script_works_in_the_c_locale(crowdview, tmp_path):
    source = save(tmp_path / "监控 café/街.xml", voc(("行人", (1, 1, 9, 9), 0)))
    out = tmp_path / "监控 café/出"
    assert crowdview("convert", source, out, "--to", "labelme", LC_ALL="C").returncode == 0
    assert "行人 (1)" in crowdview("info", out, LC_ALL="C").stdout


def test_info_describes_footage_and_labels(crowdview, tmp_path):
    image_folder(tmp_path / "img1", ["1.png", "2.png", "3.png"])
    save(tmp_path / "gt/gt.txt", TRUTH)
    facts = json.loads(crowdview("info", tmp_path, "--json").stdout)
    expected = {"frames": 3, "width": 64, "height": 48, "fps": 25}
    assert facts.items() >= (expected | {"format": "mot", "boxes": 2, "tracks": 2}).items()
    assert json.loads(crowdview("info", tmp_path / "img1/1.png", "--json").stdout)["frames"] == 1
