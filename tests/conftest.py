import pytest

pytest.register_assert_rewrite("tests.helpers", "benchmarks")

from benchmarks.postgres import SEARCH_PATH, Cluster
from bot.answers.generators import LocalGenerator
from bot.content.settings import GeneratorSettings
from tests.helpers import assistant_of, required, starter_copy


@pytest.fixture(scope="session")
def generator():
    """The real default model, with the stock adapter."""
    loaded = LocalGenerator(GeneratorSettings(deadline_seconds=120))
    loaded.load()
    return loaded


@pytest.fixture(scope="session")
def starter(tmp_path_factory, generator):
    return assistant_of(starter_copy(tmp_path_factory.mktemp("starter")), generator)


@pytest.fixture(scope="session")
def cluster():
    required("initdb", SEARCH_PATH)
    with Cluster() as started:
        yield started


@pytest.fixture(params=["sqlite", "postgresql"])
def store_url(request, tmp_path):
    return (
        f"sqlite:///{tmp_path}/store.db"
        if request.param == "sqlite"
        else request.getfixturevalue("cluster").new_database()
    )
