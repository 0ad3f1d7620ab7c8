import random
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import RidgeCV
from sklearn.naive_bayes import BernoulliNB
from sklearn.preprocessing import MultiLabelBinarizer

from acumark import deep
from acumark.deep.course import Course
from acumark.errors import Refusal
from acumark.forests import Forest
from acumark.prescriptions import models
from acumark.prescriptions.cases import Case, augment, groups, overlap
from acumark.prescriptions.models import validation
from acumark.prescriptions.simulation import simulate

SETS = st.sets(st.sampled_from("abcdef"), min_size=1)
TAUGHT, UNSEEN = simulate(700, 5)[:500], simulate(700, 5, noisy=False)[500:]
SHORT = Course(seconds=10**6, effort=0.1)


@settings(derandomize=True, max_examples=15, deadline=None)
@given(SETS, SETS)
def test_overlap_agrees_with_scikit_learn(ours, theirs):
    true, predicted = MultiLabelBinarizer().fit_transform([theirs, ours])
    figures = (metrics.jaccard_score, metrics.precision_score, metrics.recall_score, metrics.f1_score)
    assert overlap(ours, theirs) == pytest.approx([figure(true, predicted) for figure in figures])


def test_groups_chain_through_symptoms_and_variants_but_not_a_prescription_alone():
    cases = [
        Case("1", ("a", "b"), ("LI4", "ST36"), "Cold"),
        Case("2", ("c",), ("ST36", "LI4"), "cold"),
        Case("3", ("c",), ("PC6",)),
        Case("4", ("d",), ("PC6",)),
        Case("5", ("e",), ("LI4", "ST36"), "Other"),
        Case("4~variant", ("f",), ("PC6",)),
        Case("6~variant", ("g",), ("PC6",)),
    ]
    assert groups(cases) == [0, 0, 0, 1, 2, 1, 3]


def test_folds_by_case_share_nothing_and_the_looser_ones_do():
    def shared(folds):
        count = 0
        for taught, held_out in folds:
            numbers = groups([*taught, *held_out])
            origins = {case.variant_of or case.id for case in taught}
            count += len(set(numbers[: len(taught)]) & set(numbers[len(taught) :]))
            count += sum((case.variant_of or case.id) in origins for case in held_out)
        return count

    folds = list(validation.by_case(TAUGHT, 5, 0))
    assert sorted(case.id for _taught, held_out in folds for case in held_out) == sorted(
        case.id for case in TAUGHT
    )
    assert all(any(case.variant_of for case in taught) for taught, _held_out in folds)
    assert shared(folds) == 0 < shared(validation.by_variant(TAUGHT, 5, 0))


def test_a_variant_lacks_one_or_two_later_symptoms_of_a_long_case():
    originals, variants = {case.id: case for case in TAUGHT}, augment(TAUGHT, 1)
    assert {one.variant_of for one in variants} == {case.id for case in TAUGHT if len(case.symptoms) > 10}
    for variant in variants:
        original = originals[variant.variant_of]
        assert len(set(original.symptoms) - set(variant.symptoms)) in (1, 2)
        assert (variant.symptoms[:5], variant.acupoints) == (original.symptoms[:5], original.acupoints)
    assert augment(TAUGHT, 1, avoid=variants[:1]) == variants[1:]


@pytest.mark.parametrize("name", [name for name in models.NAMES if name != "most-frequent"])
def test_each_model_learns_and_is_stored_whole(name):
    model = models.train(name, TAUGHT, course=SHORT)
    assert (
        models.score(model, UNSEEN).iou
        > 2.5 * models.score(models.train("most-frequent", TAUGHT), UNSEEN).iou
    )
    asked, data = [*UNSEEN[0].symptoms, "unheard of"], model.to_bytes()
    suggestion = models.load(data).suggest(asked)
    assert suggestion == model.suggest(asked) and "unheard of" in suggestion.unknown
    turned = model.suggest(asked[::-1])
    assert turned.acupoints == suggestion.acupoints
    if name == "seq2seq":
        assert np.array(turned.attention)[:, ::-1].tolist() == suggestion.attention
        assert np.sum(suggestion.attention, axis=1) == pytest.approx(1, abs=1e-2)
    assert model.suggest(["unheard of"]).acupoints == ()
    with pytest.raises(Refusal, match="cannot be read"):
        models.load(data[:-9])


