import numpy as np
import pytest

from crowdview.analytics.corrections import (
    AddedCrossing,
    Anchor,
    Corrections,
    Join,
    Split,
    anchor_at,
)
from crowdview.analytics.events import Rule, find_events
from crowdview.analytics.places import Place
from crowdview.core.errors import CrowdviewError
from tests.analytics.walks import DOOR, count, walk

BEFORE, AFTER = walk([50, 60, 70], track=4), walk([130, 140, 150], track=9, first=300)
ACROSS = walk(np.linspace(50, 150, 10), track=7)


def at(boxes, row=0):
    anchor = anchor_at(boxes, row)
    return anchor.frame, anchor.box


def outcome(*walks, places=(DOOR,), **corrections):
    counts = count(*walks, places=places, corrections=Corrections(**corrections))
    return counts.lines["door"].forward, np.unique(counts.people.paths.track).tolist()


def test_people_keep_their_tracks_numbers_and_later_pieces_get_new_ones():
    returns = walk([50, *[np.nan] * 200, 150], track=5)
    assert outcome(returns, ACROSS) == (1, [5, 7, 8])


def test_a_join_counts_the_crossing_in_the_gap_even_beside_an_excluded_area():
    join, corner = Join(*at(AFTER), Anchor(*at(BEFORE))), ((0, 0), (9, 0), (9, 9))
    assert outcome(BEFORE, AFTER) == (0, [4, 9])
    places = DOOR, Place("excluded", "corner", corner)
    assert outcome(BEFORE, AFTER, places=places, edits=[join]) == (1, [4])


def test_edits_apply_in_order():
    split, join = Split(*at(ACROSS, 5)), Join(*at(ACROSS), Anchor(*at(ACROSS, 9)))
    assert outcome(ACROSS, edits=[split]) == (0, [7, 8])
    assert outcome(ACROSS, edits=[split, join]) == (1, [7])
    assert outcome(ACROSS, edits=[join, split]) == (0, [7, 8])


def test_joined_tracks_have_one_box_a_frame():
    double = walk(np.linspace(50, 150, 10)[4:] + 15, track=8, first=5)
    join = Join(*at(ACROSS), Anchor(*at(double)))
    counts = count(ACROSS, double, corrections=Corrections([join]))
    assert (counts.picture.peak, counts.lines["door"].forward) == (1, 1)


def test_people_seen_together_are_not_joined():
    other = walk([300] * 10, track=8)
    assert outcome(ACROSS, other, edits=[Join(*at(ACROSS), Anchor(*at(other)))]) == (1, [7, 8])


def test_a_flag_takes_out_the_whole_person_or_one_loose_box():
    loose = walk([300, 300], track=-1)
    flags = [Anchor(*at(ACROSS, 1)), Anchor(*at(loose))]
    counts = count(ACROSS, loose, corrections=Corrections(flags=flags))
    assert counts.lines["door"].forward == 0
    assert counts.picture.present[:3].tolist() == [0, 1, 0]
    assert len(counts.people.flagged) == 11


def test_a_correction_that_finds_nobody_does_nothing():
    nobody = 5, (300, 0, 40, 100)
    edits = [Split(*nobody), Join(*at(ACROSS), Anchor(*nobody))]
    assert outcome(ACROSS, edits=edits, flags=[Anchor(*nobody)]) == (1, [7])


def test_an_added_crossing_counts_on_its_line_and_is_marked_as_added():
    added = [AddedCrossing(30, (0, 0, 9, 9), line, False) for line in ("door", "gate")]
    counts = count(ACROSS, corrections=Corrections(crossings=added))
    events = find_events(counts, [Rule("crosses", "door")])
    assert [event.detail for event in events] == ["forward", "backward, added by hand"]


def test_a_record_that_makes_no_sense_is_refused():
    with pytest.raises(CrowdviewError, match="cannot be read"):
        Corrections.of_records({1: {"kind": "split", "frame": 0, "box": [0, 0, 1, 1]}}, {})
