"""SIGINT and SIGTERM, taken so that a node can still send its stop command."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

LONGEST_UNWINDING = 0.1  # seconds


class ExitRequest:
    """A signal sets `made`, and the main loop ends between two callbacks."""

    def __init__(self) -> None:
        self.made = False
        self._at_once = False
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, self._take)

    @contextmanager
    def interrupting(self) -> Iterator[None]:
        """Let a signal raise KeyboardInterrupt in slow work that moves nothing, such as compiling."""
        report = sys.unraisablehook  # LLVM's callbacks would print the interrupt, and go on
        sys.unraisablehook = lambda unraisable: None if self.made else report(unraisable)
        try:
            with _exit_if_unheeded():
                self._at_once = True
                if self.made:
                    raise KeyboardInterrupt
                yield
        except Exception:
            if not self.made:  # else a library has turned the interrupt into an error of its own
                raise
        finally:
            self._at_once, sys.unraisablehook = False, report
        if self.made:
            raise KeyboardInterrupt

    def _take(self, *_: object) -> None:
        repeated, self.made = self.made, True
        if self._at_once and not repeated:
            raise KeyboardInterrupt


@contextmanager
def _exit_if_unheeded() -> Iterator[None]:
    """End the process if a signal does not end the block: no handler runs while the compiler has the main thread."""
    signals, wakeup = os.pipe()
    os.set_blocking(wakeup, False)
    left = threading.Event()

    def watch() -> None:
        if os.read(signals, 1) and not left.wait(LONGEST_UNWINDING):
            os._exit(0)
        left.wait()
        os.close(signals)

    threading.Thread(target=watch, name="exit", daemon=True).start()
    previous = signal.set_wakeup_fd(wakeup)
    try:
        yield
    finally:
        signal.set_wakeup_fd(previous)
        left.set()
        os.close(wakeup)
