"""Column names: which one is the target, and how the rest are made usable."""

import difflib
import unicodedata
from collections.abc import Sequence

from tabsym.data.reading.notes import Notes, quoted
from tabsym.errors import TabsymError


def tidy(name: str) -> str:
    visible = name.replace("\ufeff", "").replace("\u200b", "")
    return " ".join(unicodedata.normalize("NFC", visible).split())


def target_positions(names: Sequence[str], target: str) -> list[int]:
    """Where the target's name stands. Case counts only if it tells columns apart."""
    wanted, tidied = tidy(target), [tidy(name) for name in names]
    exact = [i for i, name in enumerate(tidied) if name == wanted]
    return exact or [i for i, name in enumerate(tidied) if name.casefold() == wanted.casefold()]


def find_target(names: Sequence[str], target: str) -> str:
    found = [names[position] for position in target_positions(names, target)]
    if not found:
        raise no_such_column(names, target)
    if len(found) > 1:
        raise TabsymError(
            f"{len(found)} columns could be the target {target!r}: {quoted(found)}. "
            "Give each its own name."
        )
    return found[0]


def no_such_column(names: Sequence[str], target: str) -> TabsymError:
    choices = {tidy(name).casefold(): tidy(name) for name in names if name}
    nearest = difflib.get_close_matches(target.casefold(), choices, n=1)
    remedy = f"Did you mean {choices[nearest[0]]!r}?" if nearest else "Name one of its columns."
    return TabsymError(
        f"The table has no column {target!r}. {remedy} "
        f"Its header reads {quoted(list(choices.values()), most=30)}."
    )


def distinct_names(names: Sequence[str], target: str, notes: Notes) -> list[str]:
    """Tidy names, with a number after any that repeats. The target's may not repeat."""
    find_target(names, target)
    tidied = [tidy(name) for name in names]
    given, distinct = set(tidied), dict[str, None]()
    repeats: dict[str, int] = {}
    for position, name in enumerate(tidied, 1):
        stem = new = name or f"column {position}"
        while new in distinct or (new != name and new in given):
            repeats[stem] = repeats.get(stem, 0) + 1
            new = f"{stem}.{repeats[stem]}"
        if new != name:
            notes.about(new, "renamed, as its name was taken" if name else "had no name")
        distinct[new] = None
    return list(distinct)
