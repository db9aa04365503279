"""Keeping what libraries print and log out of an instance that would store it.

A parser's warning may quote the file. Our own instance stores no output; another's may.
"""

import logging
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout

import dagster as dg
from dagster._core.storage.noop_compute_log_manager import NoOpComputeLogManager

# The streams belong to the process, so only one thread at a time may swap them.
_SWAPPING = threading.Lock()


@contextmanager
def _silenced() -> Iterator[None]:
    with _SWAPPING, open(os.devnull, "w") as nowhere, ExitStack() as undo:
        sys.stdout.flush()
        sys.stderr.flush()
        for descriptor in (1, 2):
            saved = os.dup(descriptor)
            undo.callback(os.close, saved)
            undo.callback(os.dup2, saved, descriptor)
            os.dup2(nowhere.fileno(), descriptor)
        undo.callback(logging.disable, logging.root.manager.disable)
        logging.disable()
        with redirect_stdout(nowhere), redirect_stderr(nowhere):
            yield


@contextmanager
def suppress_output(instance: dg.DagsterInstance) -> Iterator[None]:
    """Discard all printing and logging meanwhile, if this instance would store it."""
    keeps_output = not isinstance(instance.compute_log_manager, NoOpComputeLogManager)
    with ExitStack() as stack:
        if keeps_output or instance.managed_python_loggers:
            stack.enter_context(_silenced())
        yield
