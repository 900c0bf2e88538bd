"""Compiles the kernels while the package is built, so that its first run does not wait."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Precompile(BuildHookInterface):
    def dependencies(self) -> list[str]:
        """As the package asks for them, since machine code serves only the version of Numba that made it."""
        return [each for each in self.metadata.core.dependencies if each.startswith(("numba", "platformdirs"))]

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # An editable install finds the files in the user's cache. A wheel may be built where there is none.
        editable = version == "editable"
        scratch = {} if editable else {"NUMBA_CACHE_DIR": str(Path(self.root, "build"))}
        command = [sys.executable, "-X", "utf8", "-m", "graphtree.kernels.precompile"]
        # If this fails, the first run compiles instead.
        done = subprocess.run(
            command, cwd=self.root, env=os.environ | scratch, stdout=subprocess.PIPE, encoding="utf-8"
        )
        for file in [] if editable else map(Path, done.stdout.splitlines()):
            build_data["force_include"][str(file)] = f"graphtree/kernels/machine_code/{file.parent.name}/{file.name}"
            build_data.update(pure_python=False, infer_tag=True)  # The wheel is for this Python and platform.
