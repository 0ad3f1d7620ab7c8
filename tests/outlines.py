"""Outlines for tests and benchmarks."""

import numpy as np


def box(left, top, width=40, height=30):
    """As JSON rings."""
    return [[left, top, left + width, top, left + width, top + height, left, top + height]]


def blob(random, centre, radius, wobble=0.08, vertices=24):
    """What a simulated rater draws round a disc."""
    angles = (np.arange(vertices) + random.uniform(0, 1)) * 2 * np.pi / vertices
    waves = np.arange(1, 4)[:, None]
    bumps = (random.normal(0, wobble, (3, 1)) * np.cos(waves * angles + random.uniform(0, 7, (3, 1)))).sum(0)
    return [
        np.asarray(centre) + radius * (1 + bumps[:, None]) * np.column_stack([np.cos(angles), np.sin(angles)])
    ]
