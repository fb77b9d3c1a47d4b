"""Plug-ins that are given as source, and the cache of their builds."""

import os
import shutil
import signal
import subprocess

import pytest
from driver import wait_until
from project import KERNEL, ROOT, Project

PROBLEM = ROOT / "tests/plugins/probe/problem.c"
LABELLED = """
/* kerngate-build: -Iheaders more.c -L. -lstored */
#include <stdio.h>
#include "kerngate.h"
#include "a label.h"
#include "shaders/pass.spv.h"
int more(void), stored(void);
static char summary[64];
static kg_status launch(kg_case *c) { return KG_OK; }
__attribute__((constructor(101))) static void label(void) {
    sprintf(summary, "%d %d %d %d", LABEL, more(), stored(), FLAG);
}
KG_VARIANT(.problem = "copy", .backend = "vulkan", .name = "mine", .summary = summary,
           .launch = launch, .shaders = {&pass_shader});
"""
PLAIN = """
#include "kerngate.h"
static kg_status launch(kg_case *c) { return BODY; }
KG_VARIANT(.problem = "copy", .backend = "vulkan", .name = "mine", .launch = launch);
"""
# Notes each build, and holds it up for as long as the file `hold` exists.
COMPILER = """#!/bin/sh
top=$(dirname "$0")
case "$*" in
--version) cat "$top/version" ;;
*-shared*) echo $$ >>"$top/builds"; while [ -e "$top/hold" ]; do sleep 0.02; done ;;
esac
exec cc "$@"
"""


@pytest.fixture
def kg(kg):
    kg.write("cc.sh", COMPILER).chmod(0o755)
    kg.write("version", "1")
    kg.write("builds", "")
    kg.environment |= {"KERNGATE_CACHE_DIR": str(kg.folder / "the $cache"), "CC": "./cc.sh"}
    return kg


def builds(kg):
    return (kg.folder / "builds").read_text().split()


def listed(kg, source, **options):
    done = kg("list", "copy/vulkan/mine", "--plugin", source, "--format", "json", **options)
    return done.json["problems"][0]["variants"][0]


def test_a_build_is_repeated_when_anything_in_it_changes_and_only_then(kg):
    folder = kg.folder / "it's a $folder"

    def store(number):
        kg.write(folder / "stored.c", f"int stored(void) {{ return {number}; }}")
        archive = "cc -fPIC -c stored.c && ar rc libstored.a stored.o"
        subprocess.run(archive, shell=True, cwd=folder, check=True)

    def summary(built):
        source = folder / "mine.c"
        found = listed(kg, source)
        assert len(builds(kg)) == built
        assert found["plugin"] == str(source)
        return found["summary"]

    kg.write(folder / "mine.c", LABELLED)
    kg.write(folder / "headers/a label.h", "#define LABEL 1")
    kg.write(folder / "more.c", "int more(void) { return 1; }")
    kg.write(folder / "headers/size.glsl", "layout(local_size_x = 1) in;")
    kg.write(folder / "shaders/pass.comp", '#version 450\n#include "size.glsl"\nvoid main() {}')
    kg.write(folder / "unrelated.comp", "not a shader")
    store(1)
    kg.environment["CFLAGS"] = "-DFLAG=1"
    assert summary(1) == "1 1 1 1"
    os.utime(folder / "mine.c")
    assert summary(1) == "1 1 1 1"
    kg.write(folder / "headers/a label.h", "#define LABEL 2")
    assert summary(2) == "2 1 1 1"
    kg.write(folder / "more.c", "int more(void) { return 2; }")
    assert summary(3) == "2 2 1 1"
    store(2)
    assert summary(4) == "2 2 2 1"
    kg.environment["CFLAGS"] = "-DFLAG=2"
    assert summary(5) == "2 2 2 2"
    kg.write(folder / "headers/size.glsl", "layout(local_size_x = 2) in;")
    summary(6)
    kg.write("version", "2")
    summary(7)
    kg.write(folder / "shaders/pass.spv.h", '#include "kerngate.h"')
    kg.write("version", "3")
    assert "would be included instead" in kg("build", folder / "mine.c", status=2).stderr


def test_a_shared_library_beside_the_source_is_found_at_run_time(kg):
    kg.write("my lib/f.c", "int f(void) { return 0; }")
    subprocess.run(
        "cc -shared -fPIC f.c -o libf.so", shell=True, cwd=kg.folder / "my lib", check=True
    )
    kg.write(
        "my lib/mine.c", "// kerngate-build: libf.so\nint f(void);" + PLAIN.replace("BODY", "f()")
    )
    assert listed(kg, "my lib/mine.c")["unavailable"] is None


