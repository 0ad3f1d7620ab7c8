"""The one training loop: seeded, within a time budget, and able to go on from where it was stopped."""

import math
import time
import zlib
from collections import deque
from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import asdict, dataclass, field
from itertools import count
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

from acumark.deep import interrupts, tensors
from acumark.deep.course import Course, Curve
from acumark.errors import Refusal
from acumark.i18n import gettext as _
from acumark.progress import Progress

Model = TypeVar("Model", bound=nn.Module)
Batch = Sequence[Any]
"""Arrays or tensors. They reach the loss as tensors on the model's device."""

CHECKPOINT_SECONDS = 30
CURVE_POINTS = 100
MOST_WARM_UP_STEPS = 100
GRACE = 0.25
"""For this share of its time a stage ignores the clock, so that slow first steps change nothing."""
LOADERS = 4
LONGEST_GRADIENT = 5


@dataclass(frozen=True)
class Plan:
    steps: int
    rate: float
    """AdamW's greatest learning rate. It rises to this, then falls along a cosine."""
    share: float = 1
    """Of the course's time that is left when the stage begins."""
    weight_decay: float = 1e-4
    rate_factors: Mapping[str, float] = field(default_factory=dict)
    """By the start of a parameter's name, as for a pretrained backbone."""


@dataclass
class _Place:
    step: int = 0
    done: float = 0
    """The share of the schedule."""
    hurried: bool = False
    curve: Curve = field(default_factory=list)


def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def build(make: Callable[[], Model], seed: int) -> Model:
    """A network whose first weights follow from the seed."""
    torch.manual_seed(seed)
    return make()


def train(
    stage: str,
    model: nn.Module,
    batch_at: Callable[[int], Batch],
    loss_of: Callable[..., Tensor],
    plan: Plan,
    seed: int,
    course: Course,
    progress: Progress,
) -> None:
    """Train in place, and leave the model on `device()` in evaluation mode.

    `batch_at(step)` must depend on nothing but the step, and may be called from threads. `loss_of` takes
    the batch's items. Ctrl-C, or what `progress` raises, stops the stage after a checkpoint.
    """
    name, steps = course.prefix + stage, max(round(plan.steps * course.effort), 1)
    model.to(device()).train()
    run = _Run(name, model, _optimiser(model, plan), course)
    place, losses = run.restore(), []
    by_clock = _clock(place.done, course.seconds_left * plan.share)
    with closing(_batches(batch_at, place.step)) as batches, interrupts.held() as let_through:
        while place.done < 1:
            run.report(progress, let_through)
            torch.manual_seed(zlib.crc32(f"{seed} {name} {place.step}".encode()))
            loss = loss_of(*(torch.as_tensor(item).to(device()) for item in next(batches)))
            losses.append(run.descend(loss, _rate_factor(place, steps)))
            place.step += 1
            planned, timed = place.step / steps, by_clock()
            place.hurried |= timed > max(planned, place.done)
            place.done = min(max(planned, timed, place.done), 1)
            if place.done * CURVE_POINTS >= len(place.curve) + 1:
                run.plot(losses)
        run.finish()


class _Run:
    def __init__(self, name: str, model: nn.Module, optimiser: torch.optim.Optimizer, course: Course) -> None:
        self.name, self.model, self.optimiser, self.course = name, model, optimiser, course
        self.place, self.saved = _Place(), time.monotonic()

    def restore(self) -> _Place:
        if self.course.checkpoints is not None and (data := self.course.checkpoints.get(self.name)):
            stored, facts = tensors.parse(data)
            tensors.fill(self.model, tensors.below("model", stored))
            state = self.optimiser.state_dict()
            numbers = [number for group in state["param_groups"] for number in group["params"]]
            moments = {number: tensors.below(f"moments.{number}", stored) for number in numbers}
            state["state"] = {number: own for number, own in moments.items() if own}
            self.optimiser.load_state_dict(state)
            # The fused optimiser pairs values by their place in memory, and a file keeps no memory layout.
            for parameter, own in self.optimiser.state.items():
                for name in ("exp_avg", "exp_avg_sq"):
                    own[name] = torch.empty_like(parameter).copy_(own[name])
            self.place = _Place(**facts)
            self.place.curve = [(step, loss) for step, loss in self.place.curve]
        self.course.curves[self.name] = self.place.curve
        self.course.devices.add(device().type)
        return self.place

    def report(self, progress: Progress, let_through: Callable[[], None]) -> None:
        try:
            let_through()
            progress(int(1000 * self.place.done), 1000)
        except BaseException:
            self.save()
            raise
        if time.monotonic() - self.saved > CHECKPOINT_SECONDS:
            self.save()

    def descend(self, loss: Tensor, rate_factor: float) -> Tensor:
        for group in self.optimiser.param_groups:
            group["lr"] = group["peak"] * rate_factor
        self.optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self.model.parameters(), LONGEST_GRADIENT)
        self.optimiser.step()
        return loss.detach()

    def plot(self, losses: list[Tensor]) -> None:
        mean = float(torch.stack(losses).float().mean())
        if not math.isfinite(mean):
            raise Refusal(_("The training diverged. Try another seed."))
        self.place.curve.append((self.place.step, float(f"{mean:.4g}")))
        losses.clear()

    def finish(self) -> None:
        self.optimiser.state.clear()
        self.optimiser.zero_grad()
        self.model.eval()
        torch.cuda.empty_cache()  # a worker lives on, and would keep the GPU's memory from others
        self.save()
        if self.place.hurried:
            self.course.hurried.add(self.name)

    def save(self) -> None:
        if self.course.checkpoints is not None:
            stored = tensors.prefixed("model", self.model.state_dict())
            for number, moments in self.optimiser.state_dict()["state"].items():
                stored |= tensors.prefixed(f"moments.{number}", moments)
            self.course.checkpoints[self.name] = tensors.dump(stored, **asdict(self.place))
        self.saved = time.monotonic()


def _optimiser(model: nn.Module, plan: Plan) -> torch.optim.Optimizer:
    by_factor: dict[float, list[nn.Parameter]] = {}
    for name, parameter in model.named_parameters():
        if parameter.requires_grad:
            factor = next((own for start, own in plan.rate_factors.items() if name.startswith(start)), 1)
            by_factor.setdefault(factor, []).append(parameter)
    groups = [{"params": own, "peak": plan.rate * factor} for factor, own in by_factor.items()]
    return torch.optim.AdamW(groups, weight_decay=plan.weight_decay, fused=True)


def _rate_factor(place: _Place, steps: int) -> float:
    warm_up = min(steps / 20, MOST_WARM_UP_STEPS)
    return min((place.step + 1) / warm_up, 1) * (1 + math.cos(math.pi * place.done)) / 2


def _clock(done: float, seconds: float) -> Callable[[], float]:
    """How far through its schedule a stage must be by now, to end in time."""
    start, span = time.monotonic() + GRACE * seconds, max((1 - GRACE) * seconds, 1e-9)
    return lambda: done + (1 - done) * (time.monotonic() - start) / span


def _batches(batch_at: Callable[[int], Batch], first: int) -> Generator[Batch, None, None]:
    """A GPU would wait for its batches. On a CPU, loading ahead only takes cores from the network."""
    if device().type == "cpu":
        yield from map(batch_at, count(first))
        return
    with ThreadPoolExecutor(LOADERS) as pool:
        ahead = deque(pool.submit(batch_at, first + offset) for offset in range(LOADERS))
        for step in count(first + LOADERS):
            ahead.append(pool.submit(batch_at, step))
            yield ahead.popleft().result()
