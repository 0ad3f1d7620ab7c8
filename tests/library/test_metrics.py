import itertools
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from acumark import metrics, schemes
from acumark.errors import Refusal
from acumark.formats.document import Document
from acumark.metrics import Detections, Errors, Truth, assembling, files, origins, paired
from acumark.points import Origin
from acumark.ratings import Ratings
from tests.cocoeval import coco_figures, coco_truth, flat

NAN = np.nan
seeded = settings(max_examples=25, derandomize=True, deadline=None)
LINE = np.array([[0.0, 0], [50, 0], [100, 0]])
SCHEME = schemes.from_dict({"points": ["LI4", "TE3", "TE5"]})


def crowd(random, images=12, points=5):
    """Up to three targets in an image, some overlapping, some with few points or none."""
    image = np.repeat(np.arange(1, images + 1), random.integers(1, 4, images))
    xy = random.uniform(0, 60, (len(image), 1, 2)) + random.uniform(0, 100, (points, 2))
    xy[random.random(xy.shape[:2]) < 0.2] = NAN
    xy[random.random(len(xy)) < 0.1] = NAN
    return Truth.of(xy, image=image, sigmas=random.uniform(0.01, 0.15, points))


@seeded
@given(st.integers(0, 10**6), st.sampled_from([0.5, 1.5, 12]), st.booleans())
def test_ap_and_ar_are_those_of_pycocotools(seed, tries, tied):
    random = np.random.default_rng(seed)
    truth = crowd(random)
    rows = random.integers(len(truth.xy), size=int(tries * len(truth.xy)))
    xy = truth.xy[rows] + random.normal(size=truth.xy[rows].shape) * random.uniform(0, 12, (len(rows), 1, 1))
    xy[random.random(xy.shape[:2]) < 0.1] = NAN
    scores = random.random(len(rows)).round(0 if tied else 9)
    results = [
        {"image_id": int(truth.image[row]), "category_id": 1, "score": score, "keypoints": flat(points)}
        for row, points, score in zip(rows, xy, scores, strict=True)
    ]
    ours = metrics.average_precision(truth, Detections.of(xy, truth.image[rows], scores))
    assert ours == pytest.approx(coco_figures(coco_truth(truth), results), abs=1e-9)


def test_each_figure_on_a_case_worked_by_hand():
    truth = Truth.of([LINE, 2 * LINE], "ABC", mm_per_px=[[2, 0.5], [NAN, NAN]], normalise=(0, 2))
    offsets = np.array([[[3, 4], [0, 8], [NAN, NAN]], [[0, 0], [0, 30], [0, 2]]])
    figures = metrics.evaluate(truth, Detections.of(truth.xy + offsets)).figures
    # As shares of 100 and 200 px: .05 .08 missing, and 0 .15 .01.
    expected = {"mean_error": 9, "missing": 1, "count": 6, "nme": (0.13 / 2 + 0.16 / 3) / 2, "pck": 3 / 6}
    expected |= {"failure_rate": 2 / 6, "failed_targets": 1 / 2, "auc": (0.5 + 0.2 + 1 + 0.9) / 6}
    assert {name: figures[name] for name in expected} == pytest.approx(expected)
    in_mm = {"targets": 1, "mean_error": (40**0.5 + 4) / 2, "within_5": 1 / 3, "within_10": 2 / 3}
    assert {name: figures["mm"][name] for name in in_mm} == pytest.approx(in_mm)
    assert (figures["points"]["B"]["mean_error"], figures["points"]["C"]["missing"]) == (19, 1)
    assert figures["intervals"]["mean_error"] is None
    assert figures["curve"][-1] == pytest.approx(5 / 6, abs=1e-5)


def test_what_cannot_be_measured_is_null_and_never_nan():
    single = metrics.evaluate(Truth.of([[[5, 5]]]), Detections.of([[[8, 9]]])).figures
    assert [single[name] for name in ("mean_error", "nme", "auc", "mm", "without_length")] == [
        5,
        *[None] * 3,
        1,
    ]
    silent = metrics.evaluate(Truth.of([LINE] * 6), Detections.from_rows([], 3)).figures
    assert [silent[name] for name in ("mean_error", "missing", "auc", "ap", "failure_rate")] == [
        None,
        18,
        0,
        0,
        1,
    ]
    json.dumps([single, silent], allow_nan=False)


