"""What the reader did to a table, kept short however wide the table is."""

from collections.abc import Sequence


class Notes:
    def __init__(self) -> None:
        self._columns: dict[str, list[str]] = {}

    def add(self, sentence: str) -> None:
        self._columns[sentence] = []

    def about(self, column: str, action: str) -> None:
        """Columns that were treated alike share a sentence."""
        self._columns.setdefault(action, []).append(column)

    def sentences(self) -> list[str]:
        return [
            f"{listed('Column', columns)}: {text}." if columns else text
            for text, columns in self._columns.items()
        ]


def listed(noun: str, items: Sequence[object], most: int = 8) -> str:
    """As in "line 3", or "lines 3, 4 and 12 more"."""
    return f"{noun}{'' if len(items) == 1 else 's'} {quoted(items, most)}"


def quoted(items: Sequence[object], most: int = 8) -> str:
    shown = ", ".join(
        text if len(text) <= 60 else f"{text[:57]}..." for text in map(repr, items[:most])
    )
    return f"{shown} and {len(items) - most:,} more" if len(items) > most else shown
