"""`check` on bugs that a lucky run hides, on a scripted card."""

import shlex
import subprocess
import textwrap

import pytest
from benches import bench
from driver import devices, sets, suite

H200 = {"sm_count": 132, "compute_capability": 90}
SMALL = "rows=4,columns=64"


@pytest.fixture
def lucky(kg):
    kg.environment |= devices(H200)

    def lucky(command, *arguments, **options):
        return kg(command, *kg.plugin("lucky"), "--format", "json", *arguments, **options)

    return lucky


def find(kg, lucky, name, *arguments):
    """The variant's finding, once its own command has reproduced it."""
    (found,) = lucky("check", f"scaled/*/{name}", *arguments, status=3).json["findings"]
    again = kg(*shlex.split(found["reproduce"])[1:], "--format", "json", status=3)
    assert again.json["findings"][0]["status"] == found["status"]
    assert again.json["findings"][0].get("provoked") == found.get("provoked")
    return found


def tried(done):
    return {each["what"] for each in done.json["coverage"] if "why_not" not in each}


def not_tried(done):
    left = (each for each in done.json["coverage"] if "why_not" in each)
    return {each["what"]: (each.get("subject"), each["why_not"]) for each in left}


@pytest.mark.parametrize(
    ("name", "condition", "advice"),
    [
        ("prefetches", "unmapped-end", "reads past a buffer's end"),
        ("reads-halo", "unmapped-start", "reads before a buffer's start"),
        ("sums-all-lanes", "shared-poison", "shared memory that it has not written"),
        ("clears-in-block-0", "delays", "has a race"),
        ("reads-on-host", "graph", "the host may read a value"),
        ("remembers", "new-inputs", "keeps an answer"),
        ("never-joins", "early-read", "never joins"),
        ("dense-input", "strided-views", "without gaps"),
        ("dense-output", "strided-views", "without gaps"),
        ("loads-vectors", "offset-views", "to be aligned"),
    ],
)
def test_a_finding_names_what_exposed_it(kg, lucky, name, condition, advice):
    found = find(kg, lucky, name)
    # An offset can bring a short buffer's end up to the unmapped page.
    assert found["provoked"] in ([condition], ["unmapped-end", "offset-views"])
    assert f" under {condition}" in found["summary"]
    assert advice in found["advice"]
    assert not found["sm_counts"]["right"]
    lucky("check", found["id"], "--provoke", "none", "--once")


def test_a_rare_race_is_found_and_reproduced_with_every_seed(kg, lucky):
    for seed in range(2, 7):
        found = find(kg, lucky, "clears-in-block-0", *sets(columns=5), "--sm", 8, "--seed", seed)
        assert found["provoked"] == ["delays"]


def test_one_case_is_enough_to_show_that_alignment_is_assumed(lucky):
    case = f"scaled/scripted/loads-vectors/{SMALL}"
    for seed in range(1, 13):
        lucky("check", case, "--once", "--provoke", "offset-views", "--seed", seed, status=3)


def test_a_slow_case_gets_a_quarter_of_the_delayed_launches(kg, lucky):
    def launches(provocation):
        lucky("check", f"scaled/scripted/dawdles/{SMALL}", "--once", "--provoke", provocation)
        tally = kg.folder / "launches"
        count = tally.stat().st_size
        tally.unlink()
        return count

    assert launches("delays") - launches("none") == 64 // 4


def test_a_failure_that_needs_an_earlier_shape_names_it(kg, lucky):
    found = find(kg, lucky, "sizes-once")
    (earlier,) = found["after"]
    assert found["summary"] == f"wrong after {earlier} has run in the same process; right by itself"
    assert "provoked" not in found
    lucky("check", found["id"], "--once")