@seeded
@given(st.integers(0, 10**6), st.sampled_from([2, 300]))
def test_leaving_out_the_worst_points_never_helps(seed, noise):
    random = np.random.default_rng(seed)
    truth = Truth.of(random.uniform(0, 100, (8, 4, 2)), mm_per_px=0.7)
    xy = truth.xy + random.normal(0, noise, truth.xy.shape)
    full = metrics.evaluate(truth, Detections.of(xy))
    xy = np.where((full.errors.px > np.quantile(full.errors.px, random.random()))[..., None], NAN, xy)
    whole, fewer = full.figures, metrics.evaluate(truth, Detections.of(xy)).figures
    assert fewer["mean_error"] < whole["mean_error"]
    assert metrics.standing(fewer) > metrics.standing(whole)
    assert fewer["pck"] <= whole["pck"]
    assert fewer["failure_rate"] >= whole["failure_rate"]
    assert fewer["mm"]["within_10"] <= whole["mm"]["within_10"]
    steps = np.linspace(0, 0.1, 4001)
    assert whole["auc"] == pytest.approx(
        np.trapezoid(metrics.curve(full.errors, steps), dx=1 / 4000), abs=1e-3
    )


def test_intervals_resample_subjects_and_not_their_images():
    errors = np.random.default_rng(0).gamma(9, size=60)

    def interval(copies):
        truth = Truth.of([LINE] * 60 * copies, subject=np.tile(np.arange(60), copies))
        xy = truth.xy + np.tile(errors, copies)[:, None, None] * [1, 0]
        return metrics.evaluate(truth, Detections.of(xy)).figures["intervals"]["mean_error"]

    assert interval(10) == pytest.approx(interval(1), abs=1e-4)
    assert interval(1) == pytest.approx(stats.ttest_1samp(errors, 0).confidence_interval(), abs=0.15)


