# shellcheck shell=bash
# Installs what a job needs: the Debian packages in packages/JOB.txt, and the Python packages in
# packages/JOB.pip, which go into build/venv.

VENV=$PWD/build/venv

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

install_system_packages() {
  local wanted missing=() package
  mapfile -t wanted < <(grep -v -e '^#' -e '^$' "tools/packages/$1.txt")
  if ! command -v apt-get >/dev/null; then
    echo "dev: '$1' needs your system's versions of these Debian packages: ${wanted[*]}" >&2
    return
  fi
  for package in "${wanted[@]}"; do
    [[ $(dpkg-query -W -f '${Status}' "$package" 2>/dev/null) == *" installed"* ]] ||
      missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  if [ "$(id -u)" != 0 ] && ! command -v sudo >/dev/null; then
    echo "dev: there is no sudo; as root, run: apt-get update && apt-get install ${missing[*]}" >&2
    return 1
  fi
  echo "dev: installing ${missing[*]}" >&2
  as_root apt-get -qq update
  as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600 \
    install --no-install-recommends "${missing[@]}" >/dev/null
}

install_python_packages() {
  local list=tools/packages/$1.pip
  [ -s "$list" ] || return 0
  [ -x "$VENV/bin/pip" ] || python3 -m venv "$VENV"
  if ! cmp -s "$list" "$VENV/$1.installed"; then
    echo "dev: installing $list into build/venv" >&2
    "$VENV/bin/pip" install --quiet --disable-pip-version-check -r "$list"
    cp "$list" "$VENV/$1.installed"
  fi
}

install_for() {
  local job
  for job in "$@"; do
    install_system_packages "$job"
    install_python_packages "$job"
  done
}
