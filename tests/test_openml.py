"""The real openml client against a stand-in server on loopback."""

import shlex
import socket
import subprocess
import sys

import numpy as np
import pytest

from stand_in import NAMESPACE, ROWS, TABLE, Fault, pages, serving
from tabsym.data.store import load_dataset
from tabsym.settings.sources import OpenML
from tabsym.workflow.jobs.download import Download
from tabsym.workflow.run import arguments
from workflow import TABSYM_RUN, run, write_config

DESCRIPTION, ARFF, PARQUET = (
    "/api/v1/xml/data/43",
    "/download/43.arff",
    "/datasets/0043/dataset_43.pq",
)
HTML = b"<!DOCTYPE html><html><body><h1>Down for maintenance<br></h1></body></html>"
REFUSAL = (
    f"<oml:error {NAMESPACE}><oml:code>111</oml:code><oml:message>Unknown dataset</oml:message>"
    "</oml:error>"
).encode()


@pytest.fixture
def server():
    with serving() as running:
        yield running


@pytest.fixture
def download(tmp_path, monkeypatch):
    for variable in ("HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.chdir(tmp_path)

    def run(address, answer_seconds=30, download_seconds=60):
        settings = OpenML(
            server=f"{address}/api/v1/xml",
            answer_seconds=answer_seconds,
            download_seconds=download_seconds,
        )
        job = Download(
            output=tmp_path / "table.parquet", task="haberman", copy_of_table=None, openml=settings
        )
        command = [sys.executable, "-m", "tabsym.workflow", *shlex.split(arguments(job))]
        return job.output, subprocess.run(command, capture_output=True, text=True, check=False)

    return run


@pytest.mark.parametrize("parquet", [True, False], ids=["parquet", "arff"])
def test_both_of_openmls_formats_give_the_table(server, download, parquet):
    server.pages = pages(server.address, TABLE, parquet=parquet)
    output, result = download(server.address)
    assert result.returncode == 0, result.stderr
    dataset = load_dataset(output)
    np.testing.assert_array_equal(dataset.features, np.c_[ROWS % 90, ROWS % 2, ROWS / 4])
    np.testing.assert_array_equal(dataset.labels, ROWS < 81)


def test_a_short_table_is_not_stored(server, download):
    server.pages = pages(server.address, TABLE.head(300), parquet=True)
    output, result = download(server.address)
    assert "300 rows, but haberman has 306" in result.stderr
    assert not output.exists()


@pytest.mark.parametrize("listens", [False, True], ids=["refused", "silent"])
def test_an_unreachable_server_ends_in_advice(download, listens):
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if listens:
            port.listen()
        output, result = download(f"http://127.0.0.1:{port.getsockname()[1]}", 1 if listens else 40)
    assert result.returncode == 1
    assert "data_dir=FOLDER" in result.stderr
    assert ("no answer within 1 seconds" if listens else "ConnectionError") in result.stderr
    assert "Traceback" not in result.stderr
    assert not output.exists()


@pytest.mark.parametrize(
    ("path", "spoil"),
    [
        (DESCRIPTION, lambda _: Fault(500, HTML)),
        (DESCRIPTION, lambda _: Fault(412, REFUSAL)),
        (DESCRIPTION, lambda _: HTML),
        (PARQUET, lambda _: HTML),
        (PARQUET, lambda page: page[:-100]),
        (ARFF, lambda page: Fault(200, page[:-100], len(page))),
        (ARFF, lambda page: page.replace(b"0.25", b"0.26")),
    ],
    ids=["500", "412", "html", "html table", "cut parquet", "cut arff", "checksum"],
)
def test_a_lasting_fault_is_tried_three_times_and_leaves_no_file(server, download, path, spoil):
    server.pages = pages(server.address, TABLE, parquet=path == PARQUET)
    server.pages[path] = spoil(server.pages[path])
    output, result = download(server.address)
    assert result.stderr.splitlines()[-1].startswith("Error: Could not get haberman")
    assert server.asked.count(DESCRIPTION) == 3
    assert not list(output.parent.rglob("*.parquet")) + list(output.parent.rglob("*.pq"))


def test_a_passing_fault_is_ridden_out(server, download):
    server.pages = pages(server.address, TABLE, parquet=True)
    server.pages[DESCRIPTION] = [Fault(500, HTML), server.pages[DESCRIPTION]]
    output, _ = download(server.address)
    assert len(load_dataset(output).labels) == len(TABLE)


def test_a_table_that_never_comes_ends_the_wait(server, download):
    server.pages = pages(server.address, TABLE, parquet=True)
    server.open.clear()
    output, result = download(server.address, answer_seconds=5, download_seconds=1)
    assert "no answer within" in result.stderr
    assert not output.exists()


def test_eight_downloads_at_once_each_give_their_own_table(server, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    numbers, server.pages = range(1, 9), {}
    for number in numbers:
        table = TABLE.assign(nodes=TABLE.nodes + number)
        server.pages |= pages(server.address, table, parquet=number % 2, data_id=number)
    tables = {f"table{number}": {"openml": number} for number in numbers}
    settings = {"tables": tables, "tasks": list(tables), "openml": server.settings}
    config = write_config(tmp_path, settings | {"models": "logistic"})
    run(tmp_path, *TABSYM_RUN, "download", "--cores", "8", *config)
    for number in numbers:
        (path,) = tmp_path.glob(f"results/quick/data/table{number}-*")
        np.testing.assert_array_equal(load_dataset(path).features[:, 2], ROWS / 4 + number)