def test_sound_variants_pass_and_the_summary_says_what_was_tried(kg, lucky):
    names = ["scaled/*/sound", "scaled/*/synchronises", "scaled/*/stages-in-parts"]
    done = lucky("check", *names)
    assert tried(done) > {"delays", "shared-poison", "unmapped-end", "unmapped-start", "graph"}
    assert tried(done) > {"early-read", "new-inputs", "offset-views", "other cards' limits"}
    assert not_tried(done)["graph"] == ("scaled/scripted/synchronises", "it waits for the device")
    assert {case["status"] for case in done.cases} == {"ok"}
    # Only a variant whose launch would not have fitted is run again, as that card.
    as_cards = [case for case in done.cases if "limits_of" in (case["sm"] or {})]
    assert {case["variant"] for case in as_cards} == {"stages-in-parts"}

    text = " ".join(kg("report", "-", stdin=done.stdout).stdout.split())
    assert "tried on scripted:0, in so many cases: tiny shapes (" in text
    assert "not tried on scripted:0: graph, for scaled/scripted/synchronises: it waits" in text


def test_what_the_device_cannot_do_is_said_and_left_out(lucky):
    card = devices({**H200, "obstacles": "delays,shared-poison"})
    done = lucky("check", "scaled/*/sums-all-lanes", *sets(columns=5), env=card)
    assert not_tried(done)["delays"] == (None, "its script forbids it")
    assert not tried(done) & {"delays", "shapes with delays", "shared-poison"}


def test_a_single_case_still_gets_every_provocation(lucky):
    done = lucky("check", f"scaled/scripted/sound/{SMALL},sm=8")
    assert len({name for case in done.cases for name in case.get("provoked", [])}) == 9


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--provoke", "delay"], "--provoke: unknown provocation 'delay'"),
        (["--provoke", "unmapped-end,unmapped-start"], "not both"),
        (["--after", "scaled"], "--after: 'scaled' is not the id of one case"),
    ],
)
def test_bad_conditions(lucky, arguments, message):
    assert message in lucky("check", *arguments, status=2).stderr


@pytest.mark.parametrize(
    ("name", "reason", "failing", "fitting"),
    [
        ("stages-row", "65540 bytes of shared memory, and the limit is 65536 on T4", "t4", "v100"),
        ("pairs-blocks", "2 blocks in a cluster, and the limit is 1 on T4", "a100", "rtx5090"),
        ("two-blocks-an-sm", "80 blocks resident at once, and the limit is 40", "rtx4090", "a100"),
    ],
)
def test_a_launch_that_passes_a_card_s_limits(kg, lucky, name, reason, failing, fitting):
    found = find(kg, lucky, name)
    assert f"scale_rows needs {reason}" in found["reason"]
    assert found["summary"].startswith("too large for T4")
    assert failing in found["cards"]
    assert fitting not in found["cards"]


def test_a_card_s_name_brings_its_limits_and_a_count_does_not(kg, lucky):
    wide = [*sets(rows=1, columns=32736), "--trials", 3]
    names = ["scaled/*/stages-row", "scaled/*/stages-in-parts"]
    cases = lucky("run", *names, *wide, "--sm", "rtx4090,a100", status=3).cases
    assert [(case["status"], case["sm"]["limits_of"]) for case in cases] == [
        ("ok", ["a100"]),
        ("ok", ["rtx4090"]),
        ("ok", ["a100"]),
        ("wrong", ["rtx4090"]),
    ]
    assert cases[1]["launches"][1]["shared_bytes"] == 99 * 1024
    assert cases[3]["failure"]["kind"] == "limit"
    assert "the limit is 101376 on RTX 4090" in cases[3]["reason"]
    kg(*shlex.split(cases[3]["reproduce"])[1:], status=3)
    counted = kg("run", *kg.plugin("lucky"), names[0], *wide, "--sm", 128)
    assert "SMs of RTX 4090" in counted.stdout


