"""The detector options, which every command that detects shares."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import wraps
from inspect import signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from crowdview.cli.console import say
from crowdview.core.errors import CrowdviewError

if TYPE_CHECKING:
    from crowdview.pipeline.settings import Settings

_METHODS = (
    "crowd (default), paper, nms, soft-nms, full-body, mixture or neural; "
    "or a plug-in's .py file or name."
)
_MODELS = (
    "network or dpm, which are bundled; a trained .onnx or .npz file; a YOLO or DETR .onnx file; "
    "a published .mat file; or a Hugging Face name or folder."
)


@dataclass(frozen=True)
class DetectorOptions:
    method: Annotated[str | None, Option(metavar="NAME", help=_METHODS)] = None
    model: Annotated[str | None, Option("--model", metavar="MODEL", help=_MODELS)] = None
    candidates: Annotated[
        Path | None,
        Option(metavar="FILE", help="Another detector's raw boxes, in place of a model."),
    ] = None
    final: Annotated[
        Path | None,
        Option(metavar="FILE", help="The candidates that their detector kept, to explain those."),
    ] = None
    min_height: Annotated[
        float | None, Option(metavar="PIXELS", help="The smallest person to search for.")
    ] = None
    max_height: Annotated[
        float | None, Option(metavar="PIXELS", help="The largest person to search for.")
    ] = None
    threshold: Annotated[
        float | None, Option(metavar="SCORE", help="The score that a hypothesis needs.")
    ] = None
    exact: Annotated[bool, Option("--exact", help="Scan all of every frame, at every size.")] = (
        False
    )
    settings: Annotated[
        Path | None,
        Option(metavar="FILE", help="Settings saved by the window. Other options override them."),
    ] = None

    @property
    def any_given(self) -> bool:
        return self != DetectorOptions()

    def files(self) -> list[Path | None]:
        """The files that detection reads, for the check of outputs."""
        from crowdview.core.files import bundled

        return [self.settings, bundled("models"), *(self.read().files if self.any_given else ())]

    def read(self) -> "Settings":
        from crowdview.detectors.heights import Heights
        from crowdview.pipeline.settings import Settings, load_settings

        if self.final and self.method not in (None, "final"):
            raise CrowdviewError("--final takes the place of --method. Give one or the other.")
        method = "final" if self.final else self.method
        base = load_settings(self.settings, method) if self.settings else Settings()
        base = base.with_method(method or base.method_name)
        if self.model and self.candidates:
            raise CrowdviewError("--candidates takes the place of --model. Give one or the other.")
        if self.model:
            base = base.with_model(self.model)
        if self.candidates:
            base = base.with_candidates(self.candidates)
        if self.final:
            if not base.candidates:
                raise CrowdviewError("--final needs --candidates, the same detector's raw boxes.")
            base = replace(base, final=self.final)
        if self.threshold is not None:
            base = base.with_constants(threshold=self.threshold)
        heights = Heights(
            base.heights.smallest if self.min_height is None else self.min_height,
            base.heights.largest if self.max_height is None else self.max_height,
        )
        return replace(base, heights=heights, exact=self.exact or base.exact)

    def ready(self) -> "Settings":
        """As `read`, and it downloads a model if the options, and not a file, asked for it."""
        from crowdview.neural import hub
        from crowdview.neural.hub import is_hub_name

        settings = self.read()
        name, is_asked_for = settings.source, self.model or (self.method and not settings.model)
        if isinstance(name, str) and is_hub_name(name) and is_asked_for:
            try:
                hub.locate(name)
            except hub.NotDownloaded:
                say(f"Downloading {name} from Hugging Face, once. No footage is sent.")
                hub.download(name)
        return settings


def refuse_detector_options(detector: DetectorOptions, source: Path, tracks: Path | None) -> None:
    """Refuse options that would have no effect, as the people come from labels or a project."""
    from crowdview.project.exchange import means_project

    if tracks and means_project(source):
        raise CrowdviewError(f"{source} has its own tracks. With --tracks, give the footage.")
    if detector.any_given and (tracks or means_project(source)):
        given = "--tracks" if tracks else "a project"
        raise CrowdviewError(f"With {given} nothing is detected. Leave out the detector options.")


def with_detector_options(command: Callable[..., None]) -> Callable[..., None]:
    """Typer has no groups of options, so it is shown the fields of the parameter `detector`."""
    own, shared = signature(command), signature(DetectorOptions).parameters
    parameters = [
        parameter.replace(kind=parameter.KEYWORD_ONLY)
        for name, written in own.parameters.items()
        for parameter in (shared.values() if name == "detector" else [written])
    ]

    @wraps(command)
    def run(**values: Any) -> None:
        command(detector=DetectorOptions(**{name: values.pop(name) for name in shared}), **values)

    run.__signature__ = own.replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
