"""What the CUDA back end does to provoke a launch, on the stand-in drivers."""

import pytest
from driver import sets

CONDITIONS = {
    "races": "delays",
    "needs-zeros": "shared-poison",
    "takes-maximum": "shared-poison",
    "reads-past-end": "unmapped-end",
    "reads-before-start": "unmapped-start",
    "reads-on-host": "graph",
    "never-joins": "graph",
    "waits-and-steps-aside": "early-read",
}


@pytest.fixture
def check(plain, fake_drivers):
    def check(*arguments, sm=132, **options):
        plugins = [*plain.plugin("probe"), *plain.plugin("fake-kernels")]
        pins = [*sets(rows="1,2,3", columns="64,128", ranks=1, micros=0), "--sm", sm]
        return plain("check", *plugins, *pins, "--device", "cuda", *arguments, **options)

    return check


def test_each_provocation_exposes_its_bug_and_is_named(check):
    findings = check("probe/cuda", "--format", "json", status=3).json["findings"]
    summaries = {each["variant"].rpartition("/")[2]: each["summary"] for each in findings}
    assert summaries.keys() == CONDITIONS.keys()
    for name, condition in CONDITIONS.items():
        assert f"under {condition}" in summaries[name]


def test_an_early_read_works_in_a_partition(check):
    check("probe/cuda/right", "--provoke", "early-read", sm=16)
    check("probe/cuda/waits-and-steps-aside", "--provoke", "early-read", sm=16, status=3)


def test_none_of_those_bugs_shows_unprovoked(check):
    check("probe/cuda", "--provoke", "none")


def test_a_launcher_that_cannot_be_captured_is_reported_and_passes(check):
    assert "cannot be captured" in " ".join(check("probe/cuda/waits").stdout.split())


@pytest.mark.parametrize(
    ("trouble", "words"),
    [
        ("refuses", "SANITIZER_ERROR_NOT_SUPPORTED"),
        ("cannot-patch", "SANITIZER_ERROR_NOT_SUPPORTED"),
        ("no-effect", "have no effect on this machine"),
        ("spoils-driver", "with them the device cannot be opened"),
    ],
)
def test_delays_that_cannot_be_had_are_said_not_to_have_been_tried(check, trouble, words):
    done = check("probe/cuda/races", env={"FAKE_SANITIZER": trouble})
    assert words in " ".join(done.stdout.split())


@pytest.mark.parametrize("provocation", ["delays", "graph", "none"])
def test_launches_are_listed_by_either_tool(check, provocation):
    selection = ["probe/cuda/right", "--provoke", provocation, "--format", "json"]
    (launch,) = check(*selection, sm="rtx4090").cases[0]["launches"]
    assert (launch["name"], launch["shared_bytes"], launch["registers"]) == ("doubles", 2048, 40)


def test_the_sanitizer_s_library_is_found_where_its_wheel_has_it(plain, fake_drivers, check):
    (plain.folder / "libcuda.so.1").symlink_to(fake_drivers / "libcuda.so.1")
    for major in range(12, 20):
        library = plain.folder / f"site/nvidia/cu{major}/compute-sanitizer/libsanitizer-public.so"
        library.parent.mkdir(parents=True)
        library.symlink_to(fake_drivers / library.name)
    environment = {"LD_LIBRARY_PATH": str(plain.folder), "KERNGATE_SITE_PACKAGES": "site"}
    check("probe/cuda/races", env=environment, status=3)
