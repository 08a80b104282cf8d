"""Finding a model on this computer, and fetching one. Only `download` uses the network."""

from contextlib import suppress
from pathlib import Path

from crowdview.core.errors import CrowdviewError
from crowdview.neural import folder
from crowdview.neural.extra import require_extra
from crowdview.neural.folder import MissingFile, ModelFolder

_NOT_THERE = (401, 403, 404)
"""The hub answers alike for what does not exist and for what is private."""


class NotDownloaded(CrowdviewError):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.name = name

    def __str__(self) -> str:
        return (
            f"The model {self.name} is not on this computer. To download it from Hugging Face, "
            f"run with --method neural --model {self.name}."
        )


def locate(model: str | Path) -> ModelFolder:
    """From a folder, or from a name that is in Hugging Face's cache."""
    require_extra()
    if isinstance(model, Path):
        return ModelFolder.read(model, str(model))
    from huggingface_hub import try_to_load_from_cache

    with suppress(MissingFile, ValueError):
        if isinstance(config := try_to_load_from_cache(model, folder.CONFIG), str):
            return ModelFolder.read(Path(config).parent, model)
    raise NotDownloaded(model)


def download(name: str) -> None:
    """Into Hugging Face's cache: the weights last, and only for a model that knows people."""
    require_extra()
    if not (config := _fetch(name, folder.CONFIG)):
        raise CrowdviewError(
            f"There is no folder {name}, and Hugging Face offers no transformers model of that "
            "name. Check the spelling or, for a private model, sign in with 'hf auth login'."
        )
    folder.person_classes(config, name)
    if not any(_fetch(name, file) for file in folder.PROCESSORS):
        raise CrowdviewError(f"The model {name} does not take pictures. Choose an object detector.")
    if not _fetch(name, folder.WEIGHTS):
        index = _fetch(name, folder.WEIGHTS_INDEX)
        if not (index and all(_fetch(name, shard) for shard in folder.shard_names(index, name))):
            raise CrowdviewError(f"The model {name} {folder.NO_SAFETENSORS}")


def _fetch(name: str, file: str) -> Path | None:
    """None if the hub has no such file."""
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(name, file))
    except Exception as error:  # The HTTP library's own errors pass through the client.
        cause = error.__cause__ or error
        answers = (getattr(each, "response", None) for each in (error, cause))
        if any(getattr(answer, "status_code", None) in _NOT_THERE for answer in answers):
            return None
        reason = str(cause).strip().partition("\n")[0].rstrip(".") or type(cause).__name__
        raise CrowdviewError(
            f"Cannot download {name} from Hugging Face: {reason}. "
            "Check the network and the free disk space, or give a folder that holds the model."
        ) from error
