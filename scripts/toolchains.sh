#!/usr/bin/env bash
# Installs the optional toolchains that some test suites need, into .toolchains/. No GPU is needed.
#
#   scripts/toolchains.sh nvrtc        NVRTC 12 and 13, cuda.h, and the disassembler
#   scripts/toolchains.sh tensorflow   @tensorflow/tfjs-node-gpu, built against a CPU libtensorflow
#   scripts/toolchains.sh python       Python, with what the package in python/ is run, checked and built with
#   scripts/toolchains.sh chromium     Debian's Chromium, system-wide
#   scripts/toolchains.sh slurm        Debian's Slurm and MUNGE, system-wide; meant for a container
#   scripts/toolchains.sh paper        Debian's pdfLaTeX with pgfplots, and pdffonts, system-wide
#
# The first three need micromamba (https://mamba.readthedocs.io), and tensorflow also g++, make and Python.
# The others need apt-get and root.
set -euo pipefail
root="$(cd "$(dirname "$0")/.." && pwd)/.toolchains"

conda_packages() {
  local prefix="$root/$1"
  shift
  [ "$(cat "$prefix/.installed" 2>/dev/null)" = "$*" ] && return
  command -v micromamba >/dev/null || { echo "toolchains.sh needs micromamba on PATH" >&2; exit 1; }
  rm -rf "$prefix"
  micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$@"
  echo "$*" >"$prefix/.installed"
}

nvrtc() {
  conda_packages nvrtc-12 'cuda-nvrtc=12.9.*' 'cuda-cudart-dev_linux-64=12.9.*'
  conda_packages nvrtc-13 'cuda-nvrtc=13.0.*' 'cuda-nvdisasm=13.0.*'
}

# The package's own install script would download hundreds of megabytes of CUDA libraries.
tensorflow() {
  conda_packages libtensorflow 'libtensorflow=2.8.0=cpu*'
  local project="$root/tfjs-node-gpu"
  local package="$project/node_modules/@tensorflow/tfjs-node-gpu"
  [ -f "$package/lib/napi-v8/tfjs_binding.node" ] && return
  mkdir -p "$project"
  echo '{ "private": true }' >"$project/package.json"
  npm install --prefix "$project" --ignore-scripts --no-audit --no-fund --loglevel=error @tensorflow/tfjs-node-gpu@4.22.0
  cd "$package"
  mkdir -p deps lib/napi-v8
  ln -sfn "$root/libtensorflow/include" deps/include
  ln -sfn "$root/libtensorflow/lib" deps/lib
  npm exec --offline -c \
    'node-gyp rebuild --loglevel=error --module_name=tfjs_binding --module_path="$PWD/lib/napi-v8" --napi_build_version=8'
}

python() {
  conda_packages python 'python=3.12.*' numpy pandas pandas-stubs 'ruff=0.16.*' 'mypy=1.20.*' pytest pip setuptools nbclient ipykernel
}

debian_packages() {
  [ "$(dpkg-query --show --showformat='${db:Status-Status}\n' "$@" 2>/dev/null | grep -cx installed)" = $# ] && return
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "$@" >/dev/null
}

chromium() { debian_packages chromium; }

slurm() { debian_packages slurmctld slurmd slurm-client munge iproute2; }

paper() { debian_packages texlive-latex-base texlive-latex-recommended texlive-pictures poppler-utils; }

[ $# -gt 0 ] || set -- nvrtc tensorflow
for name in "$@"; do
  case "$name" in
    nvrtc | tensorflow | python | chromium | slurm | paper) ("$name") ;;
    *) echo "unknown toolchain \"$name\": expected nvrtc, tensorflow, python, chromium, slurm or paper" >&2; exit 2 ;;
  esac
done
