"""Builds kernel_check.cpp for every instruction set that this machine can run or emulate."""

import platform
import shutil
import subprocess
from pathlib import Path

import pytest

from taleloom.backends.kernels import abi, build

HERE = Path(__file__).parent
MINGW = "x86_64-w64-mingw32-g++-posix"
on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86 machine")


def check(tmp_path, compiler, flags, seeds, runner=(), own_flags=None, name="check"):
    units = build.engine_units(compiler) | (own_flags or {}) | {HERE / "kernel_check.cpp": []}
    program = tmp_path / name
    build.compile_units(compiler, units, program, [f"-I{build.SOURCES}", *flags])
    result = subprocess.run([*runner, program, str(seeds)], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return [line.split()[0] for line in result.stdout.splitlines()]


def test_every_kernel_set_of_this_machine_under_the_sanitizers(tmp_path, compiler_cache):
    flags = ["-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    flags += ["-fno-sanitize=pointer-overflow,null,alignment,object-size"]  # slow to compile
    compiler = [*compiler_cache, *build.default_compiler()]
    assert check(tmp_path, compiler, flags, 150) == abi.usable_kernels()


@pytest.mark.full
def test_the_thread_pool_has_no_data_race(tmp_path):
    flags = ["-O1", "-fsanitize=thread"]
    fixed_addresses = ["setarch", "--addr-no-randomize"]  # older sanitizers need this
    passed = check(tmp_path, build.default_compiler(), flags, 60, fixed_addresses)
    assert passed == abi.usable_kernels()


@on_x86
@pytest.mark.skipif(not shutil.which("qemu-aarch64"), reason="needs qemu-user")
def test_arms_sets_under_qemu(tmp_path, compiler_cache):
    compiler = [*compiler_cache, "aarch64-linux-gnu-g++"]
    passed = check(tmp_path, compiler, ["-static"], 80, ["qemu-aarch64", "-cpu", "max"])
    assert passed == ["i8mm", "neon", "plain"]
    older = ["qemu-aarch64", "-cpu", "neoverse-n1", tmp_path / "check", "1"]
    assert subprocess.check_output(older, text=True).split()[::2] == ["neon", "plain"]


@pytest.mark.full
@on_x86
@pytest.mark.skipif(not shutil.which(MINGW) or not shutil.which("wine"), reason="needs both")
def test_the_windows_build_under_wine(tmp_path, monkeypatch):
    monkeypatch.setenv("WINEPREFIX", str(tmp_path / "wine"))
    assert check(tmp_path, [MINGW], [], 40, ["wine"], name="check.exe") == abi.usable_kernels()


@on_x86
@pytest.mark.skipif(not Path("/usr/include/simde").exists(), reason="needs SIMDe")
@pytest.mark.full
def test_avx512_through_simde(tmp_path):
    if "avx512" in abi.usable_kernels():
        pytest.skip("this machine runs the real thing")
    emulated = {build.SOURCES / "set_avx512.cpp": [f"-I{HERE / 'emulated'}", "-Wno-psabi"]}
    flags = ["-O1", "-DEMULATED=kAvx512Kernels"]
    assert check(tmp_path, build.default_compiler(), flags, 150, own_flags=emulated) == ["avx512"]


@on_x86
@pytest.mark.full
def test_avxvnni_with_its_two_instructions_emulated(tmp_path):
    if "avxvnni" in abi.usable_kernels():
        pytest.skip("this machine runs the real thing")
    own = [*build.AVX2_FLAGS, "-include", HERE / "emulated" / "avxvnni.h"]
    emulated = {build.SOURCES / "set_avxvnni.cpp": own}
    flags = ["-O1", "-DEMULATED=kAvxVnniKernels"]
    assert check(tmp_path, build.default_compiler(), flags, 150, own_flags=emulated) == ["avxvnni"]