@pytest.mark.parametrize("name", models.NAMES)
def test_two_cases_with_one_point_are_enough(name):
    cases = [Case("1", ("a",), ("LI4",)), Case("2", ("b",), ("LI4",))]
    assert models.train(name, cases, course=Course(effort=0.01)).suggest(["a"]).acupoints == ("LI4",)


def test_with_shuffled_labels_seq2seq_does_no_better_than_the_most_frequent_points():
    labels = random.Random(0).sample([case.acupoints for case in TAUGHT], len(TAUGHT))
    shuffled = [replace(case, acupoints=own) for case, own in zip(TAUGHT, labels, strict=True)]
    network, frequent = (models.train(name, shuffled, course=SHORT) for name in ("seq2seq", "most-frequent"))
    assert models.score(network, UNSEEN).iou <= models.score(frequent, UNSEEN).iou


def test_stored_arrays_answer_as_scikit_learn_does():
    model = models.train("naive-bayes", TAUGHT)
    (symptoms, points), asked = model.vocabulary.matrices(TAUGHT), model.vocabulary.inputs(UNSEEN)
    inputs = models.base.ones(asked, symptoms.shape[1])
    reference = BernoulliNB(alpha=0.1).fit(symptoms, points.toarray()[:, 0])
    assert model.scores(inputs)[:, 0] == pytest.approx(reference.predict_proba(inputs)[:, 1], abs=1e-3)

    rows = np.random.default_rng(0).normal(size=(200, 4))
    grown = RandomForestClassifier(3, random_state=0).fit(rows[:100], rows[:100].sum(axis=1) > 0)
    forest = Forest.joined([Forest.of_tree(one.tree_) for one in grown.estimators_])
    assert (forest.leaves(rows) - forest.roots == grown.apply(rows)).all()


@pytest.mark.parametrize(("count", "shuffle"), [(30, False), (1100, False), (300, True)])
def test_ridge_agrees_with_scikit_learn(count, shuffle):
    cases = simulate(count, 5)
    if shuffle:
        cases = [
            replace(one, acupoints=other.acupoints) for one, other in zip(cases, cases[::-1], strict=True)
        ]
    model = models.train("ridge", cases)
    symptoms, points = model.vocabulary.matrices(cases)
    reference = RidgeCV((0.1, 1, 10, 100)).fit(symptoms.toarray().astype(float), points.toarray())
    assert np.abs(model.scores(symptoms) - reference.predict(symptoms.toarray())).max() < 1e-4


def test_cross_validation_tells_a_learner_from_the_most_frequent_points():
    learner, frequent = models.cross_validate(["ridge", "most-frequent"], TAUGHT)
    assert learner.by_case.iou > 0.6 > 0.2 > frequent.by_case.iou and len(learner.fold_ious) == 5
    with pytest.raises(Refusal, match="at least 4 cases"):
        models.cross_validate(["ridge"], [replace(TAUGHT[0], id=str(number)) for number in range(9)])


def test_a_trial_scores_on_cases_that_the_model_cannot_have_learnt_by_heart():
    trial = models.trial("neighbours", TAUGHT)
    assert 90 <= trial.cases <= 110 and trial.scores.iou > 0.5 > 0.2 > trial.baseline.iou
    twins = [Case(f"{n}{copy}", (f"symptom {n}",), (f"LI{n}",)) for n in range(1, 11) for copy in "ab"]
    assert models.trial("neighbours", twins).scores.iou == 0
    assert models.trial("neighbours", twins[:6]) is None
    crowded = [*twins, *(replace(twins[0], id=str(number)) for number in range(30))]
    assert all(models.trial("neighbours", crowded, seed).cases < 30 for seed in range(5))


def test_the_nearest_cases_share_most_symptoms():
    cases = [Case("far", ("x",), ()), Case("some", ("a", "x", "y"), ()), Case("most", ("a", "b"), ())]
    assert [(case.id, iou) for case, iou in models.nearest(cases, ["a", "b", "c"])] == [
        ("most", 0.6667),
        ("some", 0.2),
    ]


def test_the_default_install_has_three_models(monkeypatch):
    monkeypatch.setattr(deep, "available", lambda extra="deep": False)
    assert models.at_hand() == ["ridge", "neighbours", "most-frequent"]
    with pytest.raises(Refusal, match=r"\.\[baselines\]"):
        models.train("naive-bayes", TAUGHT)
