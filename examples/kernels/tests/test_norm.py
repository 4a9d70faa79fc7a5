import pytest
import torch
from kernels import layer_norm


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_forward(dtype):
    x = torch.randn(64, 1024, dtype=dtype)
    rtol = 1e-3
    torch.testing.assert_close(layer_norm(x), torch.layer_norm(x, [1024]), rtol=rtol, atol=1e-5)
