import io
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image, ImageEnhance
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from skimage import data
from skimage.metrics import structural_similarity

from acumark.similarity import SIZE, groups, similar_pairs, ssim, thumbnail
from acumark.similarity.pairs import CROWD


def reference(a, b):
    return structural_similarity(a, b, data_range=255)


def scored(pairs):
    pairs = list(pairs)
    scores = {(a, b): score for a, b, score in pairs}
    assert len(scores) == len(pairs)
    return scores


@pytest.fixture(scope="module")
def pictures():
    """Three photos, each with copies that are spoiled by more and more."""
    rng, made = np.random.default_rng(0), []
    for photo in (data.camera(), data.astronaut(), data.coins()):
        image = Image.fromarray(photo)
        made += [thumbnail(image.rotate(0, translate=(shift, 0))) for shift in range(0, 10, 2)]
        made += [np.clip(made[-5] + rng.normal(0, noise, (SIZE, SIZE)), 0, 255) for noise in (3, 6, 9, 14)]
    return rng.permutation(np.array(made, np.uint8))


@given(arrays(np.uint8, st.tuples(st.just(2), st.integers(7, 20), st.integers(7, 20))))
def test_ssim_equals_scikit_image(pair):
    assert ssim(*pair) == pytest.approx(reference(*pair), abs=1e-9)


def test_ssim_broadcasts(pictures):
    expected = [[reference(a, b) for b in pictures[:4]] for a in pictures[4:7]]
    np.testing.assert_allclose(ssim(pictures[4:7, None], pictures[:4]), expected, atol=1e-9)


@pytest.mark.parametrize("threshold", [0.6, 0.8, 0.9, 0.97])
@pytest.mark.parametrize("tile", [4, 2048])
def test_the_search_finds_what_scoring_every_pair_finds(pictures, threshold, tile, monkeypatch):
    monkeypatch.setattr("acumark.similarity.pairs.TILE", tile)
    every = {(a, b): reference(pictures[a], pictures[b]) for a, b in combinations(range(len(pictures)), 2)}
    expected = {pair: score for pair, score in every.items() if score >= threshold}
    assert 0 < len(expected) < len(every)
    assert scored(similar_pairs(pictures, threshold)) == pytest.approx(expected)


@given(new=arrays(bool, 27))
def test_only_pairs_with_a_new_picture_are_reported(pictures, new):
    expected = {(a, b) for a, b, _ in similar_pairs(pictures, 0.9) if new[a] or new[b]}
    assert set(scored(similar_pairs(pictures, 0.9, new))) == expected


def test_progress_counts_up_to_its_total(pictures, monkeypatch):
    monkeypatch.setattr("acumark.similarity.pairs.TILE", 10)
    calls = []
    list(similar_pairs(pictures, 0.9, progress=lambda *call: calls.append(call)))
    assert calls == [(done, 6) for done in range(1, 7)]


def test_copies_are_found_after_everyday_edits():
    photo = Image.fromarray(data.astronaut())
    file = io.BytesIO()
    photo.save(file, "JPEG", quality=30)
    copies = [photo, Image.open(file), photo.resize((200, 200)), ImageEnhance.Brightness(photo).enhance(1.1)]
    small = [thumbnail(image) for image in [*copies, photo.convert("L"), Image.fromarray(data.camera())]]
    framed = np.pad(small[0][1:-1, 1:-1], 1)
    pairs = similar_pairs(np.array([*small, framed]), 0.9)
    assert groups((a, b) for a, b, _ in pairs) == [[0, 1, 2, 3, 4, 6]]


def test_featureless_pictures_are_never_paired():
    blanks = np.full((4, SIZE, SIZE), 200, np.uint8)
    blanks[2, 30, 30] = 0
    blanks[3] += np.random.default_rng(0).integers(0, 3, (SIZE, SIZE), np.uint8)
    assert ssim(blanks[0], blanks).min() > 0.9
    assert list(similar_pairs(blanks, 0.9)) == []


@pytest.mark.parametrize("count", [0, 1])
def test_too_few_pictures_make_no_pair(pictures, count):
    assert list(similar_pairs(pictures[:count], 0.9)) == []


def test_a_crowd_is_grouped_whole_from_few_pairs(pictures, monkeypatch):
    monkeypatch.setattr("acumark.similarity.pairs.TILE", 3 * CROWD)
    count = 8 * CROWD
    pairs = scored(similar_pairs(np.array([pictures[0], pictures[0].T] * (count // 2)), 0.9))
    assert groups(pairs) == [list(range(0, count, 2)), list(range(1, count, 2))]
    assert len(pairs) < 2 * count


@given(st.lists(st.tuples(st.integers(0, 25), st.integers(0, 25)), min_size=1, max_size=25))
def test_groups_are_scipys_connected_components(pairs):
    _, labels = connected_components(coo_array(([1] * len(pairs), np.transpose(pairs)), (26, 26)), False)
    ids = np.unique(pairs)
    assert groups(pairs) == sorted(ids[labels[ids] == label].tolist() for label in set(labels[ids]))
