"""Exits with the reason if the lock's torch has no wheel for this Python on this machine."""

import platform
import sys

OLDEST, NEWEST = (3, 11), (3, 14)
OTHERWISE = "Or install torch yourself, and then `pip install .` in this folder."


def obstacle(python: "tuple[int, ...]", system: str, machine: str, libc: "tuple[str, str]") -> str:
    if not OLDEST <= python[:2] <= NEWEST:
        return (
            f"This is Python {python[0]}.{python[1]}, and ./run needs 3.11 to 3.14. Install one of "
            "those, or name it with PYTHON=/path/to/python."
        )
    if system == "Darwin" and machine != "arm64":
        return f"The pinned torch has no wheel for Intel Macs. Use another machine. {OTHERWISE}"
    name, version = libc
    if system == "Linux" and (name != "glibc" or [*map(int, version.split(".")[:2])] < [2, 28]):
        found = f"glibc {version}" if name == "glibc" else "another C library"
        return (
            f"The pinned torch needs glibc 2.28 or newer, and this system has {found}. Use a "
            f"container or a newer system. {OTHERWISE}"
        )
    return ""


if __name__ == "__main__":
    here = platform.system(), platform.machine(), platform.libc_ver()
    sys.exit(obstacle(sys.version_info[:2], *here) or 0)
