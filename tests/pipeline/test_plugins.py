"""Users' own methods."""

import json
import pickle
import re
from pathlib import Path

import pytest

import crowdview
from crowdview import CrowdviewError, Settings
from crowdview.methods import plugins
from crowdview.pipeline.cluster_worker import footage_spec, pipeline_spec, run_task
from crowdview.pipeline.frame import FramePipeline
from crowdview.pipeline.resume import unpack_chunk
from crowdview.pipeline.runs import DetectedRun, restore_run
from crowdview.project import Project
from tests.pipeline.commands import run_command
from tests.pipeline.raw_boxes import FRAMES, UNTRACKED, table, write_raw

ROOT = Path(__file__).parents[2]
KEEP_BEST = "def decide(hypotheses, count=1, longest_gap=0):\n    return range(count)\n"
TELLS = "import pathlib\npathlib.Path(__file__).with_name('ran').touch()\n" + KEEP_BEST


@pytest.fixture
def raw(tmp_path):
    return write_raw(tmp_path / "raw.txt")


@pytest.fixture
def write(tmp_path):
    def write(code, name="mine.py"):
        (tmp_path / name).write_text(code, encoding="utf-8")
        return tmp_path / name

    return write


def test_the_manuals_example_is_soft_nms(blank, raw, write):
    manual = (ROOT / "docs/plugins.md").read_text(encoding="utf-8")
    (example,) = (
        code for code in re.findall(r"```python\n(.*?)```", manual, re.S) if "Soft" in code
    )
    assert example == (ROOT / "crowdview/methods/soft_nms.py").read_text(encoding="utf-8")
    ours, theirs = (table(blank, raw, name, **UNTRACKED) for name in ("soft-nms", write(example)))
    assert theirs["score"].tolist() == ours["score"].tolist()
    assert len(theirs["score"]) == 3 * FRAMES


def test_the_rows_to_keep_are_enough_for_a_trace(blank, raw, write):
    found = crowdview.explain(blank, 1, Settings(write(KEEP_BEST), candidates=raw))["hypotheses"]
    outcomes = [(each["outcome"], each["by"]) for each in found]
    assert outcomes == [("accepted", None), ("suppressed", 1), ("left-out", None)]
    assert len(table(blank, raw, write(KEEP_BEST), count=2)["x"]) == 2 * FRAMES


def test_what_it_prints_stays_out_of_the_json(blank, raw, write, capsys):
    mine = write("print('loading')\ndef decide(h):\n    print(len(h))\n    return [0]")
    said = run_command(
        "explain", blank, "--frame", 1, "--json", "--candidates", raw, "--method", mine
    )
    assert json.loads(capsys.readouterr().out)["frame"] == 1
    assert "loading" in said


def test_decisions_give_reasons_boxes_and_steps(blank, raw, write):
    code = """
from __future__ import annotations
from typing import Annotated
from crowdview import Decisions, Range

def decide(found, shift: Annotated[float, Range(0, 9, "Pixels.")] = 4.0, longest_gap=0):
    decisions = Decisions(found)
    decisions.reject(found.box[:, 0] > 100, reason="Too far {right}")
    decisions.step("Sides.", [0, 1, 2], left_edge=found.box[:, 0])
    found.box[:, 0] += shift
    decisions.accept(1, 0.25, found.box[1])
    return decisions
"""
    settings = Settings(write(code), candidates=raw)
    account = crowdview.explain(blank, 1, settings)
    first, moved, far = account["hypotheses"]
    assert (first["box"][0], first["accepted"]) == (22, False)
    assert (moved["box"][0], moved["score"]) == pytest.approx((32, 0.25))
    assert (far["reason"], far["step"]) == ("Too far {right}.", 2)
    assert account["steps"][1]["columns"] == {"left edge": [22, 28, 152]}
    with pytest.raises(CrowdviewError, match="shift must be a number from 0 to 9"):
        settings.with_constants(shift=10)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        (
            "def decide(h):\n    x = 0\n    return 1 / x",
            r"mine.py, line 3: ZeroDivision.*\n    return 1 / x",
        ),
        ("\ndef decide(h)\n    pass", "mine.py, line 2: SyntaxError"),
        ("import absent_module", "line 1: ModuleNotFoundError"),
        ("def decide(h):\n    raise SystemExit", "line 2: SystemExit"),
        (
            "import crowdview\ndef decide(h):\n    crowdview.Decisions(h).accept(0, 7)",
            "line 3.*0 to 1",
        ),
        ("x = 1", "no function decide"),
        ("def decide(h):\n    pass", "returned None"),
        ("def decide(h):\n    return h.score", "whole numbers or a mask"),
        ("def decide(h):\n    return [99]", "out of bounds"),
        ("def decide(h, kind='a'):\n    pass", "'kind' needs a number"),
    ],
)
def test_a_mistake_is_reported_with_its_line(blank, raw, write, tmp_path, code, message):
    out = tmp_path / "out.txt"
    with pytest.raises(CrowdviewError, match=message):
        run_command("detect", blank, "-o", out, "--candidates", raw, "--method", write(code))
    assert not out.exists()


