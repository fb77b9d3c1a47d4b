#!/usr/bin/env bash
# bisect_benchmark.sh KERNGATE BACKEND [LAUNCHES]: does `bisect` find a small step on a real device?
#
# It makes a repository of 64 commits, in which a copy kernel is launched LAUNCHES times (33), and
# from a random commit on once more: a step of 3%. It exits 0 if `bisect` names that commit.
set -euo pipefail

if (($# < 2)) || [[ $2 != cuda && $2 != vulkan ]]; then
    echo "usage: bisect_benchmark.sh KERNGATE cuda|vulkan [LAUNCHES]" >&2
    exit 2
fi
kerngate=$(realpath -- "$1") backend=$2 launches=${3:-33}
source=mine.cu between=
[[ $backend == cuda ]] || source=mine.c between='kg_barrier(c);'

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
export KERNGATE_CACHE_DIR=$folder/cache GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
cd "$folder"
"$kerngate" new mine --problem copy --backend "$backend" >/dev/null 2>&1
cd mine
sed -i -e 's/\.launch = launch/.launch = repeat/' -e '/^KG_VARIANT/i #include "repeat.h"' "$source"
git init -q

# commit NUMBER LAUNCHES: each has a source, and so a build, of its own.
commit() {
    cat >repeat.h <<END
/* commit $1 */
static kg_status repeat(kg_case *c) {
    for (int i = 0; i < $2; i++) {
        launch(c);
        $between
    }
    return KG_OK;
}
END
    git add .
    git -c user.name=benchmark -c user.email=benchmark@example.invalid commit -qm "Commit $1"
}

step=$((1 + RANDOM % 64))
for number in {0..64}; do
    commit "$number" $((launches + (number >= step)))
done
culprit=$(git rev-parse "HEAD~$((64 - step))")

SECONDS=0
"$kerngate" bisect --good HEAD~64 --bad HEAD --plugin "$source" --device "$backend" --cache hot \
    "copy/$backend/mine/bytes=4Mi" --format json >../found.json || true
cat ../found.json
if python3 -c 'import json, sys; sys.exit(json.load(sys.stdin)["commit"] != sys.argv[1])' \
    "$culprit" <../found.json; then
    echo "right: commit $step of 64, after $SECONDS s" >&2
else
    echo "WRONG: the step is at commit $step of 64, $culprit" >&2
    exit 1
fi
