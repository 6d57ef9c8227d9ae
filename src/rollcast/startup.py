"""What the command line and its workers do first."""

import gc


def collect_garbage_seldom() -> None:
    """At Python's usual pace, it searches the libraries' objects over and over as they load."""
    gc.set_threshold(50_000)
