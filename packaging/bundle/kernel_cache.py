"""Where numba keeps the bundle's compiled kernels.

Left alone, numba names the folder after the path of the source file. In a bundle that path is
relative, so starting from another folder would compile everything again.
"""

import tempfile
from functools import cache

import platformdirs
from numba.core.caching import UserWideCacheLocator


class Locator(UserWideCacheLocator):
    """numba stamps entries with a hash of the executable, so no other build is served them."""

    def __init__(self, function, source):
        super().__init__(function, source)
        self._module = function.__module__
        self._root = platformdirs.user_cache_dir("crowdview")
        try:
            self.ensure_cache_path()
        except OSError:
            self._root = _for_this_run().name

    def get_cache_path(self):
        return f"{self._root}/kernels/{self._module}"


@cache
def _for_this_run():
    return tempfile.TemporaryDirectory(prefix="crowdview-")