def test_two_jobs_build_one_source_at_once(kg):
    kg.write("mine.c", PLAIN.replace("BODY", "KG_OK"))
    hold = kg.write("hold", "")
    jobs = [kg.start("list", "copy/vulkan/mine", "--plugin", "mine.c") for _ in range(2)]
    wait_until(lambda: len(builds(kg)) == 2)
    hold.unlink()
    assert all("copy/vulkan/mine" in job.communicate()[0] for job in jobs)
    assert sorted(path.suffix for path in (kg.folder / "the $cache/plugins").iterdir()) == [
        ".lock",
        ".so",
    ]


def test_a_source_that_changes_during_its_build_is_not_cached(kg):
    kg.write("mine.c", PLAIN.replace("BODY", "KG_OK"))
    hold = kg.write("hold", "")
    job = kg.start("build", "mine.c")
    wait_until(lambda: builds(kg))
    kg.write("mine.c", PLAIN.replace("BODY", "KG_FAILED"))
    hold.unlink()
    assert "changed during the build" in job.communicate()[1]
    assert job.returncode == 2
    assert not list(kg.folder.rglob("*.so"))


def test_a_build_ends_with_kerngate(kg):
    kg.write("mine.c", PLAIN.replace("BODY", "KG_OK"))
    kg.write("hold", "")
    scratch = kg.folder / "scratch"
    scratch.mkdir()
    job = kg.start("build", "mine.c", env={"TMPDIR": str(scratch)})
    wait_until(lambda: builds(kg))
    job.send_signal(signal.SIGKILL)
    job.communicate(timeout=60)  # the compiler holds its standard error
    assert not list(scratch.iterdir())


@pytest.mark.parametrize(
    ("source", "variables", "words"),
    [
        (PLAIN.replace("BODY", "nonesuch"), {}, ["mine.c:3", "nonesuch", "it does not build"]),
        ('#include "bad.spv.h"', {}, ["bad.comp:2: error", "it does not build"]),
        ('#include "bad.spv.h"', {"GLSLC": "nonesuch"}, ["nonesuch was not found", "set GLSLC"]),
        ("", {"CC": "nonesuch"}, ["nonesuch was not found"]),
        ("// kerngate-build: kernel.cu", {"NVCC": "nonesuch"}, ["install the CUDA toolkit"]),
        ("// kerngate-build: $(touch made)", {}, ["it does not build"]),
        ("int f(void);" + PLAIN.replace("BODY", "f()"), {}, ["mine.c: undefined symbol: f; link"]),
        ("int kg_f(void);" + PLAIN.replace("BODY", "kg_f()"), {}, ["kg_f", "newer kerngate.h"]),
        (PLAIN.replace("BODY", "0") + PLAIN.splitlines()[-1], {}, ["mine is in", "mine.c twice"]),
    ],
    ids=["c", "shader", "glslc", "cc", "nvcc", "shell", "symbol", "call", "twice"],
)
def test_a_source_that_cannot_be_used_says_why(kg, source, variables, words):
    kg.write("mine.c", source)
    kg.write("bad.comp", "#version 450\nvoid main() { nonesuch; }")
    done = kg("list", "--plugin", "mine.c", env=variables, status=2)
    assert all(part in done.stderr for part in words), done.stderr
    assert not done.stdout
    assert not (kg.folder / "made").exists()


# Knows sm_75 to sm_90, and notes the targets of each build that it lets pass.
NVCC = """#!/bin/sh
case "$*" in
--list-gpu-arch) printf 'compute_%s\\n' 75 90 80 86 ;;
--version) ;;
*-M*) echo rule: mine.cu ;;
*compute_${REFUSES:-none}*) echo "ptxas: a feature needs sm_80" >&2; exit 1 ;;
*) printf '%s\\n' "$@" | sed -nE 's/^-(gencode=arch=|arch=)//p' >targets
   while [ "$1" != -o ]; do shift; done; touch "$2" ;;
esac
"""
HOPPER = "compute_90a,code=sm_90a"
EITHER = "compute_{0},code=[sm_{0},compute_{0}]"


