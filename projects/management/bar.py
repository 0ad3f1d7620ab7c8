"""A job's progress, drawn on a terminal."""

from typing import Any

from rich import progress as bars
from rich.console import Console

from projects.jobs.progress import Progress


class Bar(bars.Progress):
    def __init__(self, label: str, source: Progress) -> None:
        self.source: Progress | None = None
        columns = (
            bars.TextColumn("{task.description}", markup=False),
            bars.BarColumn(),
            bars.TaskProgressColumn(),
        )
        super().__init__(*columns, console=Console(stderr=True), transient=True)
        self.source, self.label, self.line = source, label, self.add_task(label, total=None)

    def get_renderable(self) -> Any:
        if self.source:
            step, total = self.source.step or self.label, self.source.total or None
            self.update(self.line, description=step, completed=self.source.done, total=total)
        return super().get_renderable()
