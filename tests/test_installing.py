"""The package as a user gets it: built apart from this checkout, and run outside it."""

import json
import os
import shutil
import site
import subprocess
import sys
from pathlib import Path

import pytest

from taleloom.backends.native import abi

ROOT = Path(__file__).parents[1]


@pytest.fixture
def source(tmp_path):
    """A repository of the working tree's files."""
    listed = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in filter(None, subprocess.check_output(listed, cwd=ROOT, text=True).split("\0")):
        if os.path.lexists(ROOT / name):
            (tmp_path / "source" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, tmp_path / "source" / name, follow_symlinks=False)
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for command in [["init", "-q"], ["add", "."], ["commit", "-qm", "Test"]]:
        subprocess.run([*git, *command], cwd=tmp_path / "source", check=True)
    return tmp_path / "source"


@pytest.mark.parametrize("way", ["wheel", pytest.param("git", marks=pytest.mark.full)])
def test_it_installs_and_writes(source, tmp_path, llama, way):
    requirement = f"git+{source.as_uri()}"
    if way == "wheel":  # built from the source package, which checks that too
        subprocess.run([sys.executable, "-m", "build", source], check=True, capture_output=True)
        (requirement,) = source.glob("dist/*-py3-none-*.whl")
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "env"], check=True)
    programs = tmp_path / "env/bin"
    subprocess.run([programs / "pip", "install", "-q", "--no-deps", requirement], check=True)
    shutil.rmtree(source)
    # Dependencies are borrowed. A folder on this path has no .pth files run, so not this checkout.
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(site.getsitepackages()[0])
    command = [programs / "taleloom", "bench", "--model", llama, "--context", "9", "--json"]
    assert (
        json.loads(subprocess.check_output(command, cwd=tmp_path))["kernels"]
        == abi.usable_kernels()[0]
    )
    code = "from taleloom.ui.desktop import launch, window; print(launch.__file__)"
    assert str(packages) in subprocess.check_output(
        [programs / "python", "-c", code], cwd=tmp_path, text=True
    )


def test_a_missing_compiler_gets_the_command_that_mends_it(source):
    own = {"CXX": "no-such-compiler", "PYTHON": sys.executable}
    result = subprocess.run(
        [source / "scripts/run"], env=os.environ | own, capture_output=True, text=True
    )
    assert result.returncode == 2
    assert "sudo apt-get install g++" in result.stderr
