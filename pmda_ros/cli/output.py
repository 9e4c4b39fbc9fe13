"""What the commands show in a terminal."""

from collections.abc import Iterable

from rich.console import Console
from rich.progress import Progress
from rich.table import Table
from rich.text import Text

COMPILING = "Compiling (only the first time)"


class _ProgressConsole(Console):
    def show_cursor(self, show: bool = True) -> bool:
        """Never hide the cursor: after Ctrl-C nothing runs that could bring it back."""
        return False


def progress_bars() -> Progress:
    console = _ProgressConsole(stderr=True)
    return Progress(console=console, transient=True, refresh_per_second=4, disable=not console.is_terminal)


def print_report(headline: str, good: bool, rows: Iterable[tuple[str, str]]) -> None:
    table = Table.grid(padding=(0, 2))
    for row in rows:
        table.add_row(*map(Text, row))
    Console().print(Text(headline, "bold green" if good else "bold red"), table)
