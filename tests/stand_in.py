"""A stand-in for OpenML on loopback, with the faults that a test asks for."""

import hashlib
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from xml.sax.saxutils import escape

import arff as liac_arff
import numpy as np
import pandas as pd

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


def as_published(copy):
    """A copy of a table as OpenML may hold it: the decimals that float32 rounded, small whole
    numbers as uint8, and levels in an order of its own."""

    def published(column):
        if column.dtype == np.float32:
            column = column.astype(str).astype(float)
        if not pd.api.types.is_numeric_dtype(column) or column.dtype == bool:
            column = column.astype("category")
            return column.cat.reorder_categories(column.cat.categories[::-1], ordered=True)
        return column.astype(np.uint8 if column.isin(range(256)).all() else float)

    return pd.DataFrame({name: published(column) for name, column in copy.items()})


def pages(address, table, *, parquet, data_id=43):
    """Where there is no Parquet file, the client falls back on ARFF."""
    categories = table.select_dtypes("category")
    nominal = {name: list(map(str, categories[name].cat.categories)) for name in categories}
    content = {
        "relation": "stand-in",
        "attributes": [(name, nominal.get(name, "NUMERIC")) for name in table],
        "data": table.astype(object).where(table.notna(), None).to_numpy().tolist(),
    }
    arff = liac_arff.dumps(content).encode()
    fields = {
        "id": data_id,
        "name": "haberman",
        "version": 1,
        "description": "A stand-in.",
        "format": "ARFF",
        "url": f"{address}/download/{data_id}.arff",
        "parquet_url": f"{address}/datasets/{data_id:04}/dataset_{data_id}.pq",
        "default_target_attribute": table.columns[-1],
        "row_id_attribute": "id",
        "md5_checksum": hashlib.md5(arff).hexdigest(),
    }
    description = _tags(**fields)
    features = "".join(
        f"<oml:feature><oml:index>{index}</oml:index><oml:name>{escape(name)}</oml:name>"
        f"<oml:data_type>{'nominal' if name in nominal else 'numeric'}</oml:data_type>"
        + "".join(_tags(nominal_value=escape(level)) for level in nominal.get(name, ()))
        + "</oml:feature>"
        for index, name in enumerate(table)
    )
    return {
        f"/api/v1/xml/data/{data_id}": _xml("data_set_description", description),
        f"/api/v1/xml/data/features/{data_id}": _xml("data_features", features),
        f"/download/{data_id}.arff": None if parquet else arff,
        "/datasets": b"<LocationConstraint></LocationConstraint>",
        f"/datasets/{data_id:04}/dataset_{data_id}.pq": table.to_parquet() if parquet else None,
    }


def suite_pages(suite, tasks):
    """`tasks` has each task's data id and type: 1 is classification, and 2 regression."""
    about = {"id": suite, "main_entity_type": "task", "name": "s", "description": "A stand-in."}
    about |= {"status": "active", "creation_date": "2020-01-01", "creator": 1}
    members = "".join(_tags(task_id=task) for task in tasks)
    found = {f"/api/v1/xml/study/{suite}": _xml("study", _tags(**about, tasks=members))}
    for task, (data_id, kind) in tasks.items():
        data = _tags(data_set=_tags(data_set_id=data_id, target_feature="Survival_status"))
        folds = '<oml:parameter name="number_folds">2</oml:parameter>' * 2
        splits = _tags(id=1, type="crossvalidation", data_splits_url="unused") + folds
        found[f"/api/v1/xml/task/{task}"] = _xml(
            "task",
            _tags(task_id=task, task_type_id=kind, task_type="Supervised")
            + f'<oml:input name="source_data">{data}</oml:input>'
            + f'<oml:input name="estimation_procedure">{_tags(estimation_procedure=splits)}'
            + "</oml:input>",
        )
    return found


def _tags(**fields):
    return "".join(f"<oml:{key}>{value}</oml:{key}>" for key, value in fields.items())


def _xml(tag, body):
    return f"<oml:{tag} {NAMESPACE}>{body}</oml:{tag}>".encode()


class Fault(NamedTuple):
    status: int
    body: bytes
    # What Content-Length promises, if that is more than comes.
    length: int | None = None


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        path = self.path.split("?")[0]
        page = self.server.pages.get(path)
        if isinstance(page, list):  # one answer after another, and then the last for good
            page = page.pop(0) if len(page) > 1 else page[0]
        if not isinstance(page, Fault):
            page = Fault(404 if page is None else 200, page or b"")
        self.server.asked.append(path)
        self.server.queries.add(self.path.partition("?")[2])
        if path.endswith(self.server.stalls):
            self.server.open.wait()
        self.send_response(page.status)
        self.send_header("Content-Length", str(page.length or len(page.body)))
        self.send_header("ETag", '"1"')
        self.end_headers()
        return page.body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def handle(self):
        with suppress(ConnectionError):  # a test may kill its client
            super().handle()

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    """`pages` is what it answers, `asked` what it was asked, and `open` lets tables through."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.address = f"http://127.0.0.1:{server.server_port}"
        server.settings = {"server": f"{server.address}/api/v1/xml"}
        server.asked, server.queries, server.open = [], set(), threading.Event()
        server.stalls = (".pq", ".arff")
        server.open.set()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.open.set()
        server.shutdown()
