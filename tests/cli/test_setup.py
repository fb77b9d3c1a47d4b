"""`scripts/setup.sh build`, with a stand-in for apt."""

import shutil

import pytest
from installing import REPOSITORY, shell_out

REAL = ("bash", "dirname", "env", "grep", "realpath")


class Machine:
    """Has every header, and conda-forge's glslc in the checkout but none on the path."""

    def __init__(self, folder):
        self.folder = folder
        self.log = folder / "apt.log"
        self.log.touch()
        self.own_glslc = self.program("tools/vulkan/bin/glslc", "true")
        self.program("bin/cc", "read -r line")
        self.program("bin/sudo", 'exec "$@"')
        self.program("bin/apt-get", f'echo "$*" >>"{self.log}"; exit "$APT_STATUS"')
        for name in REAL:
            (folder / "bin" / name).symlink_to(shutil.which(name))

    def program(self, place, body):
        path = self.folder / place
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)
        return path

    def set_up(self, apt_status=0, status=0):
        environment = {
            "PATH": str(self.folder / "bin"),
            "TOOLS": str(self.folder / "tools"),
            "CC": "cc",
            "KERNGATE_NO_CONDA": "1",
            "APT_STATUS": str(apt_status),
        }
        script = REPOSITORY / "scripts/setup.sh"
        return shell_out(script, "build", env=environment, status=status).stderr


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


def test_an_installed_kerngate_gets_a_glslc_on_the_path(machine):
    machine.set_up()
    assert "glslc" in machine.log.read_text().split()


def test_a_glslc_on_the_path_is_left_alone(machine):
    machine.program("bin/glslc", "true")
    machine.set_up()
    assert "glslc" not in machine.log.read_text().split()


def test_without_a_glslc_from_apt_the_checkouts_is_named(machine):
    assert f"GLSLC={machine.own_glslc}\n" in machine.set_up(apt_status=100)


def test_without_any_glslc_set_up_fails(machine):
    machine.own_glslc.unlink()
    assert "GLSLC=" not in machine.set_up(apt_status=100, status=100)
