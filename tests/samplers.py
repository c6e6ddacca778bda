"""Samplers for workers, in a module that imports as little as the package's own."""

import os
import sys


def process_id(_):
    print("A sampler's output must not reach the pipe.")
    return os.getpid()


def loaded_modules(sample, index):
    sample(index)
    return set(sys.modules)


def failing(index):
    return 1 / (index - 1)
