"""Print each library that users install, at the lowest version that pyproject.toml declares.

torch is left out: its older builds come with gigabytes of CUDA, so only the pinned one is tested.
"""

import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
extras = project["optional-dependencies"]
optional = [library for name in ("excel", "onnx", "stats", "tune") for library in extras[name]]
for library in project["dependencies"] + optional:
    if not library.startswith("torch"):
        print(library.replace(">=", "=="))