def test_edited_code_is_never_served_earlier_results(blank, raw, write):
    code = "def decide(h, longest_gap=0):\n    import my_limits\n    return range(my_limits.N + {})"
    for own, imported in ((0, 1), (1, 1), (1, 2), (0, 1)):
        write(f"N = {imported}", "my_limits.py")
        assert len(table(blank, raw, write(code.format(own)))["x"]) == (own + imported) * FRAMES


def test_settings_keep_their_code_until_they_are_reloaded(write):
    settings = Settings(write(KEEP_BEST), changed={"count": 2, "threshold": 0.3})
    assert settings.reloaded() == pickle.loads(pickle.dumps(settings)) == settings
    write(KEEP_BEST.replace("count", "most"))
    assert settings.with_constants(count=3).method is settings.method
    again = settings.reloaded()
    assert (again.changed, again.constants.most) == ({"threshold": 0.3}, 1)


def test_a_settings_file_runs_no_code_unless_the_command_names_it(blank, raw, write, tmp_path):
    mine, out = write(TELLS), tmp_path / "out.txt"
    stored = write(json.dumps({"method": "mine.py", "constants": {"count": 2}}), "s.json")
    command = ("detect", blank, "-o", out, "--candidates", raw, "--settings", stored)
    with pytest.raises(CrowdviewError, match=r"add --method .*mine\.py"):
        run_command(*command)
    run_command(*command, "--method", "nms")
    assert not (tmp_path / "ran").exists()
    run_command(*command, "--method", mine, "--force")
    assert len(out.read_text().splitlines()) == 2 * FRAMES
    write(TELLS + "# Edited since.\n")
    with pytest.raises(CrowdviewError, match="never run"):
        crowdview.load_settings(stored)


def test_a_project_runs_no_code_and_keeps_the_boxes(blank, raw, write, tmp_path, monkeypatch):
    mine, path = write(TELLS), tmp_path / "a.crowdview"
    run_command("detect", blank, "-o", path, "--candidates", raw, "--method", mine)
    (tmp_path / "ran").unlink()
    monkeypatch.setattr(plugins, "_loaded", {})
    with Project.open(path) as project:
        (stored,) = project.runs
        run = restore_run(stored, project)
        assert (run.name, len(run.labels().boxes)) == ("mine.py (earlier)", FRAMES)
        assert not (tmp_path / "ran").exists()
        Settings(mine)
        assert isinstance(restore_run(stored, project), DetectedRun)


def test_a_cluster_worker_runs_only_the_clients_code(blank, raw, write):
    pipeline = FramePipeline(Settings(write(KEEP_BEST), candidates=raw))
    with crowdview.open_footage(blank) as footage:
        spec = pipeline_spec(pipeline, 1) | footage_spec(footage, range(1, FRAMES + 1))
    (packed,), _ = run_task(spec, range(1))
    assert list(map(len, unpack_chunk(packed, 0).detections.values())) == [1] * FRAMES
    write(KEEP_BEST + "# Edited since.\n")
    with pytest.raises(CrowdviewError, match="differs"):
        run_task(spec, range(1))


def test_an_installed_method_goes_by_its_name(blank, raw, write, tmp_path, monkeypatch):
    (tmp_path / "ours-1.dist-info").mkdir()
    write("Name: ours\nVersion: 1\n", "ours-1.dist-info/METADATA")
    write("[crowdview.methods]\nbest = our_method:decide\n", "ours-1.dist-info/entry_points.txt")
    write(TELLS, "our_method.py")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(CrowdviewError, match=r"Choose from .*best"):
        Settings("bets")
    with pytest.raises(CrowdviewError, match="add --method best"):
        Settings.from_json({"method": "best"})
    assert not (tmp_path / "ran").exists()
    assert len(table(blank, raw, "best")["x"]) == FRAMES
    write(KEEP_BEST.replace("count=1", "count=2"), "our_method.py")
    assert len(table(blank, raw, "best")["x"]) == 2 * FRAMES
