import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["MPLBACKEND"] = "agg"
os.environ["OMP_NUM_THREADS"] = "1"  # the tests already run in parallel

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture
def measured_trace():
    path = Path(__file__).parents[2] / "shared" / "data" / "real_data_trace.csv"
    if not path.exists():
        pytest.skip("the measured trace has no licence, so it is not in this repository")
    return path
