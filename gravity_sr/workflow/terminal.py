"""What a run tells the user while it works. Users' names are printed as plain text."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from rich import box
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TaskID
from rich.table import Table

from gravity_sr.errors import printable


class Terminal:
    """Progress bars and summaries on standard output."""

    def __init__(self, quiet: bool = False) -> None:
        self.console = Console(quiet=quiet, markup=False, highlight=False, emoji=False)
        if not self.console.is_terminal:
            self.console.width = 160
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        self._bars = Progress(*columns, console=self.console, transient=True)
        self._tasks: dict[str, TaskID] = {}
        self.warnings: list[str] = []

    def say(self, text: str) -> None:
        """Print one line."""
        self.console.print(printable(text), soft_wrap=True)

    def warn(self, text: str) -> None:
        """Print one line that must not be missed."""
        self.warnings.append(text)
        self.console.print(printable(f"Warning: {text}"), style="bold yellow", soft_wrap=True)

    def table(self, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
        """Print names in the first column and figures in the others."""
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
        for index, heading in enumerate(headings):
            table.add_column(heading, justify="right" if index else "left", overflow="fold")
        for row in rows:
            table.add_row(*map(printable, row))
        self.console.print(table)

    def progress(self, name: str, done: int, total: int) -> None:
        """Move the named bar. A log file gets a line at each tenth of a long job instead."""
        if name not in self._tasks:
            self._tasks[name] = self._bars.add_task(name, total=total)
        self._bars.update(self._tasks[name], completed=done)
        if not self.console.is_terminal and total >= 100 and done and done % (total // 10) == 0:
            self.say(f"  {name}: {done:,} of {total:,}")

    @contextmanager
    def stage(self, name: str, to_do: int, total: int) -> Iterator[Callable[[], None]]:
        """Show a stage's bar, yield the function that advances it, and say how it ended."""
        start, done = time.perf_counter(), iter(range(1, to_do + 1))
        if not to_do:
            yield lambda: None
            if total:
                self.say(f"{name}: unchanged, skipped")
            return
        self._bars.disable = not self.console.is_terminal
        with self._bars:
            self.progress(name, 0, to_do)
            yield lambda: self.progress(name, next(done), to_do)
        while self._tasks:
            self._bars.remove_task(self._tasks.popitem()[1])
        self.say(f"{name}: {to_do} of {total} done in {time.perf_counter() - start:.1f} s")
