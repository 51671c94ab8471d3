"""Large packages that are fetched only once they are needed, each set into a folder of its own.

Windows cannot delete a library that is loaded, so the folder of a removed set may stay for a while.
A set therefore counts as installed only while it has pip's marks, which are deleted first.
"""

import importlib
import json
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

from taleloom.backends.system.children import run_module
from taleloom.backends.system.errors import TaleloomError
from taleloom.backends.system.folders import packages_folder
from taleloom.backends.system.progress import Progress

WHEELS_VARIABLE = "TALELOOM_WHEELS"  # a folder or a page to look in, in place of the makers' own
CONSTRAINTS = Path(sys.prefix, "constraints.txt")  # the scripts put theirs there
MOST_SECONDS = 6 * 3600
MARKS = "*.dist-info/INSTALLER"
VERSIONS_HEADING = "Available versions:"
# How pip and Python's zipfile report a wheel that arrived but cannot be unpacked.
DAMAGE = re.compile(r"BadZipFile|zlib\.error|EOFError|^Wheel '.*' located at|has an invalid wheel")


class DamagedWheelError(TaleloomError):
    """A wheel was downloaded, but cannot be unpacked."""


def folder_of(name: str) -> Path | None:
    """Returns the folder of a set, or None if it is not installed."""
    return next(filter(_is_installed, _folders(name)), None)


def activate(name: str) -> bool:
    """Makes a set importable. Returns False if it is not installed."""
    folder = folder_of(name)
    if folder and str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
        importlib.invalidate_caches()
    return folder is not None


def versions(package: str, page: str, stage: str, progress: Progress) -> list[str]:
    """Lists the versions that a page has as wheels for this computer, the newest first.

    PyPI is left out, since pip would list its source packages too.
    """
    printed = _pip(["index", "versions", "--no-index", package], page, stage, progress)
    listed = printed.partition(VERSIONS_HEADING)[2].partition("\n")[0]
    return listed.replace(",", " ").split()


def missing(requirements: list[str], page: str, stage: str, progress: Progress) -> list[str]:
    """Lists the exact versions that the requirements would add to what is installed.

    The requirements may hold pip's flags.
    """
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch, "report.json")  # pip writes a file as UTF-8 on every system
        _pip_install(["--dry-run", "--report", str(report), *requirements], page, stage, progress)
        added = [entry["metadata"] for entry in json.loads(report.read_bytes())["install"]]
    return [f"{package['name']}=={package['version']}" for package in added]


def install(name: str, requirements: list[str], page: str, stage: str, progress: Progress) -> None:
    """Installs the requirements as a set, all or none, without their dependencies.

    `page` lists wheels besides PyPI's. The set replaces any other of the same name.
    """
    packages_folder().mkdir(parents=True, exist_ok=True)
    for abandoned in packages_folder().glob(f"{name}.partial-*"):
        shutil.rmtree(abandoned, ignore_errors=True)
    with tempfile.TemporaryDirectory(
        prefix=f"{name}.partial-", dir=packages_folder(), ignore_cleanup_errors=True
    ) as scratch:
        made = Path(scratch, name)
        _pip_install(["--no-deps", "--target", str(made), *requirements], page, stage, progress)
        remove(name)
        made.rename(_unused_folder(name))


def remove(pattern: str) -> None:
    """Removes the sets whose names match a glob pattern."""
    for folder in _folders(pattern):
        try:
            for mark in list(folder.glob(MARKS)):
                mark.unlink(missing_ok=True)
        except OSError as error:
            raise TaleloomError(f"{folder} cannot be removed: {error.strerror}.") from error
        if str(folder) in sys.path:
            sys.path.remove(str(folder))
    delete_leftovers()


def delete_leftovers() -> None:
    """Deletes the files of removed sets, but for those that are still in use."""
    for folder in _folders("*"):
        if not _is_installed(folder):
            shutil.rmtree(folder, ignore_errors=True)


def _folder_name(name: str) -> str:
    """Names a set's folder for this version of Python."""
    return f"{name}-{sys.implementation.cache_tag}"


def _folders(pattern: str) -> list[Path]:
    """Lists the folders of the sets whose names match, whether installed or left over."""
    usual = packages_folder().glob(_folder_name(pattern))
    numbered = packages_folder().glob(f"{_folder_name(pattern)}.[0-9]*")
    return [*usual, *numbered]


def _unused_folder(name: str) -> Path:
    """Chooses where a set goes: its usual folder or, if leftovers are there, a numbered one."""
    folder = packages_folder() / _folder_name(name)
    number = 1
    while folder.exists():
        number += 1
        folder = packages_folder() / f"{_folder_name(name)}.{number}"
    return folder


def _is_installed(folder: Path) -> bool:
    """Tells a whole set from the leftovers of one."""
    return any(folder.glob(MARKS))


def _pip_install(arguments: list[str], page: str, stage: str, progress: Progress) -> None:
    """Runs `pip install` within the constraints of this installation."""
    command = ["install", "--quiet", *arguments]
    if CONSTRAINTS.is_file():
        command += ["--constraint", str(CONSTRAINTS)]
    try:
        _pip(command, page, stage, progress)
    except TaleloomError as cause:
        if DAMAGE.search(str(cause)):
            raise DamagedWheelError(f"a downloaded file is damaged ({cause})") from cause
        raise


def _pip(command: list[str], page: str, stage: str, progress: Progress) -> str:
    """Runs a command of pip on wheels alone, and returns what it printed."""
    options = ["--no-input", "--disable-pip-version-check", "--only-binary", ":all:"]
    if page:
        options += ["--find-links", os.environ.get(WHEELS_VARIABLE) or page]
    return run_module(["pip", *command, *options], MOST_SECONDS, stage, progress)
