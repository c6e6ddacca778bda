import pytest
from hypothesis import settings

from tiny import pretrain_tiny

settings.register_profile("seeded", derandomize=True, max_examples=20, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def checkpoints(tmp_path_factory):
    """Barely trained networks, by recipe."""
    folder = tmp_path_factory.mktemp("checkpoints")
    return {name: pretrain_tiny(name, folder) for name in ("column_pfn", "scalar_pfn", "hydra_pfn")}
