"""The garbage collector's setting for a process that stays up."""

import gc


def collect_garbage_seldom() -> None:
    """Imports and large maps make a great many objects, and the collector would keep at them."""
    gc.set_threshold(200_000, 20, 100)
