# shellcheck shell=bash
# Functions that install what is missing on Debian or Ubuntu. Each does nothing if nothing is.

export PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

update_package_lists() {
  [ -n "${package_lists_updated:-}" ] || as_root apt-get update -qq
  package_lists_updated=yes
}

need_packages() {
  local missing=() package
  for package in "$@"; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  echo "Installing ${missing[*]}"
  update_package_lists
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    "${missing[@]}" >/dev/null
}

# For a program whose package has the same name, and which may have come from elsewhere.
need_programs() {
  local name
  for name in "$@"; do
    command -v "$name" >/dev/null || need_packages "$name"
  done
}

need_r() {
  # An R from elsewhere brings its own build tools, but Debian's keeps them in a second package.
  case $(command -v R || true) in
    "" | /usr/bin/R | /bin/R) need_packages r-base-core r-base-dev ;;
  esac
  Rscript -e 'if (getRversion() < "4.2") stop("gpuvec needs R 4.2 or later, not ", getRversion())'
}

need_r_packages() {
  local missing
  mapfile -t missing < <(Rscript -e 'missing <- setdiff(commandArgs(TRUE), .packages(TRUE))' \
    -e 'source <- ifelse(missing == "BiocGenerics", "bioc", "cran")' \
    -e 'writeLines(sprintf("r-%s-%s", source, tolower(missing)))' "$@")
  need_packages "${missing[@]}"
}

# Those of DESCRIPTION that Debian has.
# shellcheck disable=SC2034 # The scripts use it.
suggested_packages="BiocGenerics bit64 callr data.table future ggplot2 knitr MASS Matrix rmarkdown RSpectra spam testthat tibble vctrs withr"

# need_conda_r PREFIX VERSION PACKAGE...
need_conda_r() {
  local conda packages=("${@:3}")
  [ ! -x "$1/bin/Rscript" ] || return 0
  conda=$(command -v micromamba mamba conda | head -n 1)
  [ -n "$conda" ] || {
    echo "This needs micromamba, mamba or conda." >&2
    return 1
  }
  packages=("${packages[@],,}")
  "$conda" create --yes --quiet --prefix "$1" --override-channels --channel conda-forge \
    "r-base=$2" "${packages[@]/#/r-}"
}

# Whether the version in $1 can build gpuvec.
is_recent_rust() {
  local needed
  needed=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' src/rust/Cargo.toml)
  [[ $1 == [0-9]* ]] && dpkg --compare-versions "$1" ge "$needed"
}

need_rust() {
  local package
  is_recent_rust "$(cargo --version 2>/dev/null | cut -d ' ' -f 2)" && return
  if ! command -v rustup >/dev/null; then
    update_package_lists
    for package in cargo cargo-web; do
      if is_recent_rust "$(apt-cache policy "$package" | sed -n 's/ *Candidate: //p')"; then
        need_packages "$package" ca-certificates
        return
      fi
    done
    need_packages curl ca-certificates
    curl --proto '=https' -sSf https://sh.rustup.rs | sh -s -- -y --no-modify-path
  fi
  rustup update stable
  export PATH=${CARGO_HOME:-$HOME/.cargo}/bin:$PATH RUSTUP_TOOLCHAIN=stable
}

need_rust_linters() {
  cargo fmt --version >/dev/null 2>&1 && cargo clippy --version >/dev/null 2>&1 && return
  if command -v rustup >/dev/null; then
    rustup component add rustfmt clippy
  elif dpkg -s cargo-web >/dev/null 2>&1; then
    need_packages rustfmt-web rust-web-clippy
  else
    need_packages rustfmt rust-clippy
  fi
}

# install_cuda_wheels FOLDER MAJOR NAME...: NVIDIA's own builds of libraries such as cuda-nvrtc.
install_cuda_wheels() {
  local folder=$1 major=$2 name wheels=()
  for name in "${@:3}"; do
    case $major/$name in
      # Without the versions that can corrupt registers: see docs/cuda.md.
      12/sound-nvrtc) wheels+=("nvidia-cuda-nvrtc-cu12<12.8") ;;
      13/sound-nvrtc) wheels+=("nvidia-cuda-nvrtc>=13.2.86,<14") ;;
      12/*) wheels+=("nvidia-$name-cu12") ;;
      # The major versions of these are one behind CUDA's.
      */cusolver | */cusparse | */cufft) wheels+=("nvidia-$name==$((major - 1)).*") ;;
      *) wheels+=("nvidia-$name==$major.*") ;;
    esac
  done
  python3 -m pip --version >/dev/null 2>&1 || need_packages python3-pip
  echo "Installing ${wheels[*]} in $folder"
  PIP_ROOT_USER_ACTION=ignore python3 -m pip install --quiet --no-deps --upgrade --target "$folder" "${wheels[@]}"
}

# Where there is a GPU, fetches those of NVIDIA's libraries that the installed gpuvec does not find,
# and a better NVRTC if gpu_sitrep() finds fault with the present one.
need_cuda_libraries() {
  local wanted major capability folder nvrtc=sound-nvrtc
  # shellcheck disable=SC2016 # The dollars are R's.
  wanted=$(Rscript -e 'library(gpuvec, warn.conflicts = FALSE)' -e 'if (!gpu_available()) quit()' \
    -e 'report <- gpu_sitrep()' -e 'if (any(startsWith(report$problems, "NVRTC"))) cat("nvrtc ")' \
    -e 'if (anyNA(subset(report$components, name != "NVRTC")$version)) cat("libraries")')
  [ -n "$wanted" ] || return 0
  major=$(nvidia-smi | sed -n 's/.*CUDA Version: *\([0-9]*\).*/\1/p')
  capability=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader | head -n 1)
  # CUDA 13 has dropped the cards before compute capability 7.5.
  if [ "$major" -ge 13 ] && [ "${capability/./}" -ge 75 ]; then major=13; else major=12; fi
  # No sound NVRTC 12 has code for the cards from compute capability 10.0.
  if [ "$major" = 12 ] && [ "${capability/./}" -ge 100 ]; then nvrtc=cuda-nvrtc; fi
  folder=$(Rscript -e 'cat(path.expand(tools::R_user_dir("gpuvec", "data")))')/cuda
  # Each has a folder of its own, since pip replaces what is there.
  if [[ $wanted == *nvrtc* ]]; then install_cuda_wheels "$folder/nvrtc" "$major" "$nvrtc"; fi
  if [[ $wanted == *libraries* ]]; then
    install_cuda_wheels "$folder" "$major" cublas cusolver cusparse cufft nvjitlink
  fi
}
