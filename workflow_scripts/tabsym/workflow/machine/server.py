"""The job server: on one machine, jobs fork from a process that has their libraries loaded.

Importing torch and scikit-learn costs several CPU-seconds, which is more than most small jobs do.
Each finished job tells the server what it imported, and the server imports that for the next. The
server computes nothing, so it starts neither CUDA nor a pool of threads, and forking it is safe.
"""

import atexit
import gc
import json
import os
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import warnings
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

from tabsym.provenance import PACKAGE
from tabsym.workflow.machine.execution import execute, load_job
from tabsym.workflow.machine.gpus import VISIBLE, devices
from tabsym.workflow.machine.server_client import ADDRESS, send

THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
LONGEST_SOCKET_PATH = 100


def start() -> None:
    """Start a server, which ends with this process."""
    os.environ.pop(ADDRESS, None)
    if sys.platform != "linux":  # macOS's system libraries do not survive a fork
        return
    folder = Path(tempfile.mkdtemp(prefix="tabsym-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    if len(bytes(address := folder / "jobs")) > LONGEST_SOCKET_PATH:
        return
    try:
        listener = socket.create_server(str(address), family=socket.AF_UNIX)
    except OSError:  # where sockets are forbidden, each job has its own process
        return
    os.environ[ADDRESS] = str(address)
    path = os.pathsep.join(filter(None, [str(PACKAGE.parent), os.environ.get("PYTHONPATH")]))
    with listener:
        server = subprocess.Popen(
            [sys.executable, "-m", __name__, str(listener.fileno())],
            stdin=subprocess.PIPE,
            pass_fds=[listener.fileno()],
            env=os.environ | dict.fromkeys(THREAD_LIMITS, "1") | {"PYTHONPATH": path},
        )
    atexit.register(server.communicate)


def serve(listener: socket.socket) -> None:
    """Until standard input closes."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Python 3.12 counts the thread of pyarrow's allocator, which is made to survive a fork.
    warnings.filterwarnings("ignore", ".*use of fork", DeprecationWarning)
    has_gpus, os.environ[VISIBLE] = bool(devices()), ""
    gc.disable()
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        with listener.accept()[0] as connection, suppress(OSError, ValueError):
            message = json.loads(connection.makefile().readline())
            if "imported" in message:
                _import(message["imported"])
            elif not _may_fork(message["job"], has_gpus):
                connection.sendall(b"null\n")
            elif os.fork() == 0:
                listener.close()
                _run(message["job"], connection)
        _reap(os.WNOHANG)
    listener.close()
    _reap(0)
    os._exit(0)  # unloading the libraries would take a second


def _may_fork(request: dict[str, Any], has_gpus: bool) -> bool:
    if request["plan"] is None:
        return True
    try:
        job = load_job(request["plan"], request["outputs"])
    except Exception:  # in its own process, the job reports this in its log
        return False
    return not (job.needs_own_process or (job.wants_gpu and has_gpus))


def _import(modules: list[str]) -> None:
    for name in modules:
        # Some names in sys.modules are aliases that cannot be imported.
        with suppress(Exception):
            import_module(name)


def _run(request: dict[str, Any], client: socket.socket) -> NoReturn:
    def end_with_the_client() -> None:
        with suppress(OSError):
            client.recv(1)
        os._exit(1)

    try:
        threading.Thread(target=end_with_the_client, daemon=True).start()
        gc.freeze()
        gc.enable()
        loaded = set(sys.modules)
        status = execute(**request)
        imported = [name for name in sys.modules if name not in loaded]
        with suppress(OSError):  # the server ends with Snakemake, and a job may outlive both
            send({"imported": imported}).close()
        client.sendall(f"{status}\n".encode())
    finally:
        os._exit(0)


def _reap(options: int) -> None:
    with suppress(ChildProcessError):
        while os.waitpid(-1, options)[0]:
            pass


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])))
