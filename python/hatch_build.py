"""Puts Tidemark's jars into the wheel. Without Maven the wheel can still read."""

import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

MODULES = {"runtime": "tidemark-runtime", "runtime-spark3.5": "tidemark-runtime-spark3.5_2.12"}


class JarHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        for jar in self._jars():
            build_data["force_include"][str(jar)] = f"tidemark/jars/{jar.name}"

    def _jars(self) -> list[Path]:
        """TIDEMARK_JARS names jars that are built already. If it is empty, none is wanted."""
        given = os.environ.get("TIDEMARK_JARS")
        if given is not None:
            return [Path(each).resolve(strict=True) for each in given.split(os.pathsep) if each]
        checkout = Path(self.root).parent
        maven = shutil.which("mvn")
        if maven is None or not (checkout / "runtime" / "pom.xml").exists():
            self.app.display_warning(
                "Maven or the Java sources are missing, so this wheel has no jar. "
                "It reads, but tidemark.configure will not work."
            )
            return []
        skips = ["-Dquick", "-Dmaven.test.skip", "-Dassembly.skipAssembly"]
        command = [maven, "-B", "-q", "package", *skips, "-pl", ",".join(MODULES), "-am"]
        if subprocess.run(command, cwd=checkout, check=False).returncode != 0:
            raise RuntimeError(
                "Maven could not build the jar, which takes Java 17. "
                "For a wheel that only reads, set TIDEMARK_JARS to nothing."
            )
        return [
            checkout / module / "target" / f"{artifact}-{self.metadata.version}.jar"
            for module, artifact in MODULES.items()
        ]
