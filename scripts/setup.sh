# Sourced by the other scripts. `set_up` makes .venv and builds the engine when either is out of date.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
bin=$root/.venv/bin

fail() {
  printf '%s\n' "$@" >&2
  exit 2
}

find_python() {
  for candidate in ${PYTHON:-python3 python3.13 python3.12 python3.11}; do
    if "$candidate" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
      echo "$candidate"
      return
    fi
  done
  fail "Taleloom needs Python 3.11 or newer. On Debian or Ubuntu, run:" \
    "  sudo apt-get install python3 python3-venv"
}

# set_up [EXTRA]
set_up() {
  local python state stamp=$root/.venv/installed${1:+-$1}
  state=$(cd "$root" && pwd && cat pyproject.toml setup.py scripts/constraints.txt \
    backends/native/build.py $(find backends/native/csrc -type f | sort) | cksum)
  if [ -f "$root/backends/native/libengine.so" ] && [ "$(cat "$stamp" 2>/dev/null)" = "$state" ]; then
    return
  fi
  python=$(find_python) || exit
  "$python" -c 'import runpy, sys; runpy.run_path(sys.argv[1])["default_compiler"]()' \
    "$root/backends/native/build.py" || exit 2
  echo "Setting up Taleloom. The first time, this takes a few minutes." >&2
  if ! "$bin/python" -m pip --version >/dev/null 2>&1; then
    "$python" -m venv --clear "$root/.venv" >&2 ||
      fail "Python cannot make an environment. On Debian or Ubuntu, run:" \
        "  sudo apt-get install python3-venv"
  fi
  (cd "$root" && "$bin/python" -m pip install --quiet --constraint scripts/constraints.txt \
    --editable ".${1:+[$1]}") >&2 || fail "The installation failed; pip's message is above."
  echo "$state" | tee "$stamp" >"$root/.venv/installed"
}
