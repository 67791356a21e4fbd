import os
import runpy
from pathlib import Path

import pytest

# Ray reads this as it is imported. Starting Ray would probe cloud metadata addresses.
os.environ["RAY_ENABLE_AUTO_CONNECT"] = "0"


@pytest.fixture
def example():
    import torch

    torch.set_num_threads(1)
    return lambda name: runpy.run_path(str(Path(__file__).parents[2] / "examples" / f"{name}.py"))
