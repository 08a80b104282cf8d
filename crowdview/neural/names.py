"""The names of models on Hugging Face."""

import re

USUAL_MODEL = "facebook/detr-resnet-50"
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


def is_hub_name(text: str) -> bool:
    return bool(_HUB_NAME.fullmatch(text))
