"""Runs a model on a square window of an image. Places are complex numbers, x + iy."""

import os
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from tempfile import TemporaryFile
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
_starting, _greeted = threading.Lock(), threading.Event()
GREETING = b"INFO: Created TensorFlow Lite XNNPACK delegate for CPU.\n"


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
            model = weights.path(self.name).read_bytes()
            with _without_greeting():
                interpreter = Interpreter(model_content=model, num_threads=1)
                interpreter.allocate_tensors()
            return interpreter


@contextmanager
def _without_greeting() -> Iterator[None]:
    """LiteRT's first interpreter prints a line that no setting turns off. All other output is passed on."""
    with _starting:
        if _greeted.is_set():
            yield
            return
        with TemporaryFile() as caught, os.fdopen(os.dup(2), "wb") as stderr:
            os.dup2(caught.fileno(), 2)
            try:
                yield
                _greeted.set()
            finally:
                os.dup2(stderr.fileno(), 2)
                caught.seek(0)
                stderr.write(caught.read().replace(GREETING, b""))


def sigmoid(logits: Any) -> Any:
    return 0.5 + 0.5 * np.tanh(np.asarray(logits, float) / 2)


def places(xy: NDArray[Any]) -> Places:
    return xy[..., 0].astype(float) + 1j * xy[..., 1].astype(float)
