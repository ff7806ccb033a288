#!/usr/bin/env bash
# Runs pytest as a Windows program, under Wine: tests/wine.sh [PYTEST ARGUMENTS]
# It needs micromamba, uv, and Debian's wine, wine64 and binutils-mingw-w64-x86-64.
set -euo pipefail
cd "$(dirname "$0")/.."

export WINEPREFIX=${XDG_CACHE_HOME:-$HOME/.cache}/profls-ci/wine
export PATH=/usr/lib/wine:$PATH LANG=C.UTF-8 WINEDEBUG=-all
# NumPy needs a function that Wine's own C library lacks. The others would open dialogs.
export WINEDLLOVERRIDES='ucrtbase=n,b;mscoree,mshtml=;winedbg.exe=d'
export WINEPATH='C:\py;C:\py\Scripts' PROFLS_CACHE='C:\cache'
drive=$WINEPREFIX/drive_c
packages=$drive/py/Lib/site-packages
seconds_for_a_test=240

make_prefix() {
  rm -rf "$WINEPREFIX"
  mkdir -p "$WINEPREFIX"
  wine64 wineboot -i </dev/null >/dev/null 2>&1
  wine64 winecfg -v win10 </dev/null >/dev/null 2>&1
  # Python 3.12 and later call functions that Wine 8 lacks.
  micromamba create -y -q -p "$drive/py" --platform win-64 -c conda-forge python=3.11 nodejs=22
  rm -rf "$drive/py/lib" # It would hide Lib.

  # Libraries written in Rust import a DLL that Wine 8 lacks. This one forwards their only call.
  printf 'LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >"$drive/random.def"
  x86_64-w64-mingw32-as -o "$drive/empty.o" /dev/null
  x86_64-w64-mingw32-ld --shared -e 0 -o "$drive/windows/system32/bcryptprimitives.dll" "$drive/empty.o" "$drive/random.def"
  touch "$WINEPREFIX/ready"
}

copy_project() {
  uv pip install --quiet --python-platform x86_64-pc-windows-msvc --python-version 3.11 --only-binary :all: \
    --compile-bytecode --target "$packages" --extra test --requirement pyproject.toml pytest-timeout
  rm -rf "$drive/repo"
  mkdir "$drive/repo"
  git ls-files -z --cached --others --exclude-standard | xargs -0 cp --parents -t "$drive/repo"
  echo 'C:\repo' >"$packages/profls.pth"
}

[ -e "$WINEPREFIX/ready" ] || make_prefix
copy_project
trap 'wineserver -k || true' EXIT
cd "$drive/repo"
# Python can fail at its start unless its output is a pipe.
wine64 python -m pytest -q -p no:cacheprovider --timeout $seconds_for_a_test "$@" </dev/null 2>&1 | cat