@pytest.mark.parametrize(
    ("cards", "variables", "targets"),
    [
        ("9.0 8.6 9.0", {}, ["compute_86,code=sm_86", HOPPER, EITHER.format(75)]),
        (
            "8.0 12.0",
            {},
            ["compute_80,code=sm_80", "compute_90,code=compute_90", EITHER.format(75)],
        ),
        (
            "7.5 12.0",
            {},
            ["compute_75,code=sm_75", "compute_90,code=compute_90", EITHER.format(75)],
        ),
        ("6.1 8.9", {}, ["compute_86,code=compute_86", EITHER.format(75)]),
        ("9.0", {"REFUSES": "75"}, [HOPPER, EITHER.format(80)]),
        ("9.0", {"REFUSES": "[78]"}, [HOPPER]),
        ("", {}, [EITHER.format(80), EITHER.format(75)]),
        ("", {"REFUSES": "75"}, [EITHER.format(80)]),
        ("9.0", {"NVCCFLAGS": "-arch=sm_75"}, ["sm_75"]),
        ("6.1", {}, None),
    ],
)
def test_cuda_is_built_to_run_on_the_cards_that_are_there(kg, cards, variables, targets):
    kg.write("bin/nvidia-smi", f"#!/bin/sh\nprintf '%s\\n' {cards}").chmod(0o755)
    kg.write("bin/nvcc", NVCC).chmod(0o755)
    kg.write("mine.cu", "")
    variables = {"PATH": f"{kg.folder}/bin:{os.environ['PATH']}", "NVCC": "", **variables}
    done = kg("build", "mine.cu", env=variables, status=0 if targets else 2)
    if targets:
        assert (kg.folder / "targets").read_text().split() == targets
    assert ("too new to build for sm_61" in done.stderr) == (not targets)
    assert ("so it needs a later card" in done.stderr) == (
        "REFUSES" in variables and len(targets) == 1
    )


SHADER = '#version 450\n#include "size.glsl"\nvoid main() {}\n'
# Its summary is the first size of each shader's work group, from OpExecutionMode LocalSize.
SIZES = """
#include <stdio.h>
#include <string.h>
#include "kerngate.h"
static char summary[64];
static kg_status launch(kg_case *c) { return KG_OK; }
__attribute__((constructor(101))) static void label(void) {
    const kg_shader *all[] = {%s};
    for (size_t i = 0; i < KG_COUNT(all); i++)
        for (size_t at = 5; at < all[i]->bytes / 4; at += all[i]->code[at] >> 16)
            if (all[i]->code[at] == (6 << 16 | 16) && all[i]->code[at + 2] == 17)
                sprintf(summary + strlen(summary), "%%s=%%u ", all[i]->name, all[i]->code[at + 3]);
}
KG_VARIANT(.problem = "copy", .backend = "vulkan", .name = "mine", .summary = summary,
           .launch = launch);
"""
TREE = """\ufeff// kerngate-build: -I../../src/vulkan/shaders -I../../prebuilt -I../../include\r
// kerngate-shader: narrow fill.comp -DSIZE=2\r
/* kerngate-shader: wide ../../src/vulkan/shaders/fill.comp -DSIZE=64 */
#include "narrow.spv.h"
#include "wide.spv.h"
#include "fill.spv.h"
#include "../../src/vulkan/shaders/far.spv.h"
#include "ready.spv.h"
#include "library/all.h"
// #include "gone.spv.h"
"""


def shader_tree(kg):
    size = "#ifndef SIZE\n#define SIZE 8\n#endif\nlayout(local_size_x = SIZE) in;\n"
    kg.write("src/vulkan/shaders/size.glsl", size)
    for name in ("fill", "far"):
        kg.write(f"src/vulkan/shaders/{name}.comp", SHADER)
    kg.write("include/library/all.h", '#include "beside.spv.h"')
    kg.write("include/library/beside.comp", SHADER)
    prebuild(kg, 5)
    names = ("narrow", "wide", "fill", "far", "ready", "beside")
    kg.write("tools/bench/mine.c", TREE + SIZES % ", ".join(f"&{name}_shader" for name in names))


def prebuild(kg, size):
    (kg.folder / "prebuilt").mkdir(exist_ok=True)
    source = "src/vulkan/shaders/fill.comp"
    command = [os.environ.get("GLSLC", "glslc"), f"-DSIZE={size}", source]
    subprocess.run([*command, "-o", "prebuilt/ready.spv"], cwd=kg.folder, check=True)


