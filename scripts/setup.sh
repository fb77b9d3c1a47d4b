#!/usr/bin/env bash
# Installs what is missing, and says what. It does nothing when all is there.
#
#   setup.sh build   compilers, cJSON, Vulkan and lavapipe
#   setup.sh test    those, and what the tests need
#   setup.sh lint    those, and the linters
#   setup.sh fuzz    what builds, with clang and libFuzzer
#   setup.sh python  prints the Python that has what the tests import
#
# Packages come from apt. Ruff comes from PyPI, as Debian 12 lacks it. With micromamba, mamba or
# conda, conda-forge's newer shader compiler is added, and for the tests its lavapipe, which has
# cooperative matrices, unless KERNGATE_NO_CONDA is set.
set -euo pipefail
cd "$(dirname "$0")/.."

tools=${TOOLS:-.tools}
missing=()

say() { echo "setup: $*" >&2; }
has() { command -v "$1" >/dev/null; }
has_header() { echo "#include <$1>" | "${CC:-cc}" -E - >/dev/null 2>&1; }
has_library() { PATH=$PATH:/sbin:/usr/sbin ldconfig -p | grep "$1" >/dev/null; }
has_file() { compgen -G "$1" >/dev/null; }
has_libfuzzer() { has clang && has_file "$(clang -print-runtime-dir)/libclang_rt.fuzzer*"; }

# need PACKAGE CHECK...
need() {
    local package=$1
    shift
    "$@" || missing+=("$package")
}

test_python() {
    for python in python3 /usr/bin/python3; do
        if "$python" -c 'import jsonschema, numpy, pytest, xdist' 2>/dev/null; then
            echo "$python"
            return
        fi
    done
    return 1
}
has_test_python() { test_python >/dev/null; }

install_missing() {
    ((${#missing[@]})) || return 0
    local as_root=()
    ((EUID == 0)) || as_root=(sudo)
    if ! has apt-get || { ((EUID != 0)) && ! has sudo; }; then
        say "please install these (named as in Debian) and try again: ${missing[*]}"
        exit 1
    fi
    say "installing with apt: ${missing[*]}"
    "${as_root[@]}" apt-get update -qq >&2 || say "apt-get update failed; trying the lists at hand"
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --yes --no-install-recommends "${missing[@]}" >/dev/null || exit
    missing=()
}

# add_from_conda FOLDER FILE FALLBACK PACKAGE...
# Installs into $tools/FOLDER, unless FILE is there. Leaves a note when it fails, so that an offline
# machine does not wait for it on every run.
add_from_conda() {
    local prefix=$tools/$1 file=$2 fallback=$3
    shift 3
    [[ -z ${KERNGATE_NO_CONDA:-} && ! -e $prefix/$file && ! -e $prefix.failed ]] || return 0
    for manager in micromamba mamba conda; do
        has "$manager" || continue
        say "installing from conda-forge into $prefix: $*"
        mkdir -p "$tools"
        if ! "$manager" create --yes --quiet --prefix "$(cd "$tools" && pwd)/${prefix##*/}" \
            --override-channels --channel conda-forge "$@" >/dev/null; then
            rm -rf "$prefix"
            touch "$prefix.failed"
            say "that failed, so $fallback; remove $prefix.failed to try again"
        fi
        return
    done
}

# Unpacked and not installed, as installing it would start a web server on port 80.
add_nginx() {
    ! PATH=$tools/nginx/usr/sbin:$PATH:/usr/sbin has nginx && has apt-get || return 0
    say "unpacking apt's nginx into $tools/nginx"
    mkdir -p "$tools/nginx"
    (
        cd "$tools/nginx"
        apt-get download -qq nginx || { apt-get update -qq && apt-get download -qq nginx; } || exit
        dpkg-deb --extract nginx_*.deb . && rm nginx_*.deb
    ) >/dev/null 2>&1 || say "that failed, so the tests against nginx are skipped"
}

# An installed kerngate does not look in $tools. The build can do without, and Ubuntu 22.04 has none.
add_glslc_for_installing() {
    (
        need glslc has glslc
        install_missing
    ) || say "the build needs no more, but for Vulkan plug-ins an installed kerngate needs" \
        "GLSLC=$(realpath "$tools/vulkan/bin/glslc")"
}

for_build() {
    need build-essential has_header stdio.h
    need libcjson-dev has_header cjson/cJSON.h
    need libcurl4-openssl-dev has_header curl/curl.h
    need libvulkan1 has_library libvulkan.so.1
    need mesa-vulkan-drivers has_file '/usr/share/vulkan/icd.d/lvp_icd*.json'
    add_from_conda vulkan bin/glslc "the system's glslc is used" shaderc libvulkan-headers
    if [[ ! -x $tools/vulkan/bin/glslc ]]; then
        need libvulkan-dev has_header vulkan/vulkan.h
        need glslc has glslc
    fi
}

for_test() {
    for_build
    need libcmocka-dev has_file '/usr/include/cmocka.h'
    need vulkan-validationlayers has_file '/usr/share/vulkan/explicit_layer.d/*khronos_validation*.json'
    need python3-pytest has_test_python
    need python3-pytest-xdist has_test_python
    need python3-numpy has_test_python
    need python3-jsonschema has_test_python
    need git has git
    need groff-base has groff
    need pkg-config has pkg-config
    need zsh has zsh
    need cmark-gfm has cmark-gfm
    # Ubuntu's Chromium is a snap, which a container cannot run. The page's tests are skipped there.
    if grep -qsx ID=debian /etc/os-release; then
        need chromium has chromium
    fi
    need openssl has openssl
}

add_recent_lavapipe() {
    add_from_conda lavapipe lib/libvulkan_lvp.so "the tests of cooperative matrices are skipped" \
        mesa-lavapipe
}

for_lint() {
    for_test
    for tool in clang-format clang-tidy shellcheck; do
        need "$tool" has "$tool"
    done
    need node-typescript has tsc
    add_from_conda actionlint bin/actionlint "the workflow templates are not linted" actionlint
    [[ ! -x $tools/python/bin/ruff || ! -x $tools/python/bin/mypy ]] || return 0
    need python3-venv /usr/bin/python3 -c 'import ensurepip' 2>/dev/null
    install_missing
    say "installing ruff and mypy from PyPI into $tools/python"
    /usr/bin/python3 -m venv "$tools/python"
    "$tools/python/bin/pip" install --quiet ruff==0.14.10 mypy==1.19.1
}

case ${1:-} in
build)
    for_build
    install_missing
    add_glslc_for_installing
    ;;
test)
    for_test
    add_recent_lavapipe
    install_missing
    add_nginx
    ;;
lint) for_lint ;;
fuzz)
    for_build
    need clang has clang
    need libclang-rt-dev has_libfuzzer
    ;;
python) test_python ;;
*)
    say "usage: setup.sh build|test|lint|fuzz|python"
    exit 2
    ;;
esac
install_missing
