"""Samples batches ahead of training, in worker processes.

Of W workers, each draws every W-th batch and writes it to its own pipe. A full pipe makes it wait,
and a closed one ends it, also when the training process is killed.

The workers are new interpreters that run this module. A fork would inherit CUDA, and
multiprocessing's spawn would import the caller's main module, and torch with it.
"""

import os
import pickle
import signal
import subprocess
import sys
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from typing import Self

from tabsym.errors import TabsymError
from tabsym.priors.batch import Batch

Sampler = Callable[[int], Batch]


class BatchesAhead:
    """`batches[index]` is `sample(index)`, ready in advance if the indices are consecutive.

    `sample` must be picklable and depend on the index alone. With no workers it runs in this
    process. Use it in a `with` block, which ends the workers.
    """

    def __init__(self, sample: Sampler, *, workers: int) -> None:
        if workers < 0:
            raise TabsymError(f"workers must be 0 or more, got {workers!r}.")
        self.sample, self.workers = sample, workers
        self._in_turn: deque[_Worker] = deque()
        self._next_index: int | None = None

    def __getitem__(self, index: int) -> Batch:
        if not self.workers:
            return self.sample(index)
        if index != self._next_index:  # at the start, which for a resumed run is not 0
            self.close()
            for offset in range(self.workers):
                self._in_turn.append(_Worker(self.sample, index + offset, self.workers))
        self._next_index = None  # an interrupted read leaves half a batch in the pipe
        batch = self._in_turn[0].receive()
        self._in_turn.rotate(-1)
        self._next_index = index + 1
        return batch

    def close(self) -> None:
        self._next_index = None
        while self._in_turn:
            self._in_turn.pop().end()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class _Worker:
    def __init__(self, sample: Sampler, first: int, stride: int) -> None:
        order = pickle.dumps((sample, first, stride))
        # The thread settings are inherited, because BLAS may round differently with others.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        )
        assert self.process.stdin
        with suppress(BrokenPipeError), self.process.stdin:  # `receive` reports an early end
            self.process.stdin.write(order)

    def receive(self) -> Batch:
        assert self.process.stdout
        try:
            batch: Batch = pickle.load(self.process.stdout)
        except (EOFError, pickle.UnpicklingError):
            self.end()
            raise TabsymError(
                "A worker that samples the prior has ended. If no error is shown above, it was "
                "killed, perhaps for lack of memory: run again with fewer workers."
            ) from None
        return batch

    def end(self) -> None:
        with self.process:
            self.process.kill()


def _work(sample: Sampler, first: int, stride: int) -> None:
    # End without a traceback on Ctrl-C, and when nobody reads any more.
    for number in (signal.SIGINT, signal.SIGPIPE):
        signal.signal(number, signal.SIG_DFL)
    pipe, sys.stdout = sys.stdout.buffer, sys.stderr
    for index in count(first, stride):
        pipe.write(pickle.dumps(sample(index), pickle.HIGHEST_PROTOCOL))
        pipe.flush()


if __name__ == "__main__":
    _work(*pickle.load(sys.stdin.buffer))
