"""The back ends that the tests of the Python module run on."""

import numpy as np
import pytest
import raymill


def has_gpu():
    try:
        return raymill._core.count_gpus() > 0
    except raymill.RunError:
        return False


needs_gpu = pytest.mark.skipif(not has_gpu(), reason="there is no GPU")
on_each_device = pytest.mark.parametrize("device", ["cpu", pytest.param("cuda:0", marks=needs_gpu)])


def on_host(arrays):
    return {key: np.asarray(array) for key, array in arrays.items()}