def test_a_baseline_pairs_by_count_and_keeps_its_card(kg, lucky):
    sweep = ["scaled/*/stages-in-parts", *sets(rows=1, columns=32736), "--trials", 3]
    kg("baseline", "save", "-", stdin=lucky("run", *sweep, "--sm", 128).stdout)
    named = lucky("run", *sweep, "--sm", "rtx4090", "--baseline")
    assert [row["verdict"] for row in named.json["comparison"]["rows"]] == ["same"]
    kg("baseline", "save", "-", stdin=lucky("run", *sweep, "--sm", "rtx4090").stdout)
    assert lucky("run", "--baseline").case["sm"]["limits_of"] == ["rtx4090"]


def test_the_defaults_are_always_tried(kg, lucky):
    assert "columns=2880" in find(kg, lucky, "tuned-for-default")["id"]


@pytest.mark.parametrize("columns", [11008, 11009])
def test_a_suite_s_points_and_their_neighbours_are_tried(kg, lucky, columns):
    sweep = {"match": "scaled/*/tuned-for-model", "set": {"rows": 2, "columns": columns}}
    done = lucky("check", "--suite", kg.write("mine.json", suite(sweep)), status=3)
    assert {case["variant"] for case in done.cases} == {"tuned-for-model"}
    assert "columns=11008" in done.json["findings"][0]["id"]


def test_an_element_wise_problem_gets_a_point_past_32_bits(kg, repository):
    source = """
        #include "kerngate.h"
        static kg_status plan(kg_case *c) {
            return kg_skip(c, "%lld elements", (long long)kg_buffer_at(c, "x", 0)->elements);
        }
        KG_VARIANT(.problem = "rmsnorm", .backend = "scripted", .name = "declines", .plan = plan,
                   .launch = plan);
        """
    plugins = [repository / "examples/rmsnorm/problem.c", kg.write("declines.c", source)]
    words = [word for plugin in plugins for word in ("--plugin", plugin)]

    def why_not(gigabytes):
        card = {
            **devices({"memory_bytes": gigabytes * 10**9}),
            "KERNGATE_CACHE_DIR": str(kg.folder / "cache"),
        }
        done = kg("check", *words, "--format", "json", env=card, status=4)
        return not_tried(done)["buffers past 2^31 elements"]

    subject, reason = why_not(24)
    assert subject == "rmsnorm/scripted/declines"
    assert 2**31 < int(reason.removesuffix(" elements")) < 1.2 * 2**31
    assert why_not(16) == ("rmsnorm", "it takes 18 GB, and the device has 16")


REPORTS = {
    "memcheck": """\
        ========= COMPUTE-SANITIZER
        ========= Invalid __global__ read of size 4 bytes
        =========     at load(const float *, int)+0x70 in {source}:2
        =========     by thread (0,0,0) in block (0,0,0)
        =========     Address 0x7f1c2bfffffc is out of bounds
        =========     and is 4 bytes before the nearest allocation at 0x7f1c2c000000 of size 4 bytes
        =========     Device Frame:scale_rows(job)+0x50 in /gone/rows.cu:40
        =========     Saved host backtrace up to driver entry point at kernel launch time
        =========         Host Frame: launch(kg_case*) in {source}:3 [0x8a1f]
        =========
        ========= Invalid __global__ read of size 4 bytes
        =========     at load(const float *, int)+0x90 in {source}:1
        ========= ERROR SUMMARY: 2 errors
        """,
    "racecheck": """\
        ========= COMPUTE-SANITIZER
        ========= Error: Race reported between Write access at scale_rows(job)+0x50 in {source}:1
        =========     and Read access at 0x1d0 in {source}:3:scale_rows(job) [508 hazards]
        =========
        ========= RACECHECK SUMMARY: 1 hazard displayed (1 error, 0 warnings)
        """,
}


