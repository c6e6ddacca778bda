"""The logger plugin and the profiles, on a toy workflow."""

import re
import sys

import pytest

from workflow import ROOT, run

SNAKEMAKE = (sys.executable, "-m", "snakemake", "--cores", "1")
TOY = """
import os

print("On a cluster:", "TABSYM_ON_CLUSTER" in os.environ, flush=True)

def parts(_):
    checkpoints.plan.get()
    return expand("part{number}", number=range(3))

rule all:
    input: parts

checkpoint plan:
    output: touch("plan")

rule tabsym_pretrain_network:
    output: "part{number}"
    log: "part{number}.log"
    message: "Make {wildcards.number}"
    shell:
        "if rm break-{output} 2>{log}; then echo Error: No table. >{log}; exit 1; fi; "
        "touch {output}"

onsuccess:
    print("The end", flush=True)
"""
OWN_LOGGER = """
from snakemake_interface_logger_plugins.base import LogHandlerBase

class LogHandler(LogHandlerBase):
    writes_to_stream = True
    writes_to_file = has_filter = has_formatter = needs_rulegraph = False

    def emit(self, record):
        print("Mine:", record.msg)
"""


@pytest.fixture
def snakemake(tmp_path):
    (tmp_path / "Snakefile").write_text(TOY)

    def output(*options, profile=ROOT / "profiles/default", **more):
        return run(tmp_path, *SNAKEMAKE, "--workflow-profile", profile, *options, **more)

    return output


def test_progress_is_brief_and_follows_a_growing_total(snakemake):
    lines = snakemake().partition("\ntotal ")[2].splitlines()[1:]
    assert [re.sub(r"(Make |part)\d", r"\1N", line) for line in lines if line] == [
        "[1 of 2] plan",
        "Make N: started. Progress: partN.log",
        "[2 of 5] Make N",
        "Make N: started. Progress: partN.log",
        "[3 of 5] Make N",
        "Make N: started. Progress: partN.log",
        "[4 of 5] Make N",
        "The end",
    ]


@pytest.mark.parametrize("options", [[], ["--printshellcmds"]])
def test_failures_are_listed_once_at_the_end(snakemake, tmp_path, options):
    (tmp_path / "break-part1").touch()
    _, closing = snakemake(*options, succeeds=False).split("1 job failed:\n")
    assert closing.splitlines()[:2] == ["- Make 1: No table.", "  Log: part1.log"]
    assert len(closing.splitlines()) == 3


def test_a_job_that_passes_its_retry_is_no_failure(snakemake, tmp_path):
    (tmp_path / "break-part1").touch()
    output = snakemake("--retries", "1")
    assert output.count("Make 1: started") == 2
    assert "failed" not in output


@pytest.mark.parametrize(
    ("options", "succeeds"),
    [
        ("--dry-run", True),
        ("--forceall --printshellcmds -- part0", True),
        ("--forceall --quiet -- part0", True),
        ("--rulegraph", True),
        ("--lint", False),
        ("no_such_target", False),
    ],
)
def test_all_but_a_plain_run_prints_what_snakemake_would(snakemake, tmp_path, options, succeeds):
    def lines(logger):
        profile = (ROOT / "profiles/default/config.yaml").read_text()
        (tmp_path / "profile.yaml").write_text(profile.replace("[tabsym]", logger))
        output = snakemake(*options.split(), profile="profile.yaml", succeeds=succeeds)
        return sorted(re.sub(r"\d+|Workflow ID: .*", "N", output).splitlines())

    assert lines("[tabsym]") == lines("null")


def test_a_users_own_logger_takes_over(snakemake, tmp_path):
    (tmp_path / "snakemake_logger_plugin_mine").mkdir()
    (tmp_path / "snakemake_logger_plugin_mine/__init__.py").write_text(OWN_LOGGER)
    output = snakemake("--logger", "mine")
    assert "Mine: Finished jobid" in output
    assert "[1 of 2]" not in output


def test_a_dry_run_knows_that_it_is_for_a_cluster(snakemake):
    assert "On a cluster: False" in snakemake("--dry-run")
    assert "On a cluster: True" in snakemake("--dry-run", "--profile", ROOT / "profiles/slurm")


def test_the_plugins_add_no_import_to_snakemakes_start(tmp_path):
    plugins = ["snakemake_executor_plugin_tabsym_slurm", "snakemake_logger_plugin_tabsym"]
    code = f"""
import sys, snakemake_executor_plugin_slurm, snakemake_interface_logger_plugins.base
before = set(sys.modules)
import {", ".join(plugins)}
print(*{{name.partition(".")[0] for name in sys.modules.keys() - before}})
"""
    added = set(run(tmp_path, sys.executable, "-c", code).split()) - sys.stdlib_module_names
    assert sorted(name for name in added if "snakemake_interface" not in name) == plugins
