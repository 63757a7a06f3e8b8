"""raymill for PyTorch: a renderer with autograd, and batches of frames to train on."""

from raymill.torch.collation import collate
from raymill.torch.dataset import Dataset
from raymill.torch.frames import Frames
from raymill.torch.renderer import Renderer

__all__ = ["Dataset", "Frames", "Renderer", "collate"]
