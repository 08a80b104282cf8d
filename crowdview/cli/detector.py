"""The detector options, which every command that detects shares."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from crowdview.jobs.settings import Settings


def _option(name: str, metavar: str, help: str) -> Any:
    return typer.Option(name, metavar=metavar, help=help)


Method = Annotated[
    str | None, _option("--method", "NAME", "crowd (default), paper, full-body or mixture.")
]
Model = Annotated[
    Path | None, _option("--model", "FILE", "A trained model, or a published .mat file.")
]
MinHeight = Annotated[
    float | None, _option("--min-height", "PIXELS", "The smallest person to search for.")
]
MaxHeight = Annotated[
    float | None, _option("--max-height", "PIXELS", "The largest person to search for.")
]
Threshold = Annotated[
    float | None, _option("--threshold", "SCORE", "The score that a response needs.")
]
Exact = Annotated[
    bool, typer.Option("--exact", help="Scan every position at five scales per octave.")
]
SettingsFile = Annotated[
    Path | None,
    _option("--settings", "FILE", "Settings saved by the window. Other options override them."),
]


def chosen_settings(
    method: str | None,
    model: Path | None,
    min_height: float | None,
    max_height: float | None,
    threshold: float | None,
    exact: bool,
    settings_file: Path | None,
) -> "Settings":
    from crowdview.jobs.settings import Settings, load_settings
    from crowdview.scan.heights import Heights

    settings = load_settings(settings_file) if settings_file else Settings()
    settings = settings.with_method(method or settings.method_name)
    if threshold is not None:
        settings = settings.with_constants(threshold=threshold)
    heights = Heights(
        settings.heights.smallest if min_height is None else min_height,
        settings.heights.largest if max_height is None else max_height,
    )
    return replace(
        settings, model=model or settings.model, heights=heights, exact=exact or settings.exact
    )
