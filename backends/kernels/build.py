"""Compiles the engine. `setup.py` runs this file on its own, so it imports nothing of Taleloom."""

import os
import platform
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

SOURCES = Path(__file__).parent / "csrc"

# Without contraction a row's arithmetic is the same in every shape of tile.
FLAGS = ["-std=c++17", "-O3", "-ffp-contract=off", "-fno-math-errno", "-fvisibility=hidden"]
# So that the library needs no other, and since GCC cannot align the Windows stack for AVX.
MINGW_FLAGS = ["-static", "-Wa,-muse-unaligned-vector-move"]
AVX2_FLAGS = ["-mavx2", "-mfma", "-mf16c"]
KERNEL_SETS = {
    "x86_64": {
        "avx2": AVX2_FLAGS,
        "avxvnni": [*AVX2_FLAGS, "-mavxvnni"],
        "avx512": [*AVX2_FLAGS, "-mavx512f", "-mavx512bw", "-mavx512vnni"],
    },
    "aarch64": {
        "neon": ["-march=armv8.2-a+dotprod"],
        "i8mm": ["-march=armv8.2-a+dotprod+i8mm"],
    },
}
# An older compiler builds the engine without these sets. Each is tried with one of its own words.
NEWER_SETS = {
    "avxvnni": "#include <immintrin.h>\n"
    "__m256i f(__m256i x) { return _mm256_dpbusd_avx_epi32(x, x, x); }",
    "i8mm": "#include <arm_neon.h>\n"
    "int32x4_t f(int32x4_t sum, int8x16_t x) { return vmmlaq_s32(sum, x, x); }",
}

ZIG_PACKAGE = "ziglang==0.17.1"  # Clang, with the headers and libraries of every system
ZIG_SYSTEMS = {"linux": "linux-gnu.2.28", "win32": "windows-gnu", "darwin": "macos.12.0"}
ZIG_SPELLINGS = {
    "-march=armv8.2-a+dotprod": "-mcpu=generic+v8_2a+dotprod",
    "-march=armv8.2-a+dotprod+i8mm": "-mcpu=generic+v8_2a+dotprod+i8mm",
}

NO_COMPILER = """Taleloom's engine cannot be built: CXX names no compiler that works.
Unset it, and Taleloom fetches a compiler by itself. Or install one:
  Debian, Ubuntu:  sudo apt-get install g++
  Fedora:          sudo dnf install gcc-c++
  macOS:           xcode-select --install
  Windows:         winget install BrechtSanders.WinLibs.POSIX.UCRT"""


def installed_compiler() -> list[str] | None:
    """Finds the compiler that `CXX` names, or else the first usual one on the path that works."""
    chosen = os.environ.get("CXX", "").strip()
    for candidate in [chosen] if chosen else ["c++", "g++", "clang++"]:
        # On Windows a backslash is part of a path.
        words = [word.strip('"') for word in shlex.split(candidate, posix=os.name != "nt")]
        command = [candidate] if shutil.which(candidate) else words
        with suppress(OSError, subprocess.CalledProcessError):
            if "msvc" not in _target(command):
                return command
    if chosen:
        raise SystemExit(NO_COMPILER)
    return None


def build_requirements() -> list[str]:
    """Lists what pip must fetch for the build alone."""
    return [] if installed_compiler() else [ZIG_PACKAGE]


def zig(system: str = sys.platform, processor: str = platform.machine()) -> list[str]:
    """Gives the command that compiles with Zig's Clang for a system and a processor."""
    target = f"{_processor(processor)}-{ZIG_SYSTEMS[system]}"
    return [sys.executable, "-m", "ziglang", "c++", "-target", target, "-s", "-g0"]


def default_compiler() -> list[str]:
    """Gives the installed compiler, or else Zig."""
    return installed_compiler() or zig()


def _target(compiler: list[str]) -> str:
    """Gives the target that a compiler builds for, such as x86_64-linux-gnu."""
    if "-target" in compiler:
        return compiler[compiler.index("-target") + 1]
    return os.fsdecode(subprocess.check_output([*compiler, "-dumpmachine"], stderr=subprocess.PIPE))


def _processor(name: str) -> str:
    """Spells a processor's name as compilers do."""
    return name.lower().replace("arm64", "aarch64").replace("amd64", "x86_64")


def engine_units(compiler: list[str]) -> dict[Path, list[str]]:
    """Lists each source file for the compiler's processor, with the flags of its own."""
    processor = _processor(_target(compiler).split("-")[0])
    spellings = ZIG_SPELLINGS if "ziglang" in compiler else {}
    common = sorted(path for path in SOURCES.glob("*.cpp") if not path.name.startswith("set_"))
    units: dict[Path, list[str]] = {path: [] for path in [*common, SOURCES / "set_plain.cpp"]}
    for name, usual in KERNEL_SETS.get(processor, {}).items():
        flags = [spellings.get(flag, flag) for flag in usual]
        if name not in NEWER_SETS or _compiles([*compiler, *flags], NEWER_SETS[name]):
            units[SOURCES / f"set_{name}.cpp"] = flags
            units[SOURCES / "dispatch.cpp"].append(f"-DTL_HAS_{name.upper()}")
    return units


def _compiles(command: list[str], code: str) -> bool:
    """Tells whether a compiler and its assembler take some code."""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "trial.cpp")
        source.write_text(code, encoding="ascii")
        files = ["-c", str(source), "-o", str(source.with_suffix(".o"))]
        return subprocess.run([*command, *files], capture_output=True, check=False).returncode == 0


def compile_units(
    compiler: list[str], units: dict[Path, list[str]], output: Path, flags: Iterable[str]
) -> None:
    """Compiles the units side by side, and links them into `output`."""
    command = [*compiler, *FLAGS, "-pthread", *flags]
    command += MINGW_FLAGS if "mingw" in _target(compiler) else []
    with tempfile.TemporaryDirectory() as folder:

        def compile_unit(source: Path) -> str:
            """Compiles one source file, and gives the path of its object."""
            result = str(Path(folder) / f"{source.stem}.o")
            subprocess.run([*command, *units[source], "-c", source, "-o", result], check=True)
            return result

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            objects = list(pool.map(compile_unit, units))
        output.parent.mkdir(parents=True, exist_ok=True)
        subprocess.run([*command, *objects, "-o", output], check=True)


def build_library(output: Path) -> None:
    """Builds the shared library for this computer."""
    compiler = default_compiler()
    compile_units(compiler, engine_units(compiler), output, ["-shared", "-fPIC"])
