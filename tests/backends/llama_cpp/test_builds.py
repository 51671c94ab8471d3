"""Fetching, trying and removing llama.cpp, with small wheels in place of the real ones."""

import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from taleloom.app.models import gpu
from taleloom.backends.checkpoint.detect import read_checkpoint
from taleloom.backends.interface.plan import LoadOptions
from taleloom.backends.llama_cpp import builds, gpus, library, trials
from taleloom.backends.selector import choice
from taleloom.backends.system import packages
from taleloom.backends.system.children import CrashError
from taleloom.backends.system.errors import TaleloomError
from taleloom.backends.system.progress import ignore_progress
from tests.support import llama_cpp, tiny, wheels

LIBRARY = "llama_cpp/lib/llama.dll"
ILLEGAL_INSTRUCTION = """import os, resource, signal
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
os.kill(os.getpid(), signal.SIGILL)"""


def forget_what_was_found():
    gpus.usable_gpus.cache_clear()
    gpus.offered_gpu.cache_clear()


@pytest.fixture(autouse=True)
def page(home, tmp_path, monkeypatch):
    """A folder that stands for the page of wheels, in a process that has not loaded llama.cpp."""
    folder = tmp_path / "wheels"
    wheels.make(folder, "diskcache", "5.0")
    wheels.use_only(folder, monkeypatch)
    others = [path for path in sys.path if not Path(path, "llama_cpp/__init__.py").exists()]
    monkeypatch.setattr(sys, "path", others)
    monkeypatch.setenv("PYTHONPATH", "")
    monkeypatch.setenv("GGML_DISABLE_VULKAN", "")
    monkeypatch.delitem(sys.modules, "llama_cpp", raising=False)
    forget_what_was_found()
    yield folder
    forget_what_was_found()


def publish(page, version, code=""):
    files = {"llama_cpp/__init__.py": code, LIBRARY: version}
    return wheels.make(page, "llama-cpp-python", version, files)


def lay_out(home, build, code=""):
    """Puts a build where the released Taleloom left it, without the wait for pip."""
    folder = home / f"packages/llama.cpp-{build}-{sys.implementation.cache_tag}"
    info = "llama_cpp_python-0.3.30.dist-info"
    files = {"llama_cpp/__init__.py": code, LIBRARY: "", f"{info}/INSTALLER": "pip"}
    for name, text in (files | {f"{info}/RECORD": ""}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def installed_version(build):
    return (packages.folder_of(f"llama.cpp-{build}") / LIBRARY).read_text()


def test_damaged_wheels_are_passed_over_for_the_newest_sound_one(page):
    for version in ["0.3.29", "0.3.30", "0.4.0"]:
        publish(page, version)
    wheels.overwrite(publish(page, "0.3.34"), 56, b"\xff" * 8)  # which zlib cannot follow
    wheels.overwrite(publish(page, "0.3.35"), 4000, bytes(100))  # which fails its checksum
    os.truncate(publish(page, "0.3.36"), 4000)
    builds.install("metal", ignore_progress)
    assert installed_version("metal") == "0.3.30"


def test_when_every_wheel_is_damaged_that_is_said_and_the_old_build_stays(page, home):
    lay_out(home, "cpu")
    wheels.overwrite(publish(page, "0.3.35"), 4000, bytes(100))
    with pytest.raises(TaleloomError, match="a downloaded file is damaged") as failure:
        builds.install("metal", ignore_progress)
    assert "connection" not in str(failure.value)
    assert builds.installed_build() == "cpu"


def lock_libraries(patch):
    """Refuses to delete a DLL, as Windows does once it is loaded."""
    unlink = os.unlink

    def refusing(path, **options):
        if os.fspath(path).endswith(".dll"):
            raise PermissionError(13, "Access is denied")
        unlink(path, **options)

    patch.setattr(os, "unlink", refusing)


def test_a_build_that_is_loaded_can_be_removed(home, monkeypatch):
    folder = lay_out(home, "vulkan")
    assert builds.is_importable()
    with monkeypatch.context() as patch:
        lock_libraries(patch)
        patch.setitem(sys.modules, "llama_cpp", SimpleNamespace())
        assert "will stop using" in gpu.switch(None, ignore_progress)
    assert (folder / LIBRARY).exists()
    assert builds.installed_build() is None
    assert not builds.is_importable()
    assert gpus.usable_gpus() == gpus.Gpus()  # as at the next start
    assert not folder.exists()


def test_a_build_that_is_loaded_can_be_fetched_again(page, home, monkeypatch):
    old_folder = lay_out(home, "vulkan")
    publish(page, "0.3.36")
    with monkeypatch.context() as patch:
        lock_libraries(patch)
        builds.install("vulkan", ignore_progress)
    assert old_folder.exists()
    assert installed_version("vulkan") == "0.3.36"
    packages.delete_leftovers()
    assert not old_folder.exists()
    assert installed_version("vulkan") == "0.3.36"


def test_a_package_without_its_python_gets_a_message(monkeypatch):
    monkeypatch.setattr(library, "import_module", lambda name: SimpleNamespace())
    with pytest.raises(TaleloomError, match=r"does not load .* taleloom gpu --install cpu"):
        library.library.__wrapped__()


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    folder = tiny.plain(tmp_path_factory.mktemp("gguf"), tokenizer="sentencepiece").folder
    return llama_cpp.to_gguf(folder, folder / "tiny.gguf")


def plan_for(file):
    return choice.select(read_checkpoint(file), LoadOptions(backend="gguf"))


@pytest.mark.parametrize("load", [choice.load, choice.load_tokenizer])
def test_a_build_for_another_processor_does_not_crash_taleloom(home, file, load):
    lay_out(home, "cuda", ILLEGAL_INSTRUCTION)
    with pytest.raises(TaleloomError, match=r"this processor lacks.* --install vulkan"):
        load(plan_for(file))


@pytest.mark.parametrize(
    "fault",
    [
        CrashError(-4),
        CrashError(0xC000001D),
        TaleloomError("OSError: [WinError -1073741795] Windows Error 0xc000001d"),
    ],
)
def test_a_cpu_build_for_another_processor_is_replaced(home, file, monkeypatch, fault):
    lay_out(home, "cpu")
    pages = []
    tasks = []

    def ask_probe(task, arguments, **options):
        tasks.append(task)
        if not pages:
            raise fault

    monkeypatch.setattr(trials, "ask_probe", ask_probe)
    monkeypatch.setattr(
        builds, "_install_newest_sound_wheel", lambda build, page, progress: pages.append(page)
    )
    for _ in range(2):
        trials.try_on_cpu(plan_for(file), ignore_progress)
    assert [Path(page).parent.name for page in pages] == ["vulkan"]
    assert tasks == ["try_model", "try_model"]  # before and after, and not once it has passed
    builds.prepare_to_import()
    assert os.environ["GGML_DISABLE_VULKAN"] == "1"


def test_a_version_that_only_pypi_has_is_not_tried(page, tmp_path, monkeypatch):
    publish(page, "0.3.30")
    (index := tmp_path / "simple/llama-cpp-python").mkdir(parents=True)
    (index / "index.html").write_text('<a href="llama_cpp_python-0.3.31.tar.gz">source</a>')
    monkeypatch.delenv("PIP_NO_INDEX")
    monkeypatch.setenv("PIP_INDEX_URL", index.parent.as_uri())
    assert packages.versions("llama-cpp-python", "a page", "", ignore_progress) == ["0.3.30"]
