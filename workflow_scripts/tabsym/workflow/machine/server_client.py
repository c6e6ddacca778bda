"""Asking the run's job server to run a job. Every job imports this, so it must stay light."""

import json
import os
import socket
from typing import Any

ADDRESS = "TABSYM_JOB_SERVER"


def send(message: object) -> socket.socket:
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(os.environ[ADDRESS])
    connection.sendall(json.dumps(message).encode() + b"\n")
    return connection


def run_on_server(request: dict[str, Any]) -> int | None:
    """The job's exit status, or None if it has to run in this process."""
    # The server's libraries were loaded with one thread.
    if ADDRESS not in os.environ or os.environ.get("OMP_NUM_THREADS") != "1":
        return None
    try:
        with send({"job": request}) as connection:
            answer = connection.makefile().readline()
    except OSError:
        return None
    status: int | None = json.loads(answer) if answer else 1  # no answer: the job was killed
    return status
