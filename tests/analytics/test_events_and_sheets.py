import csv
import json
from datetime import datetime

import numpy as np
import pytest

from crowdview.analytics.clock import Clock
from crowdview.analytics.events import ANYONE, Rule, find_events, match_marks
from crowdview.analytics.places import Place
from crowdview.analytics.reports import event_rows, interval_rows, summary_page, write_csv
from crowdview.core.errors import CrowdviewError
from tests.analytics.walks import DOOR, TIMES, count, walk

WALKS = walk([250] * 100), walk([280] * 20, track=2, first=50), walk([50, 150], track=3, first=600)


@pytest.mark.parametrize(
    ("rule", "spans"),
    [
        (ANYONE, [(1, 100), (600, 601)]),
        (Rule("more", "hall", 1), [(50, 69)]),
        (Rule("enters", "hall"), [(1, 100), (50, 69)]),
        (Rule("stays", "hall", 2), [(1, 100)]),
        (Rule("crosses", "door"), [(601, 601)]),
        (Rule("enters", "a zone that is gone"), []),
    ],
)
def test_rules(rule, spans):
    assert [(event.first, event.last) for event in find_events(count(*WALKS), [rule])] == spans


def test_a_mark_holds_for_its_own_event_until_that_grows():
    def reviewed(*walks):
        events = find_events(count(*walks), [Rule("enters", "hall")])
        return [event.box[0] for event in match_marks(events, marks, TIMES)]

    (event,) = find_events(count(walk([280] * 50)), [Rule("enters", "hall")])
    marks = {1: json.loads(json.dumps(event.mark()))}
    assert reviewed(walk([220] * 50), walk([281] * 50, track=7, first=3)) == [261]
    assert reviewed(walk([220] * 50)) == reviewed(walk([280] * 500)) == []


def test_an_event_from_the_coarse_pass_stays_reviewed_once_it_is_refined():
    person, looked = walk([250] * 300, track=-1, first=160), np.arange(1000) % 75 == 0
    glimpses = person.take(np.isin(person.frame, [226, 376, 451]))
    (coarse,) = find_events(count(glimpses, analysed=looked), [ANYONE])
    assert (coarse.first, coarse.last, coarse.detail) == (152, 525, "about 15 s, 1 person")
    refined = find_events(count(person, walk([250] * 9, first=700)), [ANYONE])
    reviewed = match_marks(refined, {1: coarse.mark()}, TIMES)
    assert [(event.first, event.detail) for event in reviewed] == [(160, "12 s, 1 person")]


def test_an_interval_that_is_not_analysed_is_empty_and_not_zero():
    rows = interval_rows(count(*WALKS, analysed=np.arange(1000) < 700), Clock(), 10)
    assert rows[0][2:6] == ["Analysed %", "Most in view", "door forward", "door backward"]
    assert [row[2:] for row in rows[1:]] == [
        [100, 2, 0, 0, 2, 2],
        [100, 0, 0, 0, 0, 0],
        [80, 1, 1, "", "", ""],
        [0, "", "", "", "", ""],
    ]


def test_names_and_notes_stay_text(tmp_path):
    name = "=1+1<script>"
    counts = count(*WALKS, places=[Place("line", name, DOOR.points)])
    events = event_rows([], (), [(5, "\t@SUM(A1); -2\n+3")], Clock(), TIMES)
    write_csv(tmp_path / "out.csv", interval_rows(counts, Clock(), 60) + events)
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.reader(file))
    assert (rows[0][4], rows[-1][5]) == (f"'{name} forward", "'@SUM(A1);' -2 +3")
    page = summary_page(name, counts, Clock(), events)
    assert ("<script" not in page, page.count("&lt;script&gt;")) == (True, 3)


def test_clock_times_go_past_midnight():
    clock = Clock(datetime(2026, 3, 14, 23, 30))
    assert clock.seconds("0:10", 3600) == clock.seconds("2026-03-15 00:10", 3600) == 2400
    assert (clock.dated(2400), Clock().text(3725.9)) == ("2026-03-15 00:10:00", "1:02:05")
    with pytest.raises(CrowdviewError, match="runs from 23:30:00 to 00:30:00"):
        clock.seconds("12:00", 3600)
