"""The real openml client against a stand-in server on loopback."""

import hashlib
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pandas as pd
import pytest

from tabsym.data.store import load_dataset
from tabsym.settings.schema import OpenML
from tabsym.studies.jobs import Download

ROWS = np.arange(306)
TABLE = pd.DataFrame(
    {
        "id": ROWS,
        "age": (ROWS % 90).astype(np.uint8),
        "year": pd.Categorical.from_codes(ROWS % 2, ["late", "early"]),
        "nodes": ROWS / 4,
        "Survival_status": pd.Categorical(np.where(ROWS < 81, "2", "1")),
    }
)
NAMESPACE = 'xmlns:oml="http://openml.org/openml"'


def pages(address, table, *, parquet):
    nominal = {name: list(table[name].cat.categories) for name in ("year", "Survival_status")}
    kinds = {
        name: f"{{{','.join(nominal[name])}}}" if name in nominal else "NUMERIC" for name in table
    }
    attributes = "".join(f"@ATTRIBUTE {name} {kind}\n" for name, kind in kinds.items())
    arff = f"@RELATION h\n{attributes}@DATA\n{table.to_csv(index=False, header=False)}".encode()
    fields = {
        "id": 43,
        "name": "haberman",
        "version": 1,
        "description": "A stand-in.",
        "format": "ARFF",
        "url": f"{address}/download/43.arff",
        "parquet_url": f"{address}/datasets/0043/dataset_43.pq",
        "default_target_attribute": "Survival_status",
        "row_id_attribute": "id",
        "md5_checksum": hashlib.md5(arff).hexdigest(),
    }
    description = "".join(f"<oml:{key}>{value}</oml:{key}>" for key, value in fields.items())
    features = "".join(
        f"<oml:feature><oml:index>{index}</oml:index><oml:name>{name}</oml:name>"
        f"<oml:data_type>{'nominal' if name in nominal else 'numeric'}</oml:data_type>"
        + "".join(f"<oml:nominal_value>{v}</oml:nominal_value>" for v in nominal.get(name, ()))
        + "</oml:feature>"
        for index, name in enumerate(table)
    )
    return {
        "/api/v1/xml/data/43": _xml("data_set_description", description),
        "/api/v1/xml/data/features/43": _xml("data_features", features),
        "/download/43.arff": None if parquet else arff,
        "/datasets": b"<LocationConstraint></LocationConstraint>",
        "/datasets/0043/dataset_43.pq": table.to_parquet() if parquet else None,
    }


def _xml(tag, body):
    return f"<oml:{tag} {NAMESPACE}>{body}</oml:{tag}>".encode()


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        page = self.server.pages.get(self.path.split("?")[0])
        self.send_response(404 if page is None else 200)
        self.send_header("Content-Length", str(len(page or b"")))
        self.send_header("ETag", '"1"')
        self.end_headers()
        return page or b""

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.address = f"http://127.0.0.1:{running.server_port}"
        threading.Thread(target=running.serve_forever, daemon=True).start()
        yield running
        running.shutdown()


@pytest.fixture
def download(tmp_path, monkeypatch):
    for variable in ("HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def run(address, answer_seconds=30):
        settings = OpenML(
            server=f"{address}/api/v1/xml", answer_seconds=answer_seconds, download_seconds=60
        )
        job = Download(
            output=tmp_path / "table.parquet", task="haberman", copy_of_table=None, openml=settings
        )
        command = [sys.executable, "-m", "tabsym.studies", "download", job.model_dump_json()]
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
