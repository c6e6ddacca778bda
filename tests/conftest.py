import gc

import pytest
from hypothesis import settings

from tabsym.data.reading import read_table
from tiny import pretrain_tiny

LONGEST = ("baselines", "cached", "environments", "killing", "slurm", "workflow")

settings.register_profile("seeded", derandomize=True, max_examples=20, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="also run the tests marked `system`")


def pytest_collection_modifyitems(config, items):
    """The longest files start first, so that no core waits for one of them at the end."""
    for item in items:
        if item.get_closest_marker("system") and not config.getoption("--all"):
            item.add_marker(pytest.mark.skip(reason="needs ./check --all"))
    items.sort(key=lambda item: item.path.stem.removeprefix("test_") not in LONGEST)


def pytest_collection_finish():
    """Each full garbage collection would search the libraries' objects for half a second."""
    gc.freeze()


@pytest.fixture(scope="session")
def checkpoints(tmp_path_factory):
    """Barely trained networks, by model."""
    folder = tmp_path_factory.mktemp("checkpoints")
    recipes = {
        "column_pfn": "column_pfn",
        "scalar_pfn": "scalar_pfn",
        "hydra_pfn": "hydra_pfn_small",
    }
    return {name: pretrain_tiny(recipe, folder) for name, recipe in recipes.items()}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    """The extension is wrong for most of what is read, and must not matter."""
    path = tmp_path_factory.mktemp("tables") / "table.csv"

    def read(content, target="label", **options):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, target, **options)

    return read
