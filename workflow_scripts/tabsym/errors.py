"""The error and the warning that users are meant to read."""

import difflib
from collections.abc import Collection, Iterable


class TabsymError(ValueError):
    """A problem that the user can fix. The message names the cause and the remedy."""


class TabsymWarning(UserWarning):
    """The work goes on, but its result may not mean what the user expects."""


class BeyondLimitsError(TabsymError):
    """The table is not one that the model takes. A study records that as `not_run`."""


def unknown_name(kind: str, name: object, valid: Iterable[str]) -> TabsymError:
    """An error for a mistyped name that suggests the nearest valid one."""
    choices = {choice.lower(): choice for choice in valid}
    nearest = difflib.get_close_matches(str(name).lower(), choices, n=1, cutoff=0)
    hint = f" Did you mean {choices[nearest[0]]!r}?" if nearest else ""
    listed = ", ".join(choices.values()) or "none"
    return TabsymError(f"Unknown {kind} {name!r}.{hint} Choices: {listed}.")


def require_known(kind: str, known: Collection[str], *names: str) -> None:
    for name in names:
        if name not in known:
            raise unknown_name(kind, name, known)
