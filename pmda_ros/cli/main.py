"""The `pmda` command and its exit status."""

import importlib
import sys

from pmda_ros.cli.interrupts import end_at_once


def main(argv: list[str] | None = None) -> int:
    """Without `argv`, this is the process's own command, which Ctrl-C ends at once."""
    if argv is None:
        end_at_once()
        argv = sys.argv[1:]
    # Nothing slow is imported before Ctrl-C works, and no command waits for another's libraries.
    from pmda_ros.cli.arguments import NODES, command_parser
    from pmda_ros.errors import InputError, PlanningError

    try:
        if argv and argv[0] in NODES and argv[1:] not in (["-h"], ["--help"]):
            return int(importlib.import_module(f"pmda_ros.cli.commands.{argv[0]}").main(argv[1:]))
        arguments = command_parser().parse_args(argv)
        return int(importlib.import_module(f"pmda_ros.cli.commands.{arguments.module}").main(arguments))
    except (InputError, PlanningError) as error:
        print(f"pmda: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        return 130
