"""Image files as arrays of rows, columns and channels, in the order RGBA."""

import cv2
import numpy as np
import OpenEXR
from PIL import Image


def srgb(linear):
    linear = np.clip(linear, 0, 1)
    return np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)


def channels_of(path):
    with OpenEXR.File(path, separate_channels=True) as file:
        return {name: channel.pixels.copy() for name, channel in file.channels().items()}


def stacked(channels, prefix=""):
    names = [prefix + letter for letter in "RGBAY" if prefix + letter in channels]
    return np.dstack([channels[name] for name in names])


def with_openexr(path):
    return stacked(channels_of(path))


def with_opencv(path):
    image = np.atleast_3d(cv2.imread(path, cv2.IMREAD_UNCHANGED))
    return image if image.shape[2] == 1 else image[..., [2, 1, 0, 3][: image.shape[2]]]


def with_pillow(path):
    with Image.open(path) as image:
        return np.atleast_3d(np.array(image))
