"""The wheel and a checkout, installed as a user would."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGE = Path(__file__).resolve().parents[1]


def run(*command, **options):
    done = subprocess.run(command, text=True, capture_output=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(what, target, env):
    pip = [sys.executable, "-m", "pip", "install", "--no-index", "--no-deps"]
    run(*pip, "--no-build-isolation", "--target", target, what, env=env)


def python(script, site):
    return run(sys.executable, "-c", script, env={"PYTHONPATH": str(site)})


def test_the_wheel_carries_the_jar(built, tmp_path):
    [jar] = built("runtime/target/tidemark-runtime-[0-9]*[0-9].jar")
    [older] = built("runtime-spark3.5/target/tidemark-runtime-*[0-9].jar")
    env = os.environ | {"TIDEMARK_JARS": f"{jar}{os.pathsep}{older}"}
    run(sys.executable, "-m", "hatchling", "build", "-twheel", "-d", tmp_path, cwd=PACKAGE, env=env)
    [wheel] = tmp_path.glob("*.whl")
    install(wheel, tmp_path / "site", os.environ)

    for spark, wanted in (("4.1.2", jar), ("3.5.5", older)):
        found = python(f"import tidemark; print(tidemark.jar({spark!r}))", tmp_path / "site")
        assert Path(found.strip()).read_bytes() == wanted.read_bytes()
    assert jar.name == f"tidemark-runtime-{wheel.name.split('-')[1]}.jar", "the versions agree"


def test_it_installs_from_git_and_reads_without_maven(tmp_path, put):
    repository = tmp_path / "repository"
    shutil.copytree(PACKAGE, repository / "python", ignore=shutil.ignore_patterns(".*", "__pyc*"))
    put({"repository/runtime/pom.xml": "", "t/a.parquet": "data"})
    git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for command in (["init"], ["add", "."], ["commit", "-m", "All"]):
        run(*git, *command)
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "git").symlink_to(shutil.which("git"))

    url = f"git+file://{repository}#subdirectory=python"
    install(url, tmp_path / "site", {"PATH": str(tmp_path / "bin")})

    script = f"import tidemark; print(*tidemark.files({str(tmp_path / 't')!r}))"
    assert python(script, tmp_path / "site").strip() == f"{tmp_path}/t/a.parquet"
    with pytest.raises(AssertionError, match="built without its jar"):
        python("import tidemark; tidemark.jar('4.1.2')", tmp_path / "site")
