#!/usr/bin/env bash
# Builds a plug-in from its source, unless CACHE has that build:
#
#   build-plugin.sh SOURCE CACHE ENVIRONMENT-DIGEST
#
# kerngate runs this from beside itself, and reads {"build": NAME, "inputs": [PATH...]} or {} from
# descriptor 3. The build is CACHE/NAME.so, and is named by a digest of all that goes into it. Paths
# count as the source spells them, so checkouts with the same contents share a build.
# docs/plugins.md has the flags and variables.
#
# This keeps to macOS's bash 3.2 and to BSD's tools. That bash takes an empty array for an unset
# variable, which rules out `set -u`, and it drops `set -e` inside $(...).
set -eo pipefail

home=$(dirname "$(dirname "$0")")
main=./${1##*/}
cache=$2
environment_digest=$3
system=$(uname -s)
work=
answer='{}'
trap 'rm -rf "$work"; echo "$answer" 2>/dev/null >&3' EXIT
trap '' TTOU
# This process group is not the terminal's, so it has to notice that kerngate has gone.
{ read -r _ <&3 || kill -- "-$$"; } >/dev/null 2>&1 &

fail() {
    echo "$*" >&2
    exit 1
}

first_program() {
    local candidate
    for candidate; do
        command -v "$candidate" && return
    done
}

# ---- What the source asks for

sources=("$main")
flags=()
shader_flags=()
link_words=()

# comment_lines KEY: what follows `KEY:` in each comment that begins with it.
comment_lines() {
    LC_ALL=C tr -d '\r' <"$main" | LC_ALL=C sed -nE "s| *\\*/ *\$||; s|^[^[:alnum:]\"]+$1:||p"
    echo
}

# A shared library is looked for at run time where it was found now.
add_library_folder() {
    local folder
    link_words+=("-L$1")
    folder=$(cd -- "$1" 2>/dev/null && pwd -P) || return 0
    if [[ $system == Darwin ]]; then
        link_words+=(-Xlinker -rpath -Xlinker "$folder")
    else
        export LD_RUN_PATH=${LD_RUN_PATH:+$LD_RUN_PATH:}$folder # nvcc would split a flag at spaces
    fi
}

add_word() {
    case $1 in
    -L?*) add_library_folder "${1#-L}" ;;
    -l?*) link_words+=("$1") ;;
    -[ID]?*) flags+=("$1") shader_flags+=("$1") ;;
    -*) flags+=("$1") ;;
    *.c | *.cc | *.cpp | *.cu) sources+=("$1") ;;
    *.a | *.o) link_words+=("$1") ;;
    *.so | *.dylib)
        add_library_folder "$(dirname "$1")"
        if [[ $system == Darwin ]]; then link_words+=("$1"); else link_words+=("-l:${1##*/}"); fi
        ;;
    *) flags+=("$1") ;;
    esac
}

read_build_lines() {
    local words word
    while read -ra words; do
        for word in "${words[@]}"; do add_word "$word"; done
    done < <(comment_lines kerngate-build)
}

# option_values OPTION WORD...: each value of an option such as -I, with or without a space.
option_values() {
    local option=$1 word previous=
    shift
    for word; do
        if [[ $previous == "$option" ]]; then
            echo "$word"
        elif [[ $word == "$option"?* ]]; then
            echo "${word#"$option"}"
        fi
        previous=$word
    done
}

# ---- Compilers

targets=()
# The first of these that the source compiles for is built too, with PTX for all later cards. That
# tells `check` whose limits to hold the kernels to.
spare_architectures=()

with_ptx() {
    echo "-gencode=arch=compute_$1,code=[sm_$1,compute_$1]"
}

# The newest architecture that nvcc knows and that is no newer than a card's.
nearest_architecture() {
    local known best=
    for known in $architectures; do
        ((known > $1 || known < ${best:-0})) || best=$known
    done
    echo "$best"
}

