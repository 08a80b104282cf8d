"""Where the bundled program starts, as do its worker processes."""

import multiprocessing
import os

from crowdview.cli.app import main

os.environ["NUMBA_CACHE_LOCATOR_CLASSES"] = "kernel_cache.Locator"
multiprocessing.freeze_support()
main()
