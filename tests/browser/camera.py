"""Chromium with a fake camera that films a photo."""

import math

from PIL import Image

FRAME_RATE = 30


def film(photo, path, size=(640, 480), frames=1):
    """A Y4M file in which the photo sways and turns a little, and comes back to where it began."""
    still = Image.open(photo).convert("RGB")
    still.thumbnail((size[0] * 0.8, size[1] * 0.8))
    scene = Image.new("RGB", size, "white")
    scene.paste(still, ((size[0] - still.width) // 2, (size[1] - still.height) // 2))
    with path.open("wb") as file:
        file.write(f"YUV4MPEG2 W{size[0]} H{size[1]} F{FRAME_RATE}:1 Ip A1:1 C420jpeg\n".encode())
        for number in range(frames):
            sway = math.sin(2 * math.pi * number / frames)
            frame = scene.rotate(10 * sway, translate=(0.06 * size[0] * sway, 0), fillcolor="white")
            brightness, *colours = frame.convert("YCbCr").split()
            file.write(
                b"FRAME\n" + brightness.tobytes() + b"".join(one.reduce(2).tobytes() for one in colours)
            )
    return path


def camera_options(video):
    return [
        "--use-fake-device-for-media-stream",
        "--use-fake-ui-for-media-stream",
        f"--use-file-for-fake-video-capture={video}",
    ]


def page_of(browser, client):
    context = browser.new_context(viewport={"width": 1280, "height": 800}, locale="en-GB")
    url = str(client.base_url)
    context.add_cookies(
        [{"name": name, "value": value, "url": url} for name, value in client.cookies.items()]
    )
    return context.new_page()
