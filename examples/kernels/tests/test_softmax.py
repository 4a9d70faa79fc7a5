import pytest
import torch
from kernels import softmax


@pytest.mark.parametrize("width", [4096, 65536])
def test_wide_rows(width):
    assert softmax(torch.ones(2, width)).isfinite().all()
