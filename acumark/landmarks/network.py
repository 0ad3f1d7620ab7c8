"""Runs a model on a square window of an image. Places are complex numbers, x + iy."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from ai_edge_litert.interpreter import Interpreter
from numpy.typing import NDArray

from acumark import weights
from acumark.points import Pixels

Places = NDArray[np.complex128]

# An interpreter serves one thread at a time. They are lent out, since threads come and go with requests.
_idle: dict[str, list[Interpreter]] = defaultdict(list)


@dataclass(frozen=True)
class Window:
    centre: complex
    side: complex
    """The top edge as a vector, which gives both size and rotation."""
    mirrored: bool = False

    def to_image(self, shares: Places) -> Places:
        """From places measured from the top-left corner in units of the side."""
        spokes = shares - (0.5 + 0.5j)
        return self.centre + self.side * (-spokes.conj() if self.mirrored else spokes)


class Canvas:
    """An image, with halvings made on demand so that small views of it are not aliased."""

    def __init__(self, image: Pixels) -> None:
        self.size = complex(image.shape[1], image.shape[0])
        self._levels: list[Any] = [np.ascontiguousarray(image)]

    def view(self, window: Window, pixels: int, border: int) -> Pixels:
        level = int(np.log2(np.clip(abs(window.side) / pixels, 1, min(self.size.real, self.size.imag))))
        while len(self._levels) <= level:
            self._levels.append(cv2.pyrDown(self._levels[-1]))
        origin, right, down = window.to_image((np.array([0, 1, 1j]) + (0.5 + 0.5j)) / pixels) - (0.5 + 0.5j)
        axes = np.array([right - origin, down - origin, origin]) / 2**level
        matrix, flags = np.array([axes.real, axes.imag]), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        view = cv2.warpAffine(self._levels[level], matrix, (pixels, pixels), flags=flags, borderMode=border)
        return np.asarray(view, np.uint8)


@dataclass(frozen=True)
class Network:
    name: str
    pixels: int
    black: float
    """The input for black. White is 1."""
    border: int = cv2.BORDER_CONSTANT

    def run(self, canvas: Canvas, window: Window) -> list[NDArray[np.float32]]:
        view = canvas.view(window, self.pixels, self.border)
        values = view[None] * np.float32((1 - self.black) / 255) + np.float32(self.black)
        interpreter = self._borrow()
        interpreter.set_tensor(interpreter.get_input_details()[0]["index"], values)
        interpreter.invoke()
        outputs = [interpreter.get_tensor(output["index"])[0] for output in interpreter.get_output_details()]
        _idle[self.name].append(interpreter)
        return outputs

    def _borrow(self) -> Interpreter:
        try:
            return _idle[self.name].pop()
        except IndexError:
            interpreter = Interpreter(model_content=weights.path(self.name).read_bytes(), num_threads=1)
            interpreter.allocate_tensors()
            return interpreter


def sigmoid(logits: Any) -> Any:
    return 0.5 + 0.5 * np.tanh(np.asarray(logits, float) / 2)


def places(xy: NDArray[Any]) -> Places:
    return xy[..., 0].astype(float) + 1j * xy[..., 1].astype(float)