def test_compute_sanitizer_s_source_lines_are_quoted(kg, lucky):
    source = kg.write("rows.cu", "tile[i] = x[i];\n    left = x[i - 1];\nsum += tile[j];\n")
    for tool, report in REPORTS.items():
        kg.write(tool, textwrap.dedent(report).format(source=source))
    mock = '#!/bin/sh\ntool=$2\nshift 4\n"$@" --format json >"$tool.json" && cat "$tool"\n'
    kg.write("bin/compute-sanitizer", mock).chmod(0o755)
    kg.environment["PATH"] = f"{kg.folder}/bin:{kg.environment['PATH']}"

    names = ["scaled/*/reads-halo", "scaled/*/clears-in-block-0"]
    done = lucky("check", *names, *sets(columns=5), "--sm", 8, status=3)
    stray, race = done.json["findings"]
    assert stray["sanitizer"] == [
        "Invalid __global__ read of size 4 bytes",
        f"{source}:2: left = x[i - 1];",
        "/gone/rows.cu:40",
    ]
    assert race["sanitizer"][1:] == [
        f"{source}:1: tile[i] = x[i];",
        f"{source}:3: sum += tile[j];",
    ]
    assert [case["id"] for case in kg.read("memcheck.json")["cases"]] == [stray["id"]]
    assert "left = x[i - 1];" in " ".join(kg("report", "-", stdin=done.stdout).stdout.split())


def test_a_python_problem_may_allow_views(python):
    plugin = bench(
        python,
        """
        import kerngate, numpy as np

        @kerngate.problem(rows=[3], columns=[4, 40])
        def added(rows, columns):
            x, y = np.random.randn(2, rows + 1, columns).astype(np.float32)
            return (
                kerngate.view(x.copy()),
                kerngate.view(kerngate.inplace(y.copy())),
                kerngate.output(kerngate.view(np.empty_like(x))),
            )

        def add(x, y, out):
            y += x
            out[...] = 2 * y

        def add_flat(x, y, out):
            add(x.reshape(-1), y.reshape(-1), out.reshape(-1))

        added.reference(add)
        added.variant("right", add)
        added.variant("reshapes", add_flat)
        """,
    )
    done = python("check", *plugin, "--sm", 2, "--format", "json", status=3)
    (found,) = done.json["findings"]
    assert (found["variant"], found["provoked"]) == ("added/cpu/reshapes", ["strided-views"])
    assert {"offset-views", "unmapped-end"} < tried(done)


STAGES = """
    #include "kerngate.h"
    static void body(void *argument, bool is_delayed, uint32_t shared_word) {
        const kg_case *c = *(kg_case **)argument;
        for (int64_t i = 0; i < kg_buffer_at(c, "in", 0)->elements; i++)
            ((float *)kg_data(c, "out"))[i] = 2 * ((float *)kg_data(c, "in"))[i];
    }
    static kg_status launch(kg_case *c) {
        void (*run)(const char *, unsigned, __typeof__(body) *, void *, size_t);
        *(void **)&run = kg_symbol(c, "fake_run_kernel");
        run("stages", 128 << 10, body, &c, sizeof c);
        return KG_OK;
    }
    KG_VARIANT(.problem = "probe", .backend = "cuda", .name = "stages", .launch = launch,
               .libraries = {"libcuda.so.1"});
    """


@pytest.mark.parametrize(
    ("kernel", "code", "cards"),
    [
        ("stages", "sm_89", {"l4", "l40s", "rtx4060", "rtx4070", "rtx4080", "rtx4090"}),
        ("stages", "compute_90", {"rtx5080", "rtx5090", "rtx-pro-6000"}),
        ("stages", "compute_90a", set()),
        ("other", "compute_75", set()),
    ],
)
def test_only_cards_that_the_plug_in_has_code_for_count(plain, fake_drivers, kernel, code, cards):
    """The mock runs the kernel on the host, so its device code is only appended to the plug-in."""
    plain.environment["KERNGATE_CACHE_DIR"] = str(plain.folder / "cache")
    plain("build", plain.write("stages.c", STAGES), "-o", "stages.so")
    source = plain.write("kernel.cu", f'extern "C" __global__ void {kernel}() {{}}')
    target = f"-gencode=arch=compute_{code.partition('_')[2]},code={code}"
    fatbin = source.with_suffix(".fatbin")
    subprocess.run(["nvcc", target, "-fatbin", source, "-o", fatbin], check=True)
    with (plain.folder / "stages.so").open("ab") as library:
        library.write(bytes(-library.tell() % 8) + fatbin.read_bytes())

    words = [
        *plain.plugin("probe"),
        "--plugin",
        "stages.so",
        "probe/cuda/stages",
        "--device",
        "cuda",
    ]
    pins = [*sets(rows=1, columns=8, ranks=1, micros=0), "--provoke", "unmapped-end"]
    done = plain("check", *words, *pins, "--format", "json", status=3 if cards else 0)
    found = {card for finding in done.json["findings"] for card in finding["cards"]}
    assert found - {"rtx4090-laptop"} == cards
    # The mock is a Hopper, and nothing is said of a kernel that is not the plug-in's own.
    _, why = not_tried(done).get("other cards' limits", (None, ""))
    assert ("but the plug-in has no code for that card" in why) == code.startswith("compute_90")