# From Hopper on, a card's own instructions need the target with an "a". A card that nvcc does not
# know gets PTX, which its driver compiles.
choose_targets() {
    local cards card nearest architectures
    cards=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null |
        sed -nE 's/^([0-9]+)\.([0-9])$/\1\2/p' | sort -nu) || true
    architectures=$("${compiler[@]}" --list-gpu-arch | sed -nE 's/^compute_([0-9]+)$/\1/p')
    for card in $cards; do
        nearest=$(nearest_architecture "$card")
        if [[ $nearest == "$card" ]]; then
            ((card < 90)) || card+=a
            targets+=("-gencode=arch=compute_$card,code=sm_$card")
        elif [[ -n $nearest ]]; then
            targets+=("-gencode=arch=compute_$nearest,code=compute_$nearest")
        fi
    done
    [[ -z $cards || ${#targets[@]} != 0 ]] ||
        fail "${compiler[0]} is too new to build for sm_$card; NVCC names an older toolkit's"
    spare_architectures=(75 80)
    if [[ -z $cards ]]; then
        targets=("$(with_ptx 80)")
        spare_architectures=(75)
    fi
}

choose_c_compiler() {
    local own runtime=-lstdc++
    read -ra compiler <<<"${CC:-cc}"
    command -v "${compiler[0]}" >/dev/null || fail "${compiler[0]} was not found; CC names a C compiler"
    read -ra own <<<"${CFLAGS--O2 -g}"
    flags=(-fPIC -fvisibility=hidden -Wall "${own[@]}" "${flags[@]}")
    if [[ $system == Darwin ]]; then
        runtime=-lc++
        link_words+=(-undefined dynamic_lookup) # the calls of kerngate.h are the executable's
    fi
    [[ "${sources[*]} " != *.c[cp]* ]] || link_words+=("$runtime")
}

choose_cuda_compiler() {
    local own names_target=' (-arch|-gencode|--gpu-architecture|--generate-code)'
    read -ra compiler <<<"${NVCC:-$(first_program nvcc "${CUDA_HOME:-/usr/local/cuda}/bin/nvcc" || echo nvcc)}"
    command -v "${compiler[0]}" >/dev/null ||
        fail "${compiler[0]} was not found; install the CUDA toolkit, or set NVCC"
    read -ra own <<<"${NVCCFLAGS--O3 -lineinfo}"
    flags=(-std=c++17 "-Xcompiler=-fPIC,-fvisibility=hidden" "${own[@]}" "${flags[@]}")
    [[ " ${flags[*]} $NVCC_PREPEND_FLAGS $NVCC_APPEND_FLAGS" =~ $names_target ]] || choose_targets
}

# ---- Shaders

# For each header that can be made: its name in an #include, its shader, and that shader's own
# flags. The header is a stub until a build is due, and the compiler tells which are included.
shader_names=()
shader_files=()
shader_words=()
included=() # positions in those lists

# find_shader FOLDER FILE...: the first of the files in that folder, the source's, or one of -I.
find_shader() {
    local first=$1 folder file
    shift
    while IFS= read -r folder; do
        for file; do
            [[ $file == /* ]] || file=$folder/$file
            [[ ! -f $file ]] || { echo "$file" && return; }
        done
    done <<<"$(printf '%s\n' "$first" . && option_values -I "${flags[@]}")"
    return 1
}

is_shader_name() {
    local name
    for name in "${shader_names[@]}"; do
        [[ $name != "$1" ]] || return 0
    done
    return 1
}

add_shader() {
    shader_names+=("$1") shader_files+=("$2") shader_words+=("$3")
    mkdir -p "$(dirname "$headers/$1")"
    echo '#include "kerngate.h"' >"$headers/$1.spv.h"
}

read_shader_lines() {
    local name file words found
    while read -r name file words; do
        [[ -n $name ]] || continue
        [[ $name != *[!A-Za-z0-9_]* && -n $file && $file != -* ]] ||
            fail "$main: kerngate-shader takes a NAME of letters, digits and _, a FILE, and flags"
        ! is_shader_name "$name" || fail "$main: two kerngate-shader lines name $name"
        found=$(find_shader . "$file") || fail "$main: there is no $file, here or in a folder of -I"
        [[ $file != *.spv || -z $words ]] || fail "$main: $file is compiled already, so it takes no flags"
        add_shader "$name" "$found" "$words"
    done < <(comment_lines kerngate-shader)
}

# offer_shaders FOLDER: for each header NAME.spv.h on standard input. A name that leads to no shader
# may be in a comment, and is otherwise the compiler's to complain of.
offer_shaders() {
    local name found
    while IFS= read -r name || [[ -n $name ]]; do
        name=${name%.spv.h}
        [[ $name != /* && $name != *"$above"* ]] || continue
        ! is_shader_name "$name" || continue
        ! found=$(find_shader "$1" "$name.comp" "$name.spv") || add_shader "$name" "$found" ""
    done
}

offer_shaders_named_in() {
    local quoted='s/.*["<]([^"<>]+\.spv\.h)[">].*/\1/p'
    [[ ! -f $1 ]] || offer_shaders "$(dirname -- "$1")" < <(LC_ALL=C sed -nE "$quoted" <"$1")
}

# A header's includes, and those that a macro spells, show only when the compiler misses one.
offer_missed_shaders() {
    local file before=${#shader_names[@]}
    while IFS= read -r file; do
        offer_shaders_named_in "$file"
    done < <(LC_ALL=C sed -nE 's/^([^:]+):[0-9]+:.*\.spv\.h.*/\1/p' "$work/messages")
    offer_shaders . < <(LC_ALL=C grep -oE "[^ \"'<>:]+\\.spv\\.h" "$work/messages")
    ((${#shader_names[@]} > before))
}

# Two shaders of one name would be one symbol, and the linker would drop either.
include_shader() {
    local other
    for other in "${included[@]}"; do
        [[ $other != "$1" ]] || return 0
        [[ ${shader_names[other]##*/} != "${shader_names[$1]##*/}" ]] ||
            [[ ${shader_files[other]} -ef ${shader_files[$1]} && ${shader_words[other]} == "${shader_words[$1]}" ]] ||
            fail "${shader_files[other]} and ${shader_files[$1]} would have one name; give one another in a kerngate-shader line"
    done
    included+=("$1")
}

# A header that lies beside its shader is included in place of ours, so it has to be the same.
made_by_hand=()
note_header() {
    local at
    for at in "${!shader_names[@]}"; do
        if [[ $1 -ef $headers/${shader_names[at]}.spv.h ]]; then
            include_shader "$at"
            return
        elif [[ $1 -ef ${shader_files[at]%/*}/${shader_names[at]##*/}.spv.h ]]; then
            made_by_hand[at]=$1
            include_shader "$at"
            return
        fi
    done
    inputs+=("$1")
}

# run_on_shader POSITION COMMAND...: adds the shader's flags to the command.
run_on_shader() {
    local words
    read -ra words <<<"${shader_words[$1]}"
    shift
    "$@" "${shader_flags[@]}" "${words[@]}"
}

# A shader that cannot be preprocessed says why when it is compiled.
preprocess_shader() {
    [[ ${shader_files[$1]} == *.spv ]] ||
        run_on_shader "$1" "$GLSLC" --target-env=vulkan1.2 -E "${shader_files[$1]}" 2>&1 || true
}

compile_shader() {
    local header=$headers/${shader_names[$1]}.spv.h theirs=${made_by_hand[$1]}
    run_on_shader "$1" "$home/scripts/embed-shader.sh" "${shader_files[$1]}" "$header" \
        "--name=${shader_names[$1]##*/}"
    [[ -z $theirs ]] || cmp -s "$theirs" "$header" ||
        fail "$theirs is not what ${shader_files[$1]} compiles to, and would be included instead; remove it"
}

# ---- What goes into the build

inputs=()
needs_glslc=

find_included_files() {
    local rule words word
    until rule=$("${compiler[@]}" "${flags[@]}" "${targets[@]}" "-I$headers" -M -MT rule "$1" 2>"$work/messages"); do
        offer_missed_shaders && continue
        cat "$work/messages" >&2
        ! grep -q '\.spv\.h' "$work/messages" ||
            echo "NAME.spv.h is made from a NAME.comp or NAME.spv, found as a header would be" >&2
        exit 1
    done
    # shellcheck disable=SC2162 # backslashes are to join lines and escape spaces, as in make
    read -a words <<<"${rule#*:}"
    for word in "${words[@]}"; do
        word=${word//\$\$/\$}
        if [[ $word == *.spv.h ]]; then
            note_header "$word"
        elif [[ $word != "$work"/* ]]; then
            inputs+=("$word")
        fi
    done
}

find_shader_inputs() {
    local file
    inputs+=("${shader_files[$1]}")
    [[ ${shader_files[$1]} != *.spv ]] || return 0
    command -v "$GLSLC" >/dev/null ||
        fail "$GLSLC was not found; install the shader compiler glslc, or set GLSLC"
    needs_glslc=yes
    while IFS= read -r file; do
        [[ ! -f $file ]] || inputs+=("$file")
    done < <(preprocess_shader "$1" | LC_ALL=C sed -nE 's/^#line [0-9]+ "(.*)"$/\1/p' | sort -u)
}

# The linker takes a library from the first folder that has it in any form.
find_library() {
    local folder file=lib$1.a
    [[ $1 != :* ]] || file=${1#:}
    while IFS= read -r folder; do
        [[ ! -f $folder/$file ]] || { inputs+=("$folder/$file") && return; }
        [[ ! -f $folder/lib$1.so && ! -f $folder/lib$1.dylib ]] || return 0
    done <<<"$(option_values -L "${flags[@]}" "${link_words[@]}" && echo "$LIBRARY_PATH" | tr : '\n')"
}

find_inputs() {
    local word
    for word in "${sources[@]}"; do offer_shaders_named_in "$word"; done
    for word in "${sources[@]}"; do find_included_files "$word"; done
    for word in "${included[@]}"; do find_shader_inputs "$word"; done
    while IFS= read -r word; do
        find_library "$word"
    done < <(option_values -l "${flags[@]}" "${link_words[@]}")
    # Objects, archives, files of options and linker scripts.
    for word in "${flags[@]}" "${link_words[@]}"; do
        [[ -f $word ]] || word=${word##*[@=,]}
        [[ ! -f $word ]] || inputs+=("$word")
    done
}

# A compiler that is a script can heed any variable.
describe_compiler() {
    local program
    program=$(command -v "$1")
    "$@" --version
    [[ ! -f $program ]] || cksum <"$program"
    [[ ! -f $program || $(od -An -N2 -tx1 <"$program" | tr -d ' \n') != 2321 ]] || echo "$environment_digest"
}

describe_build() {
    local at
    printf '%s\n' "${compiler[@]}" "${flags[@]}" "${targets[@]}" "${spare_architectures[*]}" "${sources[@]}" "${link_words[@]}"
    uname -sm
    [[ ${flags[*]} != *native* ]] || uname -n
    describe_compiler "${compiler[@]}"
    [[ -z $uses_cuda ]] || "${NVCC_CCBIN:-gcc}" --version 2>&1 || true
    [[ -z $needs_glslc ]] || describe_compiler "$GLSLC"
    env | grep -E '^(NVCC_|GCC_|CCC_|MACOSX_|(LIBRARY_PATH|LD_RUN_PATH|COMPILER_PATH|SDKROOT)=)' | sort || true
    cat "$0" "$home/scripts/embed-shader.sh" "$headers/kerngate.h"
    "$hasher" -- "${inputs[@]}"
    for at in "${included[@]}"; do
        printf '%s\n' "${shader_names[at]}" "${shader_words[at]}"
        [[ -z ${made_by_hand[at]} ]] || cat "${made_by_hand[at]}"
        preprocess_shader "$at"
    done
}

# Sets `digest`, in the form of the cache's names.
take_digest() {
    describe_build >"$work/description"
    digest=$("$hasher" <"$work/description")
    digest=${digest:0:16}-${digest:16:16}
}

# ---- The build

link() {
    "${compiler[@]}" "${flags[@]}" "${targets[@]}" "$@" "-I$headers" -shared -o "$work/plugin.so" \
        "${sources[@]}" "${link_words[@]}" -lm
}

compile() {
    local at spare
    for at in "${included[@]}"; do compile_shader "$at"; done
    for spare in "${spare_architectures[@]}"; do
        if link "$(with_ptx "$spare")" --threads=0 2>"$work/messages"; then
            cat "$work/messages" >&2
            return
        fi
    done
    link
    [[ -z $spare ]] || echo "kerngate: ${main#./} does not compile for sm_$spare, so it needs a later card" >&2
}

# Tools that were named relative to the user's folder are to be found from the source's too.
for variable in CC NVCC GLSLC; do
    [[ ${!variable} != [!/]*/* || ! -x ${!variable} ]] || declare "$variable=$PWD/${!variable}"
done
export GLSLC=${GLSLC:-$(first_program "$home/tools/glslc" glslc || echo glslc)}
hasher=$(first_program sha256sum shasum) || fail "neither sha256sum nor shasum was found"
# nvcc reads commas and dollars in a path as syntax, so it sees neither ours nor the cache's.
work=$(mktemp -d "${TMPDIR:-/tmp}/kerngate.XXXXXX")
work=$(cd "$work" && pwd -P)
unset CDPATH
cd "$(dirname "$1")"
# So deep that an #include which climbs out of the source's folder stays inside ours.
headers=$work/1/2/3/4/5/6/7/8/9/10/11/12
above=../../../../../../../../../../../../..
mkdir -p "$headers"
cp "$home/include/kerngate.h" "$headers"

read_build_lines
uses_cuda=
[[ "${sources[*]} " != *".cu "* ]] || uses_cuda=yes
if [[ -n $uses_cuda ]]; then choose_cuda_compiler; else choose_c_compiler; fi
read_shader_lines
find_inputs
take_digest
build=$digest

# Jobs that build at once work apart, and a file has its name only when it is whole.
if [[ -e $cache/$build.so ]]; then
    touch -c "$cache/$build.so" 2>/dev/null || true
else
    [[ ! -t 2 ]] || echo "kerngate: building ${main#./}" >&2
    compile
    take_digest
    [[ $digest == "$build" ]] || fail "${main#./} or one of its inputs changed during the build"
    cp "$work/plugin.so" "$cache/$build.${work##*.}"
    mv -f "$cache/$build.${work##*.}" "$cache/$build.so"
fi
list=$(printf '%s\n' "${inputs[@]}" | LC_ALL=C sed 's/[\\"]/\\&/g; s/.*/"&"/' | LC_ALL=C paste -sd, -)
answer="{\"build\": \"$build\", \"inputs\": [$list]}"
