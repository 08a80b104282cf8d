"""Running a model through transformers. Importing this loads PyTorch, which takes seconds."""

import inspect
import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import numpy as np
import torch
import transformers
from huggingface_hub import constants as hub
from safetensors.torch import load_file

from crowdview.core.arrays import Floats, Image
from crowdview.core.errors import CrowdviewError
from crowdview.neural.hub import CONFIG, ModelFolder


class TransformersModel:
    """An object detection model of the transformers library. Threads may share it."""

    def __init__(self, folder: ModelFolder) -> None:
        self._folder = folder
        self._device = torch.accelerator.current_accelerator(check_available=True)
        # Frames go in parallel on a processor, so that --workers counts, and in turn on a GPU.
        self._turn = threading.Lock() if self._device else nullcontext()
        torch.set_num_threads(1)
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        with self._failing_plainly("loaded"), _offline():
            self._model = _load(folder).to(self._device or "cpu")
            self._processor = transformers.AutoImageProcessor.from_pretrained(
                folder.path, local_files_only=True, trust_remote_code=False
            )

    def people(self, image: Image, floor: float) -> Floats:
        """Detect the people who score above `floor` in a BGR image.

        Returns shape (n, 5): left, top, right and bottom in pixels, and the score.
        """
        rgb = np.ascontiguousarray(image[..., ::-1])
        with self._turn, self._failing_plainly("run"), torch.inference_mode():
            inputs = self._processor(rgb, return_tensors="pt", input_data_format="channels_last")
            # The processor scales training boxes to the padded canvas, so the model's are too.
            canvas = np.array(image.shape[:2]) / _unpadded_share(inputs.get("pixel_mask"))
            outputs = self._model(**inputs.to(self._model.device))
            to_boxes = self._processor.post_process_object_detection
            has_limit = "top_k" in inspect.signature(to_boxes).parameters
            every_box = {"top_k": outputs.logits.numel()} if has_limit else {}
            (found,) = to_boxes(outputs, floor, [tuple(canvas.tolist())], **every_box)
            boxes, scores, classes = (found[k].cpu().numpy() for k in ("boxes", "scores", "labels"))
        is_person = np.isin(classes, self._folder.person_classes)
        in_picture = (boxes[:, :2] < image.shape[1::-1]).all(axis=1)
        return np.column_stack([boxes, scores])[is_person & in_picture]

    @contextmanager
    def _failing_plainly(self, doing: str) -> Iterator[None]:
        try:
            yield
        except CrowdviewError:
            raise
        except Exception as error:  # Each architecture raises its own sorts.
            reason = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
            raise CrowdviewError(
                f"The model {self._folder.name} cannot be {doing}: {reason}."
            ) from error


def _unpadded_share(mask: Any) -> Floats:
    """The share of the canvas's rows and columns that the picture fills, from the top left."""
    if mask is None:
        return np.ones(2)
    filled = mask[0].numpy()
    return np.array([filled[:, 0].mean(), filled[0].mean()])


@contextmanager
def _offline() -> Iterator[None]:
    """A configuration can name a backbone or a kernel, which transformers would fetch unasked."""
    before, hub.HF_HUB_OFFLINE = hub.HF_HUB_OFFLINE, True
    try:
        yield
    finally:
        hub.HF_HUB_OFFLINE = before


def _load(folder: ModelFolder) -> Any:
    """transformers is handed the tensors, so that no file can send it to pickled weights."""
    config = _config(folder)
    tensors = {name: t for file in folder.weights for name, t in load_file(file).items()}
    model, report = transformers.MODEL_FOR_OBJECT_DETECTION_MAPPING[type(config)].from_pretrained(
        None, config=config, state_dict=tensors, dtype=torch.float32, output_loading_info=True
    )
    if missing := sorted(report["missing_keys"]):
        raise CrowdviewError(
            f"The weights of {folder.name} do not fit its configuration: {len(missing)} are "
            f"missing, such as {missing[0]}. Choose a model that was trained to detect objects."
        )
    return model


def _config(folder: ModelFolder) -> Any:
    stored = json.loads((folder.path / CONFIG).read_bytes(), object_hook=_without_kernels)
    kind, known = stored.get("model_type"), transformers.CONFIG_MAPPING
    if kind not in known or known[kind] not in transformers.MODEL_FOR_OBJECT_DETECTION_MAPPING:
        raise CrowdviewError(
            f"The model {folder.name} is of the type '{kind}', which is not among the object "
            "detectors of transformers, and crowdview runs no code that comes with a model. "
            "Choose another, or upgrade transformers."
        )
    options = stored.get("backbone_kwargs")
    if options and stored.get("use_timm_backbone") and not stored.get("backbone_config"):
        # Left as transformers 4 saved it, version 5 would ask the hub about the backbone.
        backbone = {"model_type": "timm_backbone", "backbone": stored["backbone"], **options}
        stored |= {"backbone_config": backbone, "backbone": None, "backbone_kwargs": None}
    return known[kind].from_dict(stored)


def _without_kernels(entries: dict[str, Any]) -> dict[str, Any]:
    """These entries can name code on the hub."""
    return {
        key: value
        for key, value in entries.items()
        if "_implementation" not in key and key != "quantization_config"
    }
