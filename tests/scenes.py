"""Depth and temperature of known geometry. OpenCV projects, so that the product is not its own judge."""

import io
import json

import cv2
import numpy as np
from PIL import Image

SIZE = (200, 150)
K = np.array([[260.0, 0, 103.2], [0, 255.0, 71.6], [0, 0, 1]])
INTRINSICS = {"fx": 260.0, "fy": 255.0, "cx": 103.2, "cy": 71.6}
ORIGIN = np.array([0.0, 0.0, 450.0])
ACROSS, DOWN, NORMAL = cv2.Rodrigues(np.array([0.35, -0.5, 0.1]))[0].T
"""A plane through ORIGIN, tilted by 35 degrees."""
NO_DISTORTION = np.zeros(5)


def on_plane(places):
    """Millimetres along the plane's own axes, as positions before the camera."""
    return ORIGIN + np.asarray(places, float) @ np.array([ACROSS, DOWN])


def seen(positions, distortion=NO_DISTORTION):
    """In Acumark's pixels, whose centres lie at halves."""
    zero = np.zeros(3)
    return (
        cv2.projectPoints(np.asarray(positions, float), zero, zero, K, np.asarray(distortion))[0].reshape(
            -1, 2
        )
        + 0.5
    )


def centres(size):
    """Those of a raster's pixels, in pixels of the photo."""
    return np.meshgrid(*((np.arange(own) + 0.5) * whole / own for own, whole in zip(size, SIZE, strict=True)))


def plane(size=SIZE, distortion=NO_DISTORTION):
    """Depth in millimetres."""
    pixels = np.dstack(centres(size)).reshape(-1, 1, 2) - 0.5
    rays = cv2.convertPointsToHomogeneous(cv2.undistortPoints(pixels, K, np.asarray(distortion))).reshape(
        -1, 3
    )
    return (ORIGIN @ NORMAL / (rays @ NORMAL)).reshape(size[::-1])


def warmth(x, y):
    """Degrees Celsius at a place in the photo."""
    return 30 + 0.02 * x + 0.01 * y


def temperatures(size=SIZE):
    return warmth(*centres(size))


def saved(values, image_format="PNG", **options):
    Image.fromarray(np.ascontiguousarray(values)).save(file := io.BytesIO(), image_format, **options)
    return file.getvalue()


def depth_png(depth=None, unit=1):
    return saved(((plane() if depth is None else depth) / unit).round().astype(np.uint16))


def centikelvin(celsius=None):
    return saved(
        (((temperatures() if celsius is None else celsius) + 273.15) * 100).round().astype(np.uint16), "TIFF"
    )


def camera_json(**more):
    return json.dumps(INTRINSICS | more)


CALIBRATIONS = {
    "plain.json": camera_json(),
    "camera_intrinsic.json": json.dumps(
        {"width": 200, "height": 150, "intrinsic_matrix": K.T.ravel().tolist(), "depth_scale": 1000.0}
    ),
    "d435.json": json.dumps(
        {
            "depth": {"fx": 190, "fy": 190, "ppx": 100, "ppy": 75},
            "color": {"width": 200, "height": 150, "fx": 260, "fy": 255, "ppx": 103.2, "ppy": 71.6}
            | {"model": "distortion.inverse_brown_conrady", "coeffs": [0] * 5},
            "depth_scale": 0.0010000000474974513,
        }
    ),
    "ost.yaml": """image_width: 200
image_height: 150
camera_name: narrow_stereo
camera_matrix:
  rows: 3
  cols: 3
  data: [260, 0, 103.2, 0, 255, 71.6, 0, 0, 1]
distortion_model: plumb_bob
distortion_coefficients: {rows: 1, cols: 5, data: [0, 0, 0, 0, 0]}
""",
    "echo.txt": """header:
  frame_id: "camera_color_optical_frame"
height: 150
width: 200
distortion_model: "plumb_bob"
D: [0.0, 0.0, 0.0, 0.0, 0.0]
K: [260.0, 0.0, 103.2, 0.0, 255.0, 71.6, 0.0, 0.0, 1.0]
---
""",
    "slam.yaml": "%YAML:1.0\nCamera.fx: 260\nCamera.fy: 255\nCamera.cx: 103.2\nCamera.cy: 71.6\nDepthMapFactor: 1000\n",
    "x_Color_metadata.csv": "Frame Info: \nType,Color\nResolution x,200\nResolution y,150\n\nIntrinsic:,\n"
    "Fx,260.000000\nFy,255.000000\nPPx,103.200000\nPPy,71.600000\nDistorsion,Inverse Brown Conrady\n",
    "intrinsic_color.txt": "2.6e+02 0 103.2 0\n0 255 71.6 0\n0 0 1 0\n0 0 0 1\n",
    "intrinsics.txt": "260, 255, 103.2, 71.6\n",
    "lens.txt": "# colour camera\nfx = 260\nfy = 255\ncx = 103.2\ncy = 71.6\n",
    "lens.csv": "fx,fy,cx,cy\n260,255,103.2,71.6\n",
    "camera.csv": "fx;fy;cx;cy\n260;255;103,2;71,6\n",
}
"""The same camera, as tools and people save it."""
