"""How much memory this process has used."""

import resource
import sys

MEGABYTE = 2**20


def peak_resident() -> int:
    """In bytes."""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else peak * 1024
