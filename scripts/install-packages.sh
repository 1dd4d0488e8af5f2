#!/usr/bin/env bash
# Installs the Debian 12 packages that the named groups need and this machine lacks.
#   install-packages.sh [build] [package] [test] [dev] [sanitize] [lint]
set -euo pipefail

declare -A groups=(
  [build]="g++ cmake ninja-build ccache libabsl-dev libboost1.81-dev libboost-json1.81-dev libcli11-dev libfmt-dev
           libcurl4-openssl-dev libprotobuf-dev protobuf-compiler libre2-dev libsqlite3-dev libssl-dev libyaml-dev
           esbuild libgoogle-perftools-dev prometheus-cpp-dev tzdata"
  [package]="dpkg-dev libnghttp2-dev zlib1g-dev"
  [test]="libgtest-dev libgmock-dev libbenchmark-dev python3 openssl tmux
          python3-grpcio python3-protobuf chromium chromium-driver python3-selenium
          python3-jsonschema python3-yaml zsh fish groff-base firefox-esr webkit2gtk-driver xvfb"
  [dev]="clang mold"
  [sanitize]="clang libclang-rt-14-dev"
  [lint]="clang clang-format clang-tidy shellcheck flake8 mypy python3-typeshed python3-yaml nodejs node-typescript eslint"
)

wanted=()
for group in "$@"; do
  read -r -d '' -a packages <<<"${groups[$group]}" || true
  wanted+=("${packages[@]}")
done

if ! command -v dpkg-query >/dev/null; then
  echo "This is not Debian, so nothing is installed. The build needs the equivalents of: ${wanted[*]}" >&2
  exit 0
fi

missing=()
for package in "${wanted[@]}"; do
  [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
done
((${#missing[@]} > 0)) || exit 0

as_root=()
((EUID == 0)) || as_root=(sudo)
echo "Installing ${missing[*]}" >&2
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}"
