"""The optional packages that neural models need."""

from importlib.util import find_spec

from crowdview.core.errors import CrowdviewError

_PACKAGES = ("torch", "transformers", "huggingface_hub")
HOW_TO_INSTALL = (
    "In crowdview's folder, run: pip install '.[neural]' or, for ./run: "
    "./run uv sync --inexact --extra neural"
)


def require_extra() -> None:
    if not all(map(find_spec, _PACKAGES)):
        raise CrowdviewError(f"The neural method needs the extra 'neural'. {HOW_TO_INSTALL}")
