"""`--model NAME`, repeatable, and the `--param KEY=VALUE` options that follow each."""

import argparse
import ast
from dataclasses import dataclass, field
from typing import Any

WORDS = {"true": True, "false": False, "none": None, "null": None}


@dataclass
class ModelChoice:
    name: str
    parameters: dict[str, Any] = field(default_factory=dict)

    def __str__(self) -> str:
        listed = ", ".join(f"{key}={value!r}" for key, value in self.parameters.items())
        return f"{self.name}({listed})" if listed else self.name


def add_model_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        dest="models",
        action="append",
        type=ModelChoice,
        required=True,
        metavar="NAME",
        help="one of tabsym's, package.module:Class or file.py:factory; repeat it to compare",
    )
    parser.add_argument(
        "--param",
        action=_AddParameter,
        metavar="KEY=VALUE",
        help="a parameter of the --model before it; the value is a Python literal, or else text",
    )


class _AddParameter(argparse.Action):
    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: Any,
        option_string: str | None = None,
    ) -> None:
        key, equals, text = values.partition("=")
        if not namespace.models:
            parser.error(f"--param {values} must come after the --model that it belongs to")
        if not key or not equals:
            parser.error(f"--param takes KEY=VALUE, got {values!r}")
        namespace.models[-1].parameters[key] = _literal(text)


def _literal(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError):
        return WORDS.get(text, text)
