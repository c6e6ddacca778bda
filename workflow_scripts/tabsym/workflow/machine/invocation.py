"""How Snakemake was started. It has no public way to ask, so this reads the command line."""

import argparse
import os
import shlex
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from tabsym.settings.as_typed import checked_file
from tabsym.settings.loading import Config, typed_parameters


class Invocation:
    def __init__(self, words: Sequence[str]) -> None:
        parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
        for flags in (
            ("--config", "-C"),
            ("--configfile", "--configfiles"),
            ("--forcerun", "-R"),
            ("--sdm", "--software-deployment-method", "--deployment-method", "--deployment"),
        ):
            parser.add_argument(*flags, nargs="*", default=[])
        parser.add_argument("--executor", "-e", default="local")
        parser.add_argument("--mode")
        self.given, self.others = parser.parse_known_args(words)
        # Snakemake starts itself again for each job on a cluster.
        self.is_main = self.given.mode is None
        self.uses_conda = "conda" in self.given.sdm or "--use-conda" in self.others
        is_remote = self.given.executor not in ("local", "dryrun", "touch")
        self.is_on_cluster = is_remote or "TABSYM_ON_CLUSTER" in os.environ

    def names_part_of(self, study: str) -> bool:
        """Whether a target is one of the study's files or rules."""
        return any(Path(word).name.startswith(f"{study}_") for word in self.others)

    def forces(self, rule: str, output: Path) -> bool:
        is_named = any(name.endswith((rule, output.name)) for name in self.given.forcerun)
        is_target = any(Path(word).name == output.name for word in self.others)
        return is_named or is_target or not {"--forceall", "-F"}.isdisjoint(self.others)

    def layers(self, config: Config) -> list[Config]:
        """Return Snakemake's `config`, and then what it has misread of what was typed."""
        spelt: dict[str, str] = {}
        for file in filter(Path.exists, map(Path, self.given.configfile)):
            spelt |= checked_file(file)
        folders = {
            key: text for key, text in spelt.items() if not isinstance(config.get(key, ""), str)
        }
        typed: dict[str, Any] = {}
        for key, _, text in (entry.partition("=") for entry in self.given.config):
            if key in ("definitions", "recipes") and key in config:
                with suppress(yaml.YAMLError):
                    typed[key] = yaml.load(text, yaml.BaseLoader)
        return [config, folders, typed_parameters(typed)]

    def portable(self, target: str) -> str:
        """Return the command, without the folders of this machine."""
        words = ["./run", target]
        for file in self.given.configfile:
            words += ["--configfile", os.path.relpath(file)]
        settings = []
        for key, _, text in (entry.partition("=") for entry in self.given.config):
            value = "FOLDER" if key in ("data_dir", "results") else text.strip(' "')
            settings.append(f"{key}={value}")
        return shlex.join([*words, "--config", *settings] if settings else words)
