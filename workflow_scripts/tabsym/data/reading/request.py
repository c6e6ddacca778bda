"""The options of one call to `read_table`, and the notes that it collects."""

import difflib
import unicodedata
from collections.abc import Sequence

from tabsym.errors import TabsymError


class Request:
    def __init__(self, target: str, header: bool | None) -> None:
        self.target, self.header = target, header
        self._notes: dict[str, list[str]] = {}

    def note(self, text: str, *column: str) -> None:
        """Columns that were treated alike share a sentence."""
        self._notes.setdefault(text, []).extend(column)

    def notes(self) -> list[str]:
        return [f"{listed('Column', c)}: {text}." if c else text for text, c in self._notes.items()]

    def positions(self, names: Sequence[str]) -> list[int]:
        """Where the target's name stands. Case counts only if it tells columns apart."""
        wanted, tidied = tidy(self.target), [tidy(name) for name in names]
        exact = [i for i, name in enumerate(tidied) if name == wanted]
        return exact or [i for i, name in enumerate(tidied) if name.casefold() == wanted.casefold()]

    def find_target(self, names: Sequence[str]) -> str:
        found = [names[position] for position in self.positions(names)]
        if len(found) > 1:
            raise TabsymError(
                f"{len(found)} columns could be the target {self.target!r}: {quoted(found)}. "
                "Give each its own name."
            )
        if not found:
            choices = {tidy(name).casefold(): tidy(name) for name in names if name}
            near = difflib.get_close_matches(self.target.casefold(), choices, n=1)
            remedy = f"Did you mean {choices[near[0]]!r}?" if near else "Name one of its columns."
            raise TabsymError(
                f"The table has no column {self.target!r}. {remedy} "
                f"Its header reads {quoted(list(choices.values()), most=30)}."
            )
        return found[0]

    def distinct(self, names: Sequence[str]) -> list[str]:
        """Tidy names, with a number after any that repeats. The target's may not repeat."""
        self.find_target(names)
        given, distinct, repeats = set(map(tidy, names)), dict[str, None](), dict[str, int]()
        for position, name in enumerate(map(tidy, names), 1):
            stem = new = name or f"column {position}"
            while new in distinct or (new != name and new in given):
                repeats[stem] = repeats.get(stem, 0) + 1
                new = f"{stem}.{repeats[stem]}"
            if new != name:
                self.note("renamed, as its name was taken" if name else "had no name", new)
            distinct[new] = None
        return list(distinct)


def tidy(name: str) -> str:
    visible = name.replace("\ufeff", "").replace("\u200b", "")
    return " ".join(unicodedata.normalize("NFC", visible).split())


def listed(noun: str, items: Sequence[object]) -> str:
    """As in "line 3", or "lines 3, 4 and 12 more"."""
    return f"{noun}{'' if len(items) == 1 else 's'} {quoted(items)}"


def quoted(items: Sequence[object], most: int = 8) -> str:
    shown = ", ".join(t if len(t) <= 60 else f"{t[:57]}..." for t in map(repr, items[:most]))
    return f"{shown} and {len(items) - most:,} more" if len(items) > most else shown
