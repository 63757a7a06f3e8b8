"""Arrays of any library as the addresses that the renderer takes, and its own arrays on a GPU."""

import itertools
import math
import sys
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from raymill import _core
from raymill._core import InputError

HOST = -1  # in place of a GPU's number
DLPACK_CPU, DLPACK_CUDA, DLPACK_PINNED = 1, 2, 3

Dtype = Literal["float32", "int32"]
Address = tuple[int, tuple[int, ...], int, int]

VERSIONS = itertools.count(1)


@dataclass(frozen=True)
class Buffer:
    """The contiguous memory of an array, which `owner` keeps alive."""

    address: int
    shape: tuple[int, ...]
    ordinal: int
    owner: object
    # A backward pass gives the Buffers of its forward pass again, and those are not read twice.
    version: int = field(default_factory=VERSIONS.__next__)

    @staticmethod
    def of(array: NDArray[Any]) -> "Buffer":
        return Buffer(array.ctypes.data, array.shape, HOST, array)

    @property
    def native(self) -> Address:
        return self.address, self.shape, self.ordinal, self.version


class DeviceArray:
    """An array on a GPU. `torch.from_dlpack`, CuPy and JAX take it without a copy."""

    def __init__(
        self, gpu: _core.Device, ordinal: int, shape: tuple[int, ...], dtype: Dtype
    ) -> None:
        self.shape = shape
        self.dtype = np.dtype(dtype)
        self.device = f"cuda:{ordinal}"
        self._gpu = gpu
        memory = gpu.allocate(4 * math.prod(shape))
        self._buffer = Buffer(memory.address, shape, ordinal, memory)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def numpy(self) -> NDArray[Any]:
        """Copies the array to the host."""
        copy = np.empty(self.shape, self.dtype)
        self._gpu.download(copy.ctypes.data, self._buffer.native, copy.nbytes)
        return copy

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError(f"an array on {self.device} reaches NumPy only as a copy")
        return np.asarray(self.numpy(), dtype)

    def __dlpack__(self, *, stream: int | None = None, **options: Any) -> Any:
        # The array was complete when it was returned, so no stream has to wait for it.
        own = options.get("dl_device") in (None, self.__dlpack_device__())
        if options.get("copy") or not own:
            raise BufferError("a DeviceArray is exported only in place; use numpy() for a copy")
        buffer = self._buffer
        return _core.export_dlpack(buffer.native, self.dtype == np.int32, buffer.owner)

    def __dlpack_device__(self) -> tuple[int, int]:
        return DLPACK_CUDA, self._buffer.ordinal

    def __repr__(self) -> str:
        return f"DeviceArray(shape={self.shape}, dtype={self.dtype}, device={self.device!r})"