@pytest.mark.parametrize("subjects", [7, 40, 600])
def test_the_paired_test_is_scipys_permutation_test_over_subjects(subjects):
    random = np.random.default_rng(subjects)
    truth = Truth.of([LINE] * 2 * subjects, subject=np.arange(2 * subjects) // 2)
    first, second = (Errors.of(truth, truth.xy + random.normal(0, 3, truth.xy.shape)) for _ in range(2))
    test = metrics.compare(Errors.from_bytes(first.to_bytes()), second)["mean_error"]
    by_subject = (first.px - second.px).reshape(subjects, -1).mean(axis=1)
    reference = stats.permutation_test([by_subject], np.mean, permutation_type="samples", random_state=0)
    assert test["p"] == pytest.approx(reference.pvalue, abs=1e-9 if subjects <= paired.EXACT_UP_TO else 0.03)
    assert test["difference"] == pytest.approx(by_subject.mean(), abs=1e-5)
    assert metrics.compare(second, second)["auc"]["p"] == 1


def test_in_the_paired_test_missing_points_count_in_the_auc_alone():
    truth = Truth.of([LINE] * 8)
    test = metrics.compare(Errors.of(truth, truth.xy), Errors.of(truth, truth.xy * [[1], [1], [NAN]]))
    assert (test["auc"]["difference"], test["auc"]["p"]) == pytest.approx((1 / 3, 2 / 2**8))
    assert test["mean_error"]["difference"] == 0
    with pytest.raises(Refusal, match="same targets"):
        metrics.compare(Errors.of(truth, truth.xy), Errors.of(Truth.of([LINE]), LINE[None]))


@pytest.mark.parametrize(
    ("shifts", "errors"),
    [
        ([302, 1], [1, 2]),  # in any order
        ([9, 0, 300], [9, 0]),  # the best-scored guess counts, and not the luckiest
        ([1, 2], [1, np.inf]),  # a repeat is no answer for the other hand
        ([900, 1], [1, 600]),  # a far miss keeps its error
        ([-200, 3, 300], [3, 0]),  # a hand that the truth lacks takes nobody's place
    ],
)
def test_detections_find_their_targets_by_position(shifts, errors):
    truth = Truth.of([LINE, LINE + np.array([0, 300])], image=[7, 7])
    found = Detections.of(
        [LINE + np.array([0, y]) for y in shifts], [7] * len(shifts), -np.arange(len(shifts))
    )
    assert metrics.evaluate(truth, found).errors.px[:, 0].tolist() == errors


def test_each_expert_is_held_to_the_mean_of_the_others():
    random = np.random.default_rng(1)
    shape = random.uniform(0, 400, (5, 2))
    marks = shape + random.normal(0, 1, (20, 3, 5, 2))
    marks[0, 2, 0] += 300  # a blunder
    expected = np.empty((20, 3, 5))
    for target, rater, point in itertools.product(*map(range, expected.shape)):
        others = [each for each in range(3) if each != rater and (target, each, point) != (0, 2, 0)]
        offset = marks[target, rater, point] - marks[target, others, point].mean(axis=0)
        expected[target, rater, point] = np.hypot(*offset)
    points = np.concatenate([marks, np.full((20, 3, 5, 1), 2)], axis=3).reshape(60, 5, 3)
    origin = np.where(np.arange(60)[:, None] >= 57, Origin.MOVED, Origin.PLACED)
    ratings = Ratings.of(points, np.arange(60) // 3, np.arange(60) % 3, 1, origin)
    errors = metrics.leave_one_out(Truth.of([shape] * 20), ratings).px.reshape(20, 3, 5)
    assert errors[:19] == pytest.approx(expected[:19])
    assert np.isnan(errors[19]).all()  # they began from a proposal


def read(content, truth, name="p.csv"):
    submission = files.read(Document(name, content.encode()), SCHEME)
    found = assembling.assemble(submission, [(0, guess) for guess in submission.guesses], truth, {})
    return metrics.evaluate(truth, found), [(skip.row, skip.cause) for skip in submission.reading.skips]


def test_a_table_of_two_hands_with_no_labels_is_sorted_out_by_position():
    truth = Truth.of([LINE, LINE + np.array([0, 300])], SCHEME.names, image=[0, 0])
    rows = "a,合谷,0,301\na,LI4,0,2\na,SJ3,50,-3\na,TE5,100,4\na,TE5,100,305\na,TE5,100,305"
    scored, skips = read("image,point,x,y\n" + rows, truth)
    assert scored.errors.px.tolist() == [[2, 3, 4], [1, np.inf, 5]]
    assert skips == [(7, "The point TE5 is given again for “a”. The first was kept.")]


def test_in_a_coco_file_only_zeros_mean_missing_and_faults_are_named_by_entry():
    entries = [{"image_id": 1, "keypoints": [0, 0, 0, 50, 1, 0, NAN, 2, 0.7]}, {"image_id": 1}, 5]
    entries += [{"image_id": 1, "keypoints": [1, 2, 1]}, {"image_id": 1, "keypoints": [1] * 9, "score": NAN}]
    scored, skips = read(json.dumps(entries), Truth.of([LINE], SCHEME.names), "p.json")
    assert scored.errors.px.tolist() == [[np.inf, 1, np.inf]]
    causes = [
        "TE5 has no usable place",
        "'keypoints' is missing",
        "does not hold",
        "3 points need 9",
        "not a number",
    ]
    assert [row for row, _cause in skips] == [1, 2, 3, 4, 5]
    assert all(part in cause for part, (_row, cause) in zip(causes, skips, strict=True))


@pytest.mark.parametrize("record", [b"[1]", b"{", b'{"a.jpg": {"file_name": "b", "matrix": [[1]]}}'])
def test_a_wrong_record_of_origins_is_refused(record):
    submission = files.read(Document("p.csv", b"image,point,x,y\na.jpg,LI4,1,2"), SCHEME)
    with pytest.raises(Refusal, match="not an export's"):
        origins.map_back(submission, record)
