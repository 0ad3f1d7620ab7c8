import io
import struct

import numpy as np
import pytest

from acumark.errors import Refusal
from acumark.formats import video
from tests import foreign


def sample(data, per_second):
    return [(number, np.asarray(picture)) for number, picture in video.frames(io.BytesIO(data), per_second)]


@pytest.mark.parametrize(("suffix", "codec"), [("mp4", "mp4v"), ("avi", "MJPG"), ("mkv", "mp4v")])
@pytest.mark.parametrize(("per_second", "numbers"), [(1, [0, 10, 20]), (0.5, [0, 20]), (60, list(range(25)))])
def test_frames_come_at_the_rate_with_their_numbers(tmp_path, suffix, codec, per_second, numbers):
    frames = sample(foreign.video(tmp_path / f"v.{suffix}", codec=codec), per_second)
    assert [number for number, _pixels in frames] == numbers
    greys = np.array([np.median(pixels) for _number, pixels in frames])
    assert (greys - greys[0]) / 5 == pytest.approx(numbers, abs=0.7)


def test_a_video_shot_upright_on_a_phone_comes_upright(tmp_path):
    data = bytearray(foreign.video(tmp_path / "v.mp4"))
    matrix = data.rindex(b"tkhd") + 44
    data[matrix : matrix + 36] = struct.pack(">9i", 0, 2**16, 0, -(2**16), 0, 0, 0, 0, 2**30)  # 90° clockwise
    pixels = sample(bytes(data), 1)[0][1]
    rows, columns = np.nonzero(pixels[..., 0] > 200)
    assert pixels.shape == (96, 64, 3)
    assert (columns.mean() + 0.5, rows.mean() + 0.5) == pytest.approx((64 - 12, 20), abs=0.3)


@pytest.mark.parametrize("playlist", ["ffconcat version 1.0\nfile v.mp4\n", "#EXTM3U\n#EXTINF:2,\nv.mp4\n"])
@pytest.mark.parametrize("signature_is_checked", [True, False])
def test_a_playlist_never_leads_to_another_file(tmp_path, monkeypatch, playlist, signature_is_checked):
    foreign.video(tmp_path / "v.mp4")
    monkeypatch.chdir(tmp_path)
    if not signature_is_checked:  # FFmpeg's own restrictions must hold by themselves
        monkeypatch.setattr(video, "is_video", lambda head: True)
    with pytest.raises(Refusal, match="corrupt"):
        sample(playlist.encode(), 1)


@pytest.mark.parametrize(
    ("limit", "cause"), [("MAX_SAMPLED", "fewer per second"), ("MAX_FRAMES", "20 frames")]
)
def test_a_long_video_is_refused_before_its_first_frame(tmp_path, monkeypatch, limit, cause):
    monkeypatch.setattr(video, limit, 20)
    with pytest.raises(Refusal, match=cause):
        next(video.frames(io.BytesIO(foreign.video(tmp_path / "v.mp4")), 10))


def test_a_video_that_breaks_off_is_reported(tmp_path):
    data = foreign.video(tmp_path / "v.avi", count=100, codec="MJPG")
    with pytest.raises(Refusal, match="of 100 frames"):
        sample(data[: len(data) // 2], 1)
