"""What follows a write from a page."""

import sys
from concurrent.futures import CancelledError

from novuslens_pipeline.base.errors import Refusal
from novuslens_pipeline.runtime.worker import WorkFailed
from novuslens_pipeline.web.request_context import RequestContext

PASS_AWAITED_SECONDS = 20


def await_pass(context: RequestContext) -> None:
    """The write has landed either way: the top line says if the pass failed or is still to come."""
    try:
        context.worker.ask_for_pass(context.org).result(PASS_AWAITED_SECONDS)
    except (Refusal, WorkFailed) as failure:
        print(f"The pass after a write failed: {failure}", file=sys.stderr, flush=True)
    except (TimeoutError, CancelledError, RuntimeError):
        # It is slow, or the server is stopping.
        return
