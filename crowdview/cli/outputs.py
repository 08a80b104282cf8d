"""Writing several files at once."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from crowdview.core.errors import CrowdviewError
from crowdview.core.files import atomic_output


@contextmanager
def atomic_outputs(
    outputs: Sequence[Path | None], inputs: Sequence[Path | None], force: bool
) -> Iterator[list[Path | None]]:
    """A scratch path for each output that is wanted. Not even `force` replaces an input."""
    taken = {path.resolve(): "one of the inputs" for path in inputs if path}
    for path in filter(None, outputs):
        if use := taken.get(path.resolve()):
            raise CrowdviewError(f"{path} is {use}. Choose another name.")
        taken[path.resolve()] = "given for two outputs"
    with ExitStack() as stack:
        yield [path and stack.enter_context(atomic_output(path, replace=force)) for path in outputs]
