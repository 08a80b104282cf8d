"""Training the part network. Call `require_extra` before importing what uses PyTorch."""

from importlib.util import find_spec

from crowdview.core.errors import CrowdviewError


def require_extra() -> None:
    if not all(map(find_spec, ("torch", "timm", "onnx"))):
        raise CrowdviewError(
            "Training a network needs the extra 'train'. In crowdview's folder, run: "
            "pip install '.[train]' or, for ./run: ./run uv sync --inexact --extra train"
        )
