"""The fault harness in its short form. `benchmarks/faults.py` runs it at length."""

import sys

import pytest

from novuslens_pipeline_tests.support.faults import VICTIMS, Harness, small_disk
from novuslens_pipeline_tests.support.installation import Installation

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="finds its victims in /proc")


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    with small_disk(folder / "home", 200):
        installation = Installation(folder, projection_seconds=5)
        try:
            installation.start()
            yield installation
        finally:
            installation.stop()


@pytest.fixture(scope="module")
def harness(running):
    with Harness(running, seed=1).watched() as harness:
        yield harness


def test_nothing_is_lost_doubled_or_half_written(harness):
    harness.by_folder()
    harness.by_dagster_ui()
    for victim in VICTIMS:
        harness.kill(victim)
    harness.damage_read_model()
    harness.finish()
    assert set(harness.kills) == set(VICTIMS)


def test_nothing_is_lost_on_a_full_disk(running, harness):
    if not running.home.is_mount():
        pytest.skip("The disk was not filled: this user may not mount a small tmpfs")
    harness.fill_disk()
    harness.finish()
