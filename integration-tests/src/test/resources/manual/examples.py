"""Runs pages of the manual as printed: examples.py WHEEL ARCHIVE [KEY=VALUE]... PAGE...

Each `python` block runs in its page's namespace, and each `sh` block in Bash. A block must print
what the `text` block after it shows, or nothing if none follows. A block directly below a comment
that begins with "Not run" is left out.

Every page starts in an empty directory and makes its own Spark session. The pages share one JVM,
which keeps the first page's Spark settings, so that page must need none but Tidemark's.
"""

import contextlib
import difflib
import io
import os
import re
import shutil
import subprocess
import sys
import time
import traceback
import zipfile
from dataclasses import dataclass
from pathlib import Path

from pyspark.sql import SparkSession

BLOCK = re.compile(r"^(<!-- Not run[^\n]*\n)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)

# What the pages show in place of the reader's working directory.
SHOWN_DIRECTORY = "/home/me/demo"

# For the JVMs that live only a second: the command's, and the one that launches Spark.
QUICK_START = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"

# What differs from run to run, and the padding that follows from it.
VARYING = {
    r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}": "<uuid>",
    r"\d{12,19}": "<id>",
    r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d[.\d]*Z?": "<time>",
    r"\b\d+ s\b": "<age>",
    r"\b(?!0 B)[\d.]+ (Ki)?B\b": "<size>",
    r"-{2,}": "--",
    r" +": " ",
    r"(?m) (?=\||$)|(?<=\|) |^ ": "",
}


@dataclass
class Example:
    line: int
    language: str
    code: str
    shown: str = ""


def examples_of(page: Path) -> list[Example]:
    text = page.read_text(encoding="utf-8")
    examples: list[Example] = []
    for block in BLOCK.finditer(text):
        is_left_out, language, body = block.groups()
        line = text.count("\n", 0, block.start(3))
        if is_left_out:
            continue
        if language in ("python", "sh"):
            examples.append(Example(line, language, body))
        elif language == "text" and examples and not examples[-1].shown:
            examples[-1].shown = body
        else:
            raise ValueError(f"{page}:{line}: nothing would check this block")
    if not any(example.shown for example in examples):
        raise ValueError(f"{page} shows no result")
    return examples


def output_of(example: Example, page: Path, namespace: dict[str, object]) -> str:
    if example.language == "sh":
        command = ["bash", "-e", "-o", "pipefail", "-c", example.code]
        done = subprocess.run(command, text=True, stdout=subprocess.PIPE, check=False)
        return done.stdout + (f"(exit code {done.returncode})" if done.returncode else "")
    with contextlib.redirect_stdout(io.StringIO()) as output:
        exec(compile("\n" * example.line + example.code, page, "exec"), namespace)  # noqa: S102
    return output.getvalue()


def comparable(text: str) -> list[str]:
    for pattern, replacement in VARYING.items():
        text = re.sub(pattern, replacement, text)
    return [line for line in text.splitlines() if line]


def faults_of(page: Path) -> list[str]:
    faults = []
    namespace: dict[str, object] = {"__name__": "__main__"}
    for example in examples_of(page):
        try:
            output = output_of(example, page, namespace).replace(os.getcwd(), SHOWN_DIRECTORY)
        except Exception:  # noqa: BLE001 (any failure goes into the report)
            return [*faults, f"{page}:{example.line} failed:\n{traceback.format_exc()[:3000]}"]
        if comparable(output) != comparable(example.shown):
            lines = difflib.ndiff(example.shown.splitlines(), output.splitlines())
            faults.append(f"{page}:{example.line} shows (-), but printed (+):\n" + "\n".join(lines))
    return faults


def install(wheel: str, archive: str, settings: list[str]) -> None:
    """Unpacks both packages in the working directory, and gives every Spark these settings."""
    site, conf = Path("site").resolve(), Path("conf").resolve()
    zipfile.ZipFile(wheel).extractall(site)
    sys.path.insert(0, str(site))
    subprocess.run(["tar", "-xzf", archive], check=True)
    [command] = Path.cwd().glob("tidemark-*/bin")
    conf.mkdir()
    (conf / "spark-defaults.conf").write_text("\n".join(settings), encoding="utf-8")
    programs = [command, Path(sys.executable).parent, Path(os.environ["SPARK_HOME"], "bin")]
    os.environ["PATH"] = os.pathsep.join([*map(str, programs), os.environ["PATH"]])
    os.environ.update(PYTHONPATH=str(site), SPARK_CONF_DIR=str(conf))
    os.environ.update(TIDEMARK_OPTS=QUICK_START, SPARK_LAUNCHER_OPTS=QUICK_START)


def start_afresh() -> None:
    """A JVM cannot change its working directory, so every page gets the same one, emptied."""
    session = SparkSession.getActiveSession()
    if session is not None:
        session.stop()
    for entry in Path.cwd().iterdir():
        if entry.is_dir():
            shutil.rmtree(entry)
        else:
            entry.unlink()


def main(wheel: str, archive: str, *arguments: str) -> None:
    install(wheel, archive, [each for each in arguments if not each.endswith(".md")])
    os.mkdir("demo")
    os.chdir("demo")
    report = []
    is_right = True
    for page in (Path(each) for each in arguments if each.endswith(".md")):
        start = time.monotonic()
        faults = faults_of(page)
        start_afresh()
        report += faults or [f"As printed: {page} ({time.monotonic() - start:.0f} s)"]
        is_right &= not faults
    print("Report:", *report, sep="\n", flush=True)  # At once, so no log line comes between.
    sys.exit(0 if is_right else 1)


if __name__ == "__main__":
    main(*sys.argv[1:])
