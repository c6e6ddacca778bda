"""The real openml client against a stand-in server on loopback."""

import logging
import socket
import traceback

import numpy as np
import openml
import pytest

from stand_in import NAMESPACE, ROWS, TABLE, Fault, pages, serving
from tabsym.data import openml_source
from tabsym.data.store import load_dataset
from tabsym.errors import TabsymError
from tabsym.settings.sources import OpenML
from tabsym.studies.registry import load_settings
from tabsym.workflow.jobs.download import Download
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
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving() as running:
        yield running


@pytest.fixture
def download(tmp_path, monkeypatch):
    """From the server that the library's own configuration names."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("OPENML_SKIP_PARQUET", "false")  # a stalled download sets it
    monkeypatch.setattr(openml_source, "PAUSES", (0, 0))
    monkeypatch.setattr(openml.config, "apikey", "")

    def table(address, answer_seconds=30, download_seconds=60):
        monkeypatch.setattr(openml.config, "server", f"{address}/api/v1/xml")
        waits = OpenML(
            server=None, answer_seconds=answer_seconds, download_seconds=download_seconds
        )
        output = tmp_path / "table.parquet"
        Download(output=output, task="haberman", copy_of_table=None, openml=waits).run()
        return load_dataset(output)

    return table


@pytest.mark.parametrize("parquet", [True, False], ids=["parquet", "arff"])
def test_both_of_openmls_formats_give_the_table(server, download, parquet):
    server.pages = pages(server.address, TABLE, parquet=parquet)
    dataset = download(server.address)
    np.testing.assert_array_equal(dataset.features, np.c_[ROWS % 90, ROWS % 2, ROWS / 4])
    np.testing.assert_array_equal(dataset.labels, ROWS >= 81)


def test_a_short_table_is_not_stored(server, download, tmp_path):
    server.pages = pages(server.address, TABLE.head(300), parquet=True)
    with pytest.raises(TabsymError, match="300 rows, not 306"):
        download(server.address)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("listens", "cause"), [(False, "ConnectionError"), (True, "no answer within 1 seconds")]
)
def test_an_unreachable_server_ends_in_advice(download, listens, cause):
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if listens:
            port.listen()
        with pytest.raises(TabsymError, match=f"data_dir=FOLDER.*{cause}"):
            download(f"http://127.0.0.1:{port.getsockname()[1]}", 1 if listens else 40)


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
def test_a_lasting_fault_is_tried_three_times(server, download, tmp_path, path, spoil):
    server.pages = pages(server.address, TABLE, parquet=path == PARQUET)
    server.pages[path] = spoil(server.pages[path])
    with pytest.raises(TabsymError, match="Could not get haberman"):
        download(server.address)
    assert server.asked.count(DESCRIPTION) == 3
    assert not list(tmp_path.iterdir())


def test_a_passing_fault_is_ridden_out(server, download):
    server.pages = pages(server.address, TABLE, parquet=True)
    server.pages[DESCRIPTION] = [Fault(500, HTML), server.pages[DESCRIPTION]]
    assert len(download(server.address).labels) == len(TABLE)


def test_a_stalled_parquet_host_gives_way_to_arff(server, download):
    server.pages = pages(server.address, TABLE, parquet=False)
    server.stalls = ".pq"
    server.open.clear()
    assert len(download(server.address, download_seconds=2).labels) == len(TABLE)
    assert [path[-3:] for path in server.asked if "." in path] == [".pq", "rff"]


def test_a_table_that_never_comes_ends_the_wait(server, download):
    server.pages = pages(server.address, TABLE, parquet=True)
    server.open.clear()
    with pytest.raises(TabsymError, match="no answer within"):
        download(server.address, answer_seconds=5, download_seconds=1)


@pytest.mark.parametrize("fault", [None, DESCRIPTION, PARQUET])
def test_no_message_holds_the_key_or_a_password(server, download, capfd, caplog, fault):
    caplog.set_level(logging.DEBUG)
    openml.config.apikey = "secret0123"
    server.pages = pages(server.address, TABLE, parquet=True) | {fault: HTML}
    server.pages[DESCRIPTION] = [Fault(500, b"Bad key secret0123"), server.pages[DESCRIPTION]]
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        port = server.server_port if fault else closed.getsockname()[1]
        with pytest.raises(TabsymError) as raised:
            download(f"http://me:secret.secret@127.0.0.1:{port}")
    whole_error = traceback.format_exception(raised.value.with_traceback(None))
    said = "".join([*capfd.readouterr(), caplog.text, *whole_error])
    assert "trying again" in said
    assert "secret" not in said
    assert not fault or "api_key=secret0123" in server.queries  # a private table needs it


def test_a_secret_in_the_settings_is_refused_before_anything_records_it(tmp_path):
    with pytest.raises(TabsymError, match="no password or key"):
        load_settings({"openml": {"server": "http://127.0.0.1:9/xml?api_key=secret"}})
    setting = "openml={server: 'http://me:secret@127.0.0.1:9/xml'}"
    output = run(tmp_path, *TABSYM_RUN, "download", "--config", setting, succeeds=False)
    assert "~/.netrc" in output
    files = (path.read_text() for path in tmp_path.rglob("*") if path.is_file())
    assert "secret" not in "".join([output, *files]).replace(str(tmp_path), "")


def test_downloads_at_once_each_give_their_own_table(server, tmp_path):
    numbers, server.pages = (1, 2), {}
    for number in numbers:
        table = TABLE.assign(nodes=TABLE.nodes + number)
        server.pages |= pages(server.address, table, parquet=number % 2, data_id=number)
    tables = {f"table{number}": {"openml": number} for number in numbers}
    settings = {"tables": tables, "tasks": list(tables), "openml": server.settings}
    config = write_config(tmp_path, settings | {"models": "logistic"})
    run(tmp_path, *TABSYM_RUN, "download", "--cores", "2", *config)
    for number in numbers:
        (path,) = tmp_path.glob(f"results/quick/data/table{number}-*")
        np.testing.assert_array_equal(load_dataset(path).features[:, 2], ROWS / 4 + number)
