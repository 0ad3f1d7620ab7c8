"""Simulated cases from a known rule, for tests and benchmarks. They have no clinical meaning."""

import random
from dataclasses import dataclass

from acumark import catalogue
from acumark.prescriptions.cases import Case

PATTERNS, SHARED_SYMPTOMS, EXTRAS, IDLE_SYMPTOMS, POINTS = 40, 150, 25, 40, 120
LEFT_OUT, ADDED = 0.08, 0.25
"""The chance that a prescriber leaves out each point, and that they add one at random."""


@dataclass(frozen=True)
class _Pattern:
    name: str
    symptoms: list[str]
    acupoints: list[str]


def simulate(count: int, seed: int = 0, noisy: bool = True) -> list[Case]:
    """The seed fixes the rule and the symptoms, so that without noise it gives the same cases' true sets.

    A case has 5 to 8 of its pattern's 8 symptoms, which other patterns share in part, and gets that
    pattern's 4 to 7 points. Up to 3 extra symptoms add a point each, and up to 4 more mean nothing.
    """
    rule, draws, slips = (random.Random(f"{seed} {use}") for use in ("rule", "cases", "noise"))
    points = rule.sample([point.code for point in catalogue.acupoints()], POINTS)
    numbers = rule.sample(range(1, 1000), SHARED_SYMPTOMS + EXTRAS + IDLE_SYMPTOMS)
    names = [f"symptom {number}" for number in numbers]
    shared, idle = names[:SHARED_SYMPTOMS], names[-IDLE_SYMPTOMS:]
    extras = {name: rule.choice(points) for name in names[SHARED_SYMPTOMS:-IDLE_SYMPTOMS]}
    patterns = [
        _Pattern(
            f"simulated pattern {number}", rule.sample(shared, 8), rule.sample(points, rule.randint(4, 7))
        )
        for number in range(1, PATTERNS + 1)
    ]
    cases = []
    for number in range(1, count + 1):
        pattern, added = draws.choice(patterns), draws.sample(list(extras), draws.randint(0, 3))
        own = draws.sample(pattern.symptoms, draws.randint(5, 8))
        symptoms = (*own, *added, *draws.sample(idle, draws.randint(0, 4)))
        given = [*pattern.acupoints, *(extras[name] for name in added)]
        if noisy:
            given = [point for point in given if slips.random() >= LEFT_OUT] or given
            given += [slips.choice(points)] if slips.random() < ADDED else []
        cases.append(Case(f"simulated-{number}", symptoms, tuple(dict.fromkeys(given)), pattern.name))
    return cases
