"""Make a `Method` of a plain function from hypotheses to decisions, as a plug-in has."""

import inspect
import math
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, make_dataclass
from numbers import Integral, Real
from typing import Annotated, Any, get_args, get_origin

from crowdview.core.detections import Detections
from crowdview.core.errors import CrowdviewError
from crowdview.methods.base import Method, for_any_detector
from crowdview.methods.constants import Constant, Constants, ProbabilityConstants
from crowdview.methods.decisions import Decisions, decide_with, infer_suppression
from crowdview.methods.inputs import FrameInput
from crowdview.methods.trace import Trace

_WIDEST = 1e6


@dataclass(frozen=True)
class Range:
    """The values that a constant may take, and its tooltip: `Annotated[float, Range(0, 1)]`."""

    lowest: float
    highest: float
    help: str = ""


def method_of(
    name: str,
    function: Callable[..., Any],
    guard: Callable[[], AbstractContextManager[object]] = nullcontext,
) -> Method:
    """The function's parameters after the first are its constants. It is called inside `guard`."""
    parameters = list(inspect.signature(function).parameters.values())
    if not parameters:
        raise CrowdviewError(f"{name}: decide must take the hypotheses as its first argument.")
    own = [
        each for each in parameters[1:] if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)
    ]
    with guard():
        fields = [_field(name, each, getattr(function, "__globals__", {})) for each in own]
    kind = make_dataclass("PluginConstants", fields, bases=(ProbabilityConstants,), frozen=True)
    try:
        defaults = kind()
    except CrowdviewError as error:
        raise CrowdviewError(f"{name}: {error}") from error

    def decide(inputs: FrameInput, limits: Constants) -> Trace:
        values = {each.name: _like(each.default, getattr(limits, each.name)) for each in own}

        def ask(hypotheses: Detections) -> Decisions:
            unchanged = hypotheses.take(hypotheses.id > 0)
            with guard():
                answer = function(hypotheses, **values)
            return _as_decisions(name, unchanged, answer)

        return decide_with(ask, inputs, limits)

    return for_any_detector(name, decide, defaults)


def _as_decisions(name: str, hypotheses: Detections, answer: Any) -> Decisions:
    if isinstance(answer, Decisions):
        if len(answer) != len(hypotheses):
            raise CrowdviewError(f"{name}: Decisions must be made from the hypotheses as given.")
        return answer
    try:
        return infer_suppression(hypotheses, answer)
    except (TypeError, IndexError, ValueError) as error:
        reason = "It returned None." if answer is None else f"{str(error).rstrip('.')}."
        raise CrowdviewError(
            f"{name}: decide must return Decisions, or the rows to keep. {reason}"
        ) from error


def _field(
    method: str, parameter: inspect.Parameter, names: dict[str, Any]
) -> tuple[str, type, Any]:
    name, default = parameter.name, parameter.default
    common = ProbabilityConstants.described()
    if not isinstance(default, Real) or not math.isfinite(default):
        raise CrowdviewError(f"{method}: the constant '{name}' needs a number as its default.")
    if name not in common and hasattr(ProbabilityConstants, name):
        raise CrowdviewError(f"{method}: crowdview uses the name '{name}'. Rename the constant.")
    about = common.get(name) or _described(name, default, _range(parameter.annotation, names))
    value = int(default) if isinstance(default, Integral) else float(default)
    return name, float, field(default=value, metadata={"constant": about})


def _range(annotation: object, names: dict[str, Any]) -> Range | None:
    if isinstance(annotation, str):  # As with `from __future__ import annotations`.
        annotation = eval(annotation, names)
    extras = get_args(annotation) if get_origin(annotation) is Annotated else ()
    return next((each for each in extras if isinstance(each, Range)), None)


def _described(name: str, default: Real, given: Range | None) -> Constant:
    limits = given or (Range(0, 1) if isinstance(default, bool) else Range(-_WIDEST, _WIDEST))
    size = abs(float(default)) or 0.5
    step = 1 if isinstance(default, Integral) else 10 ** math.floor(math.log10(size)) / 2
    label = name.replace("_", " ")
    return Constant(label[0].upper() + label[1:], limits.lowest, limits.highest, step, limits.help)


def _like(default: object, value: float) -> float:
    """A count stays whole, and a switch stays a truth value, though settings hold any number."""
    if isinstance(default, bool):
        return bool(value)
    return round(value) if isinstance(default, Integral) and value == round(value) else value
