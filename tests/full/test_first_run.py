"""A writer's first run: with no compiler, with no Python, and on Windows as far as Wine goes."""

import json
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from bench.toolchains import build_with_zig
from bench.workshop import CACHE, ROOT, environment, once
from taleloom.backends.kernels import abi
from taleloom.backends.kernels.build import ZIG_PACKAGE
from tests.support import llama_cpp
from tests.support.display import assert_it_writes, display
from tests.ui.http.conftest import INK

pytestmark = pytest.mark.full
GREEDY = ["The capital of France is", "--raw", "--temperature", "0", "--tokens", "3", "--json"]
HANDS_OVER = """import shutil, sys
print("x86_64-windows-gnu") if "-o" not in sys.argv else shutil.copy({engine!r}, sys.argv[-1])"""
DESKTOP = ["libfontconfig1", "fonts-dejavu-core", "libegl1", "libgl1"]  # any desktop has these


def output(*command, **options):
    """Wine's Python cannot start with a file as a stream."""
    done = subprocess.run(command, input="", capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def assert_scripts_run(program, folder, **options):
    (script := folder / "ink.lua").write_text(INK)
    written = json.loads(output(*program, "write", "a", "--script", script, "--json", **options))
    assert written["passages"][0]["text"] == "ink"


def assert_paris(printed):
    written = json.loads(printed)
    assert (written["backend"], written["passages"][0]["text"][:6]) == ("native", " Paris")


def test_with_no_compiler_and_no_torch(source, tmp_path, home, smol, record_property):
    (programs := tmp_path / "bin").mkdir()
    for name in ["bash", "dirname", "uname"]:
        (programs / name).symlink_to(shutil.which(name))
    (programs / "python3").symlink_to(Path(sys.executable).resolve())
    own = os.environ | {"PATH": str(programs), "XDG_CACHE_HOME": str(tmp_path / "cache")}
    run, model = source / "scripts/run", ["--model", llama_cpp.smol_gguf(smol)]
    assert_paris(output(run, "write", *GREEDY, *model, env=own))
    measured = json.loads(output(run, "bench", *model, "--context", "9", "--json", env=own))
    assert measured["kernels"] == abi.usable_kernels()[0] != "plain"
    assert_paris(output(run, "write", *GREEDY, "--model", smol, env=own))
    size = int(output("du", "-s", "--block-size=1", source / ".venv").split()[0])
    record_property("MB", size // 10**6)
    assert size < 750 * 10**6
    assert not [*source.glob(".venv/lib/*/site-packages/torch"), *home.glob("packages/*")]

    asked = ["--model", smol, "--backend", "transformers"]
    assert "a download of about 250 MB" in output(run, "inspect", *asked, env=own)
    for said in ["fetched once: about 250 MB", None]:
        done = subprocess.run(
            [run, "write", *GREEDY, *asked], env=own, capture_output=True, text=True
        )
        assert json.loads(done.stdout)["passages"][0]["text"].startswith(" Paris")
        assert said in done.stderr if said else "fetched" not in done.stderr
    assert [*home.glob("packages/*/torch-*+cpu.dist-info")]


def test_the_app_on_a_system_with_no_python(source, tmp_path, home, smol):
    if os.geteuid() or not (shutil.which("debootstrap") and shutil.which("bwrap")):
        pytest.skip("needs debootstrap and bubblewrap, as root")
    bootstrap = ["debootstrap", "--variant=minbase", f"--include={','.join(DESKTOP)}", "bookworm"]
    system = once(CACHE / "debian", lambda folder: output(*bootstrap, folder))
    assert not [*system.glob("usr/**/python3*")]
    shutil.unpack_archive(output(sys.executable, source / "scripts/build_app.py").strip(), home)
    model = shutil.copy(llama_cpp.smol_gguf(smol), home)
    inside = ["bwrap", "--ro-bind", system, "/", "--proc", "/proc", "--dev", "/dev"]
    inside += ["--tmpfs", "/tmp", "--bind", home, home, "--setenv", "XDG_DATA_HOME", home / "data"]
    app = [*inside, home / "Taleloom/taleloom"]
    assert_paris(output(*app, "write", *GREEDY, "--model", model))
    assert_scripts_run(app, folder=home)
    with display() as screen:
        assert_it_writes(app, screen, story := home / "stories/Untitled.tale")
    assert output(*app, "export", story, "--format", "pdf", "--output", home / "a.pdf", "--json")
    entry = (home / "data/applications/taleloom.desktop").read_text()
    assert f'Exec="{home}/Taleloom/taleloom" %f' in entry


def windows(path):
    return f"Z:{path}".replace("/", "\\")


def what_wine_lacks(folder, python_folder):
    """Qt 6.10 and later also need the system's ICU."""
    zig = [environment("zig", ZIG_PACKAGE), "-m", "ziglang", "cc", "-target", "x86_64-windows-gnu"]
    for name in ["bcryptprimitives.dll", "Windows.UI.ViewManagement.dll"]:
        output(*zig, "-shared", Path(__file__).with_name("wine_gaps.c"), "-o", python_folder / name)
    (folder / "constraints.txt").write_text("PySide6-Essentials<6.9")
    return {
        "WINEDLLOVERRIDES": "winedbg.exe=d;ucrtbase=n,b",
        "PIP_CONSTRAINT": windows(folder / "constraints.txt"),
    }


@pytest.mark.skipif(platform.machine() != "x86_64" or not shutil.which("wine"), reason="needs Wine")
def test_windows_under_wine(source, tmp_path, home, smol):
    """Zig's own Windows program does not run under Wine 8, so its work is done on this side."""

    python_folder = llama_cpp.conda("windows-python", "--platform=win-64", "python=3.11")
    python = windows(python_folder)
    own = {"WINEPREFIX": str(tmp_path / "wine"), "WINEDEBUG": "-all", "QT_QPA_PLATFORM": "windows"}
    own |= {"WINEPATH": f"{python};{python}\\Library\\bin", "TALELOOM_HOME": windows(home)}
    engine = windows(build_with_zig("libengine.dll", "win32", "AMD64"))
    (compiler := tmp_path / "a compiler.py").write_text(HANDS_OVER.format(engine=engine))
    own["CXX"] = f'{python}\\python.exe "{windows(compiler)}"'
    own |= what_wine_lacks(tmp_path, python_folder)
    run = ["wine", "cmd", "/c", windows(source / "scripts/run.cmd")]
    model = ["--model", windows(llama_cpp.smol_gguf(smol))]
    with display() as screen:
        screen |= own
        try:
            assert_paris(output(*run, "write", *GREEDY, *model, env=screen))
            assert_scripts_run(run, folder=tmp_path, env=screen)
            output(*run, "shortcut", env=screen)
            key = r"HKCU\Software\Classes\Taleloom.Story\shell\open\command"
            assert "Taleloom.exe" in output("wine", "reg", "query", key, env=screen)
            assert_it_writes([*run, *model], screen, home / "stories/Untitled.tale")
        finally:
            subprocess.run(["wineserver", "-k"], env=screen)


def test_the_release_workflow():
    program = llama_cpp.conda("actionlint", "actionlint") / "bin/actionlint"
    assert output(program, ROOT / ".github/workflows/release.yml") == ""