def is_tensor(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def is_on_gpu(key: str, value: Any) -> bool:
    """Raises an error for an array that is neither on the host nor on a CUDA device."""
    if is_tensor(value):
        if value.device.type in ("cpu", "cuda") and value.layout == sys.modules["torch"].strided:
            return bool(value.is_cuda)
        raise InputError(
            f"{key}: must be a dense tensor on the CPU or a CUDA device, not "
            f"{value.layout} on {value.device}"
        )
    if isinstance(value, np.ndarray) or not hasattr(value, "__dlpack_device__"):
        return False
    kind = int(value.__dlpack_device__()[0])
    if kind not in (DLPACK_CPU, DLPACK_CUDA, DLPACK_PINNED):
        raise InputError(f"{key}: must be on the CPU or a CUDA device, not DLPack's device {kind}")
    return kind == DLPACK_CUDA


def require_type(key: str, found: str, wanted: Dtype) -> None:
    """Floats of any width stand for float32, and integers of any width for int32."""
    if ("float" if wanted == "float32" else "int") not in found:
        kind = "floats" if wanted == "float32" else "integers"
        raise InputError(f"{key}: must hold {kind}, not {found}")


class Memory:
    """Takes arrays in and makes new ones, for a renderer on one device."""

    def __init__(self, ordinal: int) -> None:
        self.ordinal = ordinal
        self.device = _core.Device(ordinal)

    def stream(self) -> int | None:
        """Returns the CUDA stream to order a call in, or None if the call must wait for the GPU."""
        return None

    def empty(self, shape: tuple[int, ...], dtype: Dtype) -> tuple[Any, Buffer]:
        if self.ordinal == HOST:
            array = np.empty(shape, dtype)
            return array, Buffer.of(array)
        on_gpu = DeviceArray(self.device, self.ordinal, shape, dtype)
        return on_gpu, on_gpu._buffer

    def to_host(self, key: str, value: Any) -> NDArray[Any]:
        """Returns a number, a nested list or an array of any library as a NumPy array."""
        on_gpu = is_on_gpu(key, value)
        if is_tensor(value):
            plain = value.detach().cpu()
            return np.asarray((plain.double() if plain.is_floating_point() else plain).numpy())
        if isinstance(value, DeviceArray):
            return value.numpy()
        if on_gpu:
            imported = self._import(key, value)
            copy = np.empty(imported.array[1], imported.dtype)
            self.device.download(copy.ctypes.data, imported.array, copy.nbytes)
            return copy
        if isinstance(value, list | tuple) and any(map(is_tensor, value)):
            value = [self.to_host(key, each) for each in value]
        try:
            return np.asarray(value)
        except (ValueError, TypeError, RuntimeError) as error:
            raise InputError(f"{key}: is not an array of numbers: {error}") from None

    def take(self, key: str, value: Any, dtype: Dtype) -> Buffer:
        """Returns the memory of an array, which stays on its GPU if it holds floats."""
        on_gpu = is_on_gpu(key, value)
        if on_gpu:
            self._require_gpu(key)
        if is_tensor(value) and dtype == "float32":
            require_type(key, str(value.dtype).removeprefix("torch."), dtype)
            tensor = self.ready_tensor(value.detach(), sys.modules["torch"].float32)
            ordinal = tensor.device.index if tensor.is_cuda else HOST
            return Buffer(tensor.data_ptr(), tuple(tensor.shape), ordinal, tensor)
        if on_gpu and dtype == "float32":
            imported = self._import(key, value)
            if imported.dtype != dtype:
                raise InputError(f"{key}: must be {dtype} on a GPU, not {imported.dtype}")
            address, shape, ordinal, _ = imported.array
            return Buffer(address, tuple(shape), ordinal, imported)
        array = self.to_host(key, value)
        if not (isinstance(value, list | tuple) and array.dtype.kind == "i"):
            require_type(key, array.dtype.name, dtype)
        with np.errstate(over="ignore"):  # The renderer refuses the infinity that results.
            converted = np.asarray(array, dtype, order="C")
        if dtype == "int32" and not np.array_equal(converted, array):
            raise InputError(f"{key}: has an integer that does not fit in 32 bits")
        return Buffer.of(converted)

    def ready_tensor(self, tensor: Any, dtype: Any) -> Any:
        """Returns a contiguous tensor of this type, whose values the renderer may read now."""
        tensor = tensor.to(dtype).contiguous()
        if tensor.is_cuda:
            sys.modules["torch"].cuda.current_stream(tensor.device).synchronize()
        return tensor

    def _require_gpu(self, key: str) -> None:
        if self.ordinal == HOST:
            raise InputError(f"{key}: is on a GPU, but the renderer's device is the CPU")

    def _import(self, key: str, value: Any) -> _core.ImportedArray:
        self._require_gpu(key)
        # In DLPack, 1 is the legacy default stream, which the renderer then waits for.
        imported = _core.ImportedArray(value.__dlpack__(stream=1))
        if not imported.is_contiguous:
            raise InputError(f"{key}: must be contiguous on a GPU")
        return imported