def test_shaders_are_found_and_compiled_as_a_real_tree_has_them(kg):
    def sizes(built):
        summary = listed(kg, "tools/bench/mine.c")["summary"]
        assert len(builds(kg)) == built
        return summary.strip()

    shader_tree(kg)
    assert sizes(1) == sizes(1) == "narrow=2 wide=64 fill=8 far=8 ready=5 beside=8"
    prebuild(kg, 6)
    assert sizes(2) == "narrow=2 wide=64 fill=8 far=8 ready=6 beside=8"
    size = kg.folder / "src/vulkan/shaders/size.glsl"
    size.write_text(size.read_text().replace("8", "9"))
    assert sizes(3) == "narrow=2 wide=64 fill=9 far=9 ready=6 beside=9"


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ('#include "absent.spv.h"', "made from a NAME.comp or NAME.spv"),
        ('#include "text.spv.h"', "text.spv is not a whole SPIR-V module"),
        ('#include "a/same.spv.h"\n#include "b/same.spv.h"', "would have one name"),
        ("// kerngate-shader: one absent.comp", "there is no absent.comp"),
        ("// kerngate-shader: a/same.comp -DX", "takes a NAME"),
        ("// kerngate-shader: one text.spv -DX", "takes no flags"),
        ("// kerngate-shader: one a/same.comp\n// kerngate-shader: one b/same.comp", "name one"),
    ],
)
def test_a_shader_that_cannot_be_had_says_why(kg, source, words):
    for name in ("a/same.comp", "b/same.comp", "text.spv"):
        kg.write(name, "#version 450\nvoid main() {}")
    kg.write("mine.c", source)
    assert words in kg("build", "mine.c", status=2).stderr


# Takes the options of Apple's linker that it must be given, and refuses GNU's.
APPLE_COMPILER = """#!/bin/sh
case "$*" in
*-l:* | *-lstdc++*) exit 1 ;;
*-shared*"-undefined dynamic_lookup"*) ;;
*-shared*) echo "Undefined symbols: _kg_register_variant" >&2; exit 1 ;;
esac
unset LD_RUN_PATH
for word; do
    shift
    case $word in -undefined | dynamic_lookup | -lc++) ;; *) set -- "$@" "$word" ;; esac
done
PATH=$REAL_PATH exec cc "$@"
"""
MACOS_TOOLS = "bash cat cksum cmp cp dirname env grep mkdir mktemp mv od paste rm sed shasum sort"


def test_a_build_needs_only_the_tools_and_linker_options_of_macos(kg):
    if not shutil.which("shasum"):
        pytest.skip("shasum, which comes with Perl, is not installed")
    kg.write("bin/uname", "#!/bin/sh\necho Darwin").chmod(0o755)
    kg.write("bin/cc", APPLE_COMPILER).chmod(0o755)
    for tool in [*MACOS_TOOLS.split(), "touch", "tr", "wc"]:
        (kg.folder / "bin" / tool).symlink_to(shutil.which(tool))
    shader_tree(kg)
    kg.write("tools/bench/f.c", "int f(void) { return 0; }")
    kg.write("tools/bench/more.cc", 'extern "C" int f(); int g() { return f(); }')
    library = "cc -shared -fPIC f.c -Wl,-soname,libf.dylib -o libf.dylib"
    subprocess.run(library, shell=True, cwd=kg.folder / "tools/bench", check=True)
    with (kg.folder / "tools/bench/mine.c").open("a") as source:
        source.write("// kerngate-build: more.cc libf.dylib")
    variables = {
        "PATH": str(kg.folder / "bin"),
        "REAL_PATH": os.environ["PATH"],
        "GLSLC": shutil.which(os.environ.get("GLSLC", "glslc")),
        "CC": "",
        "BASH_COMPAT": "3.2",
    }
    summary = listed(kg, "tools/bench/mine.c", env=variables)["summary"]
    assert summary.strip() == "narrow=2 wide=64 fill=8 far=8 ready=5 beside=8"


def test_build_writes_a_library_and_spares_the_source(kg):
    kg.write("src/mine.c", PLAIN.replace("BODY", "KG_OK"))
    kg("build", "src/mine.c")
    assert listed(kg, "mine.so")["name"] == "mine"
    assert "a source's name" in kg("build", "src/mine.c", "-o", "src/mine.c", status=2).stderr
    assert "No such file" in kg("build", "gone.c", status=2).stderr


def test_sources_are_sides_and_commits_that_leave_them_alone_share_a_build(kg):
    kg.environment["CC"] = str(kg.folder / "cc.sh")
    count = kg.folder / "builds"
    project = Project(kg)
    shutil.copy(PROBLEM, kg.folder)

    def write(name, factor):
        head = f'// kerngate-build: problem.c -DFACTOR={factor} -DNAME="mine"'
        kg.write(name, head + KERNEL)

    commits = []
    for factor in (1, 1, "(", 1, 2, 2):
        write("mine.c", factor)
        commits.append(project.commit(1))
    quick = ["--trials", 3, "--format", "json"]
    found = kg("bisect", "--plugin", "mine.c", "--good", commits[0], "--bad", "HEAD", *quick)
    assert found.json["commit"] == commits[4]
    write("other.c", 1)
    done = kg("ab", "--base", "other.c", "--new", "mine.c", *quick, status=1)
    assert [round(row["ratio"]) for row in done.json["rows"]] == [2]
    assert (
        len(count.read_text().split()) <= 4
    )  # with the commit that does not build, if it is tried
