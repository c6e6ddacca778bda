"""The error and the warning that users are meant to read."""

import difflib
from collections.abc import Collection, Iterable

# Of more choices than the first number, an error lists only the nearest.
MOST_LISTED, NEAREST = 20, 5


class TabsymError(ValueError):
    """A problem that the user can fix. The message names the cause and the remedy."""


class TabsymWarning(UserWarning):
    """The work goes on, but its result may not mean what the user expects."""


class BeyondLimitsError(TabsymError):
    """The table is not one that the model takes. A study records that as `not_run`."""


def unknown_name(kind: str, name: object, valid: Iterable[str]) -> TabsymError:
    """An error for a mistyped name that suggests the nearest valid ones."""
    choices = {choice.lower(): choice for choice in valid}
    matches = difflib.get_close_matches(str(name).lower(), choices, n=NEAREST, cutoff=0)
    nearest = [choices[match] for match in matches]
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    if len(choices) > MOST_LISTED:
        return TabsymError(f"Unknown {kind} {name!r}.{hint} Also near: {', '.join(nearest[1:])}.")
    listed = ", ".join(choices.values()) or "none"
    return TabsymError(f"Unknown {kind} {name!r}.{hint} Choices: {listed}.")


def require_known(kind: str, known: Collection[str], *names: str) -> None:
    for name in names:
        if name not in known:
            raise unknown_name(kind, name, known)
