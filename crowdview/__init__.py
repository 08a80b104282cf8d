"""Find and check people in crowded surveillance footage.

The names below are for scripts. Each is imported on first use, to keep the program's start quick.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "CrowdviewError": "core.errors",
    "Decisions": "methods.decisions",
    "Heights": "detectors.heights",
    "Hypotheses": "methods.decisions",
    "Range": "methods.functions",
    "Settings": "pipeline.settings",
    "detect": "diagnose.scripting",
    "evaluate_run": "diagnose.scripting",
    "evaluation_report": "diagnose.scripting",
    "explain": "diagnose.scripting",
    "iou": "core.boxes",
    "load_settings": "pipeline.settings",
    "open_footage": "footage",
    "read_labels": "formats",
    "run_table": "diagnose.run_table",
    "write_run_table": "diagnose.run_table",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'crowdview' has no attribute '{name}'")
    return getattr(import_module(f"crowdview.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
