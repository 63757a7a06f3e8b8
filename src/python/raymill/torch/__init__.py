"""raymill for PyTorch: a renderer with autograd, and batches of frames to train on."""

from raymill.torch.renderer import Renderer

__all__ = ["Renderer"]
