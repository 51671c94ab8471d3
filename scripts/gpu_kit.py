"""Runs the GPU's checks on a machine without a network, which has only CUDA's torch and nvcc.

`pack` fetches all else into .gpu-kit beforehand, where there is a network. The other steps run on
that machine, with its own Python. Each ends within ten minutes; repeat `build` until it succeeds.
"""

import argparse
import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
KIT = ROOT / ".gpu-kit"
WORK = Path(tempfile.gettempdir(), "taleloom-gpu-kit")  # which a copy of the tree does not replace
EXTENSION = WORK / "extensions" / "exllamav2_ext"
PLATFORMS = ["manylinux_2_28", "manylinux_2_27", "manylinux_2_17", "manylinux2014", "manylinux1"]
MOST_BYTES = 50 * 10**6
BUILDING_SECONDS = 540
UNFINISHED = 3
TESTS = [
    "tests/backends/exllama",
    "tests/backends/interface/test_contract.py",
    "--confcutdir=tests/backends",  # the fixtures above it need Qt
    "--ignore=tests/backends/exllama/test_probe.py",  # which needs no GPU, but an installation
    "--deselect=tests/backends/exllama/test_choice.py::test_the_commands_run_on_it",
    *["-k", "exllama", "-m", "not full", "-p", "no:cacheprovider"],
]


def pack(python: str) -> int:
    """Fetches the wheels for a version of Python."""
    shutil.rmtree(KIT, ignore_errors=True)
    command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--dest", str(KIT)]
    command += ["--only-binary=:all:", "--python-version", python, "--implementation", "cp"]
    command += [f"--platform={name}_x86_64" for name in PLATFORMS]
    subprocess.run([*command, "-r", ROOT / "scripts/gpu-kit.txt"], check=True)
    size = sum(wheel.stat().st_size for wheel in KIT.iterdir())
    print(f"{KIT.name} has {size / 10**6:.1f} MB of wheels for Python {python}.")
    return size > MOST_BYTES


def environment() -> dict[str, str]:
    """Unpacks the wheels if that is not done, and gives the variables that make them usable."""
    packages = WORK / "packages"
    if not packages.exists():
        wheels = sorted(KIT.glob("*.whl"))
        if not wheels:
            sys.exit(f"{KIT} is empty. Run `scripts/test-gpu pack` where there is a network.")
        command = [sys.executable, "-m", "pip", "install", "--quiet", "--no-index", "--no-deps"]
        subprocess.run([*command, "--no-compile", "--target", packages, *wheels], check=True)
    paths = [packages, ROOT / "scripts/typeroot", ROOT / "scripts"]
    built = [EXTENSION] if (EXTENSION / "done").exists() else []
    return os.environ | {
        "PYTHONPATH": os.pathsep.join(map(str, paths + built)),
        "PATH": os.pathsep.join([str(packages / "bin"), os.environ["PATH"]]),
        "TORCH_EXTENSIONS_DIR": str(EXTENSION.parent),
        "TALELOOM_HOME": str(WORK / "home"),
        "HF_HUB_OFFLINE": "1",
        "PYTHONUNBUFFERED": "1",
    }


def toolkit() -> dict[str, str]:
    """Gives the variables by which torch finds CUDA's headers.

    The nvcc on the path may only lead to the toolkit, and that may lack the headers of cuBLAS,
    which come with torch.
    """
    if not shutil.which("nvcc"):
        sys.exit("There is no nvcc on the path.")
    command = ["nvcc", "--dryrun", "-c", "any.cu"]
    told = subprocess.run(command, capture_output=True, encoding="utf-8")
    top = told.stderr.partition(" TOP=")[2].partition("\n")[0]
    headers = Path(sysconfig.get_path("purelib")).glob("nvidia/*/include")
    return {
        "CUDA_HOME": os.path.realpath(top),
        "CPLUS_INCLUDE_PATH": os.pathsep.join(map(str, headers)),
    }


def build(seconds: int) -> int:
    """Goes on compiling the engine and exllamav2's extension, for at most so long."""
    variables = toolkit() | environment()
    (EXTENSION / "lock").unlink(missing_ok=True)  # which a step that was cut short has left
    code = (
        "from taleloom.backends.kernels import abi, build\n"
        "abi.LIBRARY.exists() or build.build_library(abi.LIBRARY)\n"
        "import exllamav2"
    )
    command = [sys.executable, "-c", code]
    with subprocess.Popen(command, env=variables, process_group=0, stderr=subprocess.PIPE) as child:
        try:
            _, errors = child.communicate(timeout=seconds)
        except subprocess.TimeoutExpired:
            os.killpg(child.pid, signal.SIGINT)  # so that ninja notes what it has finished
            child.communicate()
            print(f"{len(list(EXTENSION.glob('*.o')))} files are compiled. Run `build` again.")
            return UNFINISHED
    if child.returncode:
        sys.exit(errors.decode(errors="replace"))
    (EXTENSION / "done").touch()
    print("The extension is built.")
    return 0


def run(arguments: list[str], stand_in: bool) -> int:
    """Runs Python with the kit. Unless it is a rehearsal, the stand-in for CUDA is a failure."""
    variables = environment() | ({} if stand_in else {"TALELOOM_NEEDS_GPU": "1"})
    if not stand_in and not (EXTENSION / "done").exists():
        sys.exit("The extension is not built. Run `scripts/test-gpu build`.")
    return subprocess.run([sys.executable, *arguments], env=variables, cwd=ROOT).returncode


def main() -> int:
    """Runs one step. Arguments that it does not know go to pytest, or to the benchmark."""
    parser = argparse.ArgumentParser("scripts/test-gpu", description=__doc__)
    parser.add_argument("step", choices=["pack", "build", "test", "bench"])
    parser.add_argument("--python", default="3.12", help="That of the machine, for `pack`.")
    parser.add_argument("--seconds", type=int, default=BUILDING_SECONDS, help="For `build`.")
    parser.add_argument("--stand-in", action="store_true", help="Rehearse `test` without a GPU.")
    given, others = parser.parse_known_args()
    if given.step == "pack":
        return pack(given.python)
    if given.step == "build":
        return build(given.seconds)
    if given.step == "test":
        return run(["-m", "pytest", *TESTS, *others], given.stand_in)
    return run(["-m", "bench.gpu", "--random", *others], stand_in=False)


if __name__ == "__main__":
    sys.exit(main())
