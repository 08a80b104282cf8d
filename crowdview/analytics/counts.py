"""Everything that is counted on one footage."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from crowdview.analytics.crossings import Crossing, crossings
from crowdview.analytics.people import People
from crowdview.analytics.places import Place, of_kind
from crowdview.analytics.visits import Visit, visits
from crowdview.core.arrays import Flags, Ints


@dataclass(frozen=True, eq=False)
class LineCount:
    line: Place
    crossings: list[Crossing]

    @property
    def forward_way(self) -> str:
        """Roughly, on the picture."""
        dx, dy = np.subtract(self.line.points[1], self.line.points[0])
        if abs(dy) >= abs(dx):
            return "to the right" if dy < 0 else "to the left"
        return "down" if dx > 0 else "up"

    @property
    def forward(self) -> int:
        return sum(crossing.forward for crossing in self.crossings)

    @property
    def backward(self) -> int:
        return len(self.crossings) - self.forward


@dataclass(frozen=True, eq=False)
class ZoneCount:
    present: Ints
    """Per frame."""
    visits: list[Visit]

    @property
    def peak(self) -> int:
        return int(self.present.max())

    @property
    def mean_stay(self) -> float:
        return float(np.mean([visit.seconds for visit in self.visits] or [0]))

    @property
    def longest_stay(self) -> float:
        return max((visit.seconds for visit in self.visits), default=0.0)


@dataclass(frozen=True, eq=False)
class Counts:
    people: People
    analysed: Flags
    """Per frame."""
    picture: ZoneCount
    """The whole picture, as a zone."""
    lines: dict[str, LineCount]
    zones: dict[str, ZoneCount]

    @classmethod
    def of(cls, people: People, places: Sequence[Place], analysed: Flags) -> Self:
        def zone_count(zone: Place | None) -> ZoneCount:
            return ZoneCount(people.present(zone), visits(people, zone))

        lines = {p.name: LineCount(p, crossings(people, p)) for p in of_kind(places, "line")}
        zones = {zone.name: zone_count(zone) for zone in of_kind(places, "zone")}
        return cls(people, analysed, zone_count(None), lines, zones)

    def to_json(self) -> dict[str, Any]:
        return {
            "frames": len(self.analysed),
            "frames_analysed": int(self.analysed.sum()),
            "lines": {
                name: {"forward": line.forward, "backward": line.backward}
                for name, line in self.lines.items()
            },
            "zones": {
                name: {
                    "peak": zone.peak,
                    "visits": len(zone.visits),
                    "mean_stay_seconds": round(zone.mean_stay, 2),
                    "longest_stay_seconds": round(zone.longest_stay, 2),
                }
                for name, zone in self.zones.items()
            },
        }
