"""The second step: networks that read the landmarks in a window, and the window that landmarks call for."""

from dataclasses import dataclass

import cv2
import numpy as np

from acumark.landmarks.detectors import direction, frame_body
from acumark.landmarks.network import Canvas, Network, Places, Window, places, sigmoid
from acumark.points import Array

HAND = Network("hand-landmarks", 224, 0, cv2.BORDER_REPLICATE)
FACE = Network("face-landmarks", 192, 0, cv2.BORDER_REPLICATE)
BODY = Network("body-landmarks", 256, 0, cv2.BORDER_REPLICATE)

_PALM_AND_KNUCKLES = [0, 1, 2, 3, 5, 6, 9, 10, 13, 14, 17, 18]
HEAT_REACH = 3


@dataclass(frozen=True)
class Reading:
    places: Places
    depth: Array
    presence: float
    right: float = 0.5
    """How likely a hand is to be a right one."""
    seen: Array | None = None


def read_hand(canvas: Canvas, window: Window) -> Reading:
    marks, presence, right, _ = HAND.run(canvas, window)
    where, depth = _unpack(marks.reshape(21, 3), HAND, window)
    # This network gives depth at 0.4 of the scale of x and y.
    return Reading(where, depth / 0.4, presence.item(), 1 - right.item() if window.mirrored else right.item())


def read_face(canvas: Canvas, window: Window) -> Reading:
    marks, presence = FACE.run(canvas, window)
    return Reading(*_unpack(marks.reshape(468, 3), FACE, window), float(sigmoid(presence.item())))


def read_body(canvas: Canvas, window: Window) -> Reading:
    marks, presence, _, heat, world = BODY.run(canvas, window)
    marks, metres = marks.reshape(39, 5)[:33], world.reshape(39, 3)[:33]
    _sharpen(marks, heat)
    where, _ = _unpack(marks, BODY, window)
    # The depth beside x and y is far too large. That in metres is in proportion.
    depth = metres[:, 2] * where.std() / (places(metres).std() + 1e-9)
    return Reading(where, depth, presence.item(), seen=sigmoid(marks[:, 3:]).min(axis=1))


def hand_window(marks: Places) -> Window:
    up = direction((marks[5] + 2 * marks[9] + marks[13]) / 4 - marks[0])
    centre, size = _bounds(marks[_PALM_AND_KNUCKLES], 1j * up)
    return Window(centre + 0.1 * size.imag * up, 2j * up * max(size.real, size.imag))


def face_window(marks: Places) -> Window:
    right = direction(marks[263] - marks[33])
    centre, size = _bounds(marks, right)
    return Window(centre, 1.5 * right * max(size.real, size.imag))


def body_window(marks: Places) -> Window:
    hips, shoulders = marks[23:25].mean(), marks[11:13].mean()
    # The circle round the hips that holds the whole body, with room for the top of the head.
    radius = max(np.abs(marks - hips).max(), 1.15 * np.abs(marks[:11] - hips).max())
    return frame_body(hips, hips + radius * direction(shoulders - hips))


def _bounds(marks: Places, right: complex) -> tuple[complex, complex]:
    """The centre, and the width and height, of a box whose top edge points to `right`."""
    upright = marks / right
    low, high = (
        complex(upright.real.min(), upright.imag.min()),
        complex(upright.real.max(), upright.imag.max()),
    )
    return (low + high) / 2 * right, high - low


def _unpack(marks: np.ndarray, network: Network, window: Window) -> tuple[Places, Array]:
    shares = marks.astype(float) / network.pixels
    return window.to_image(places(shares)), shares[:, 2] * abs(window.side)


def _sharpen(marks: np.ndarray, heat: np.ndarray) -> None:
    """Move each of a body's landmarks to the centre of the heat near it, where there is some."""
    stride = BODY.pixels / len(heat)
    for number, mark in enumerate(marks):
        column, row = (int(value // stride) for value in mark[:2])
        if min(column, row) >= 0 and max(column, row) < len(heat):
            left, top = max(column - HEAT_REACH, 0), max(row - HEAT_REACH, 0)
            near = sigmoid(heat[top : row + HEAT_REACH + 1, left : column + HEAT_REACH + 1, number])
            if near.max() >= 0.5:
                rows, columns = np.indices(near.shape)
                mark[0] = (left + np.average(columns, weights=near)) * stride
                mark[1] = (top + np.average(rows, weights=near)) * stride
