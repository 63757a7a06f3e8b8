"""raymill's renderer in Python. `raymill.torch` has the same for PyTorch, with autograd."""

from raymill._core import InputError, RunError
from raymill._core import version as __version__
from raymill.arrays import DeviceArray
from raymill.client import SceneWarning
from raymill.renderer import Renderer

__all__ = ["DeviceArray", "InputError", "Renderer", "RunError", "SceneWarning", "__version__"]
