# For PyInstaller. Build with packaging/build-bundle.
import shutil
import sys
from pathlib import Path

from PyInstaller.utils.hooks import copy_metadata

HERE = Path(SPECPATH)
ROOT = HERE.parents[1]
sys.path.insert(0, str(HERE))

from notices import write_notices

EXTRAS = ["dask", "distributed", "torch", "torchvision", "timm", "transformers", "huggingface_hub"]
UNUSED = ["PySide6.QtNetwork", "pyqtgraph.examples", "readline", "setuptools", "tkinter"]
UNUSED += ["numba.np.ufunc.omppool", "numba.np.ufunc.tbbpool"]  # Our kernels are serial.
LEFT_OUT = (
    # Every system has these two, and its graphics driver may need them newer than ours.
    "libgcc_s.so.1",
    "libstdc++.so.6",
    "libmvec.so.1",  # Part of glibc, so it must match the system's.
    "direct_url.json",  # It names the folder of the build.
    ".qm",  # Qt's translations: the window is in English.
)

# By name, since some modules are imported only through strings.
modules = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    for path in ROOT.glob("crowdview/**/*.py")
]
found = Analysis(
    [HERE / "main.py"],
    pathex=[str(ROOT)],
    hiddenimports=["kernel_cache", *modules],
    datas=[
        (ROOT / "models/person.npz", "models"),
        (ROOT / "models/person.onnx", "models"),
        (ROOT / "models/appearance.onnx", "models"),
        (ROOT / "models/published.json", "models"),
        (ROOT / "resources", "resources"),
        *copy_metadata("crowdview"),
        *copy_metadata("onnxruntime"),
    ],
    # Stored results are keyed by a hash of the source, so the source comes too.
    module_collection_mode={"crowdview": "pyz+py"},
    hookspath=[str(HERE / "hooks")],
    excludes=EXTRAS + UNUSED,
)
files = [entry for entry in found.binaries + found.datas if not entry[0].endswith(LEFT_OUT)]
program = EXE(
    PYZ(found.pure),
    found.scripts,
    [("X utf8", None, "OPTION")],
    name="crowdview",
    exclude_binaries=True,
    upx=False,
    hide_console="hide-early" if sys.platform == "win32" else None,
)
COLLECT(program, files, name="crowdview", upx=False)

bundle = Path(DISTPATH, "crowdview")
write_notices([*found.scripts, *found.pure, *files], bundle)
shutil.copy(ROOT / "LICENSE", bundle)
shutil.copy(ROOT / "README.md", bundle)
shutil.copytree(ROOT / "docs", bundle / "docs")
if sys.platform == "linux":
    shutil.copytree(HERE / "linux", bundle / "desktop")
    for script in ("install", "uninstall"):
        shutil.move(bundle / "desktop" / script, bundle)
