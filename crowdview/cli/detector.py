"""The detector options, which every command that detects shares."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from crowdview.cli.console import say
from crowdview.core.errors import CrowdviewError

if TYPE_CHECKING:
    from crowdview.jobs.settings import Settings


def _option(name: str, metavar: str, help: str) -> Any:
    return typer.Option(name, metavar=metavar, help=help)


Method = Annotated[
    str | None, _option("--method", "NAME", "crowd (default), paper, full-body, mixture or neural.")
]
Model = Annotated[
    str | None,
    _option(
        "--model",
        "MODEL",
        "A trained model or a published .mat file. For neural: a Hugging Face name, or a folder.",
    ),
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
    model: str | None,
    min_height: float | None,
    max_height: float | None,
    threshold: float | None,
    exact: bool,
    settings_file: Path | None,
) -> "Settings":
    """Ready to use. A model is downloaded only if the options, and not a file, asked for it."""
    from crowdview.neural import hub
    from crowdview.neural.names import USUAL_MODEL

    settings = read_options(method, model, min_height, max_height, threshold, exact, settings_file)
    is_asked_for = model or (method and settings.model == USUAL_MODEL)
    if isinstance(settings.model, str) and is_asked_for:
        try:
            hub.locate(settings.model)
        except hub.NotDownloaded:
            say(f"Downloading {settings.model} from Hugging Face, once. No footage is sent.")
            hub.download(settings.model)
    return settings


def read_options(
    method: str | None,
    model: str | None,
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
    if model and settings.method.uses_parts:
        _refuse_neural(model)
    if threshold is not None:
        settings = settings.with_constants(threshold=threshold)
    heights = Heights(
        settings.heights.smallest if min_height is None else min_height,
        settings.heights.largest if max_height is None else max_height,
    )
    return replace(
        settings, model=model or settings.model, heights=heights, exact=exact or settings.exact
    )


def _refuse_neural(model: str) -> None:
    from crowdview.neural.names import name_or_folder

    is_name = isinstance(name_or_folder(model), str) and not model.endswith((".npz", ".mat"))
    if is_name or Path(model).is_dir():
        raise CrowdviewError(f"{model} is no model file. For a neural model, add --method neural.")
