"""The models of prescriptions on simulated cases, scored against the noise-free sets of unseen ones.

python -m benchmarks.prescriptions [--cases 3000] [--seed 7]
"""

import argparse
import random
import time
from dataclasses import replace

from acumark.prescriptions import models
from acumark.prescriptions.cases import augment, groups
from acumark.prescriptions.simulation import simulate

UNSEEN = 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=3000)
    parser.add_argument("--seed", type=int, default=7)
    asked = parser.parse_args()
    taught = simulate(asked.cases, asked.seed)
    clean = simulate(asked.cases + UNSEEN, asked.seed, noisy=False)[asked.cases :]
    known = {frozenset(case.symptoms) for case in taught}
    unseen = [case for case in clean if frozenset(case.symptoms) not in known]
    labels = random.Random(asked.seed).sample([case.acupoints for case in taught], len(taught))
    shuffled = [replace(case, acupoints=own) for case, own in zip(taught, labels, strict=True)]
    print(f"{len(taught)} simulated cases in {len(set(groups(taught)))} groups; {len(unseen)} unseen.\n")
    print("| Model | IoU | Precision | Recall | F1 | IoU, labels shuffled | Training, CPU s |")
    print("|---" * 7 + "|")
    for name in models.at_hand():
        began = time.process_time()
        model = models.train(name, taught + augment(taught, 0, avoid=unseen))
        seconds = time.process_time() - began
        figures = [*models.score(model, unseen), models.score(models.train(name, shuffled), unseen).iou]
        print(f"| `{name}` | {' | '.join(f'{one:.3f}' for one in figures)} | {seconds:.1f} |", flush=True)


if __name__ == "__main__":
    main()