DOUBLED = """
    #include "kerngate.h"
    #include "twice.spv.h"
    static const kg_axis axes[] = {{"rows", .standard = 3, .min = 1, .max = 9}};
    static kg_status describe(kg_case *c) {
        const kg_dim dims[] = {{"row", kg_value(c, "rows")}, {"column", 5}};
        kg_declare(c, KG_INPUT, "x", KG_F32, dims, 2);
        kg_declare(c, KG_OUTPUT, "out", KG_F32, dims, 2);
        kg_allow_views(c, "x", KG_VIEW_OFFSET | KG_VIEW_STRIDED);
        return KG_OK;
    }
    static void generate(kg_case *c) { kg_fill_normal(c, kg_buffer_at(c, "x", 0), 0, 1); }
    static void check(kg_case *c) {
        for (int64_t i = 0; i < 5 * kg_value(c, "rows"); i++)
            if (((float *)kg_data(c, "out"))[i] != 2 * ((float *)kg_data(c, "x"))[i])
                kg_mismatch(c, kg_buffer_at(c, "out", 0), i, "twice x");
    }
    KG_PROBLEM(.name = "doubled", .axes = axes, .axis_count = 1, .describe = describe,
               .generate = generate, .check = check);
    static kg_status launch(kg_case *c) {
        const kg_buffer *x = kg_buffer_at(c, "x", 0);
        uint32_t push[] = {kg_variant_user(c) ? x->offset : 0, x->strides[0]};
        kg_record(c, &(kg_dispatch){&twice_shader, {x->dims[0].size}, {"x", "out"}, .push = push,
                                    .push_bytes = sizeof push});
        return KG_OK;
    }
    KG_VARIANT(.problem = "doubled", .backend = "vulkan", .name = "from-0", .launch = launch);
    KG_VARIANT(.problem = "doubled", .backend = "vulkan", .name = "right", .launch = launch,
               .user = "adds the offset");
    """
TWICE = """#version 450
    layout(local_size_x = 5) in;
    layout(binding = 0) buffer X { float x[]; };
    layout(binding = 1) buffer Out { float doubled[]; };
    layout(push_constant) uniform View { uint offset; uint stride; };
    void main() {
        uint column = gl_LocalInvocationID.x;
        doubled[gl_GlobalInvocationID.x] = 2 * x[offset + gl_WorkGroupID.x * stride + column];
    }"""


def test_a_vulkan_variant_goes_by_a_view_s_offset(plain_lavapipe):
    tool = plain_lavapipe
    tool.environment["KERNGATE_CACHE_DIR"] = str(tool.folder / "cache")
    tool.write("twice.comp", TWICE)
    plugin = ["--plugin", tool.write("doubled.c", DOUBLED)]
    done = tool("check", *plugin, "--sm", 2, "--format", "json", status=3)
    (found,) = done.json["findings"]
    assert (found["variant"], found["provoked"]) == ("doubled/vulkan/from-0", ["offset-views"])
