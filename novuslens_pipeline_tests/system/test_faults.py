"""The fault harness in its short form. `benchmarks/faults.py` runs it at length."""

import sys

import pytest

from novuslens_pipeline_tests.support.faults import VICTIMS, Harness, small_disk
from novuslens_pipeline_tests.support.installation import Installation


@pytest.mark.skipif(sys.platform != "linux", reason="the harness finds its victims in /proc")
def test_nothing_is_lost_doubled_or_half_written(tmp_path):
    with small_disk(tmp_path / "home", 200) as may_fill:
        running = Installation(tmp_path, projection_seconds=5)
        try:
            running.start()
            with Harness(running, seed=1).watched() as harness:
                harness.by_folder()
                harness.by_dagster_ui()
                for victim in VICTIMS:
                    harness.kill(victim)
                harness.damage_read_model()
                if may_fill:
                    harness.fill_disk()
                harness.finish()
        finally:
            running.stop()
    assert set(harness.kills) == set(VICTIMS)
