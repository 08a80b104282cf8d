"""Results for groups of people, or of detections. All are at the protocol's first IoU."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from crowdview.core.arrays import Flags, Floats, Ints
from crowdview.core.errors import CrowdviewError
from crowdview.evaluate.evaluation import ap_with_outcomes
from crowdview.evaluate.matching import Matches
from crowdview.evaluate.overlaps import estimated_visibility, find_overlaps, labelled_visibility
from crowdview.evaluate.protocols import MatchOutcome

VISIBILITY_BINS = {"under 25%": 0, "25 to 50%": 0.25, "50 to 75%": 0.5, "75% or more": 0.75}
HEIGHT_BINS = {"under 40 px": 0, "40 to 80 px": 40, "80 to 160 px": 80, "160 px or more": 160}
CROWDING_BINS = {"alone": 0, "1 neighbour": 1, "2 or 3 neighbours": 2, "4 or more neighbours": 4}
"""Each bin's name and lower end."""

NEIGHBOUR_IOU = 0.05
MOST_CATEGORIES = 100


@dataclass(frozen=True)
class Group:
    name: str
    people: int
    true_positives: int
    false_positives: int | None
    """None where a false alarm belongs to no one group. AP then counts every false alarm."""
    ap: float | None

    @property
    def recall(self) -> float | None:
        return self.true_positives / self.people if self.people else None

    @property
    def precision(self) -> float | None:
        if self.false_positives is None or not self.true_positives + self.false_positives:
            return None
        return self.true_positives / (self.true_positives + self.false_positives)


@dataclass(frozen=True)
class Breakdown:
    by: str
    groups: tuple[Group, ...]
    estimated: int = 0
    """How many people have no labelled visibility, and got an estimate from nearer boxes."""


def by_visibility(matches: Matches, cutoff: float = -np.inf) -> Breakdown:
    """Group the people by visibility, which is estimated where it is not labelled."""
    visibility = labelled_visibility(matches.truth)
    unknown = np.isnan(visibility) & matches.counted
    if unknown.any():
        visibility[unknown] = estimated_visibility(matches.truth)[unknown]
    groups = _binned(matches, VISIBILITY_BINS, visibility, cutoff)
    return Breakdown("visibility", groups, estimated=int(unknown.sum()))


def by_height(matches: Matches, cutoff: float = -np.inf) -> Breakdown:
    """Group the people and the false alarms by box height, in pixels."""
    heights = matches.truth.box[:, 3], matches.detections.box[:, 3]
    return Breakdown("height", _binned(matches, HEIGHT_BINS, heights[0], cutoff, heights[1]))


def by_crowding(matches: Matches, cutoff: float = -np.inf) -> Breakdown:
    """Group the people by the number of other people whose boxes overlap theirs."""
    truth = matches.truth
    pairs = find_overlaps(truth, truth, NEIGHBOUR_IOU)
    is_person = matches.counted | ~truth.ignore
    near = (pairs.iou >= NEIGHBOUR_IOU) & (pairs.first != pairs.second) & is_person[pairs.second]
    neighbours = np.bincount(pairs.first[near], minlength=len(truth))
    return Breakdown("crowding", _binned(matches, CROWDING_BINS, neighbours, cutoff))


def by_category(
    matches: Matches, by: str, categories: ArrayLike, cutoff: float = -np.inf
) -> Breakdown:
    """Group the detections by `categories`: one name each, such as the part type.

    Each group is set against all the people, so the recalls add up to the overall recall.
    """
    names, indices = np.unique(np.asarray(categories, str), return_inverse=True)
    if len(names) > MOST_CATEGORIES:
        raise CrowdviewError(
            f"'{by}' has {len(names):,} different values, and at most {MOST_CATEGORIES} can be "
            "compared. Choose something that sorts the detections into a few kinds."
        )
    people = int(matches.counted.sum())
    groups = [
        _group(matches, str(name), indices == index, people, cutoff)
        for index, name in enumerate(names)
    ]
    return Breakdown(by, tuple(groups))


OF_PEOPLE = {"visibility": by_visibility, "height": by_height, "crowding": by_crowding}


def _binned(
    matches: Matches,
    bins: Mapping[str, float],
    of_truth: Floats | Ints,
    cutoff: float,
    of_detections: Floats | None = None,
) -> tuple[Group, ...]:
    edges = list(bins.values())[1:]
    truth_bin = np.digitize(of_truth, edges)
    hit_bin = np.append(truth_bin, -1)[matches.truth_row]
    groups = []
    for index, name in enumerate(bins):
        false_alarms = matches.outcome == MatchOutcome.FALSE_ALARM
        if of_detections is not None:
            false_alarms &= np.digitize(of_detections, edges) == index
        people = int((matches.counted & (truth_bin == index)).sum())
        group = _group(matches, name, (hit_bin == index) | false_alarms, people, cutoff)
        groups.append(replace(group, false_positives=None) if of_detections is None else group)
    return tuple(groups)


def _group(matches: Matches, name: str, members: Flags, people: int, cutoff: float) -> Group:
    outcome = np.where(members, matches.outcome, MatchOutcome.IGNORED)
    counts = np.bincount(outcome[matches.detections.score >= cutoff], minlength=len(MatchOutcome))
    hits, false_alarms = int(counts[MatchOutcome.HIT]), int(counts[MatchOutcome.FALSE_ALARM])
    return Group(name, people, hits, false_alarms, ap_with_outcomes(matches, outcome, people))
