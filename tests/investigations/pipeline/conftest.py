import pytest

from investigations.pipeline import queue
from investigations.pipeline.execution import execute
from investigations.pipeline.models import Investigation
from investigations.pipeline.replaying import replay
from tests.investigations.outage import write_outage


@pytest.fixture(scope="session")
def outage(tmp_path_factory):
    return write_outage(tmp_path_factory.mktemp("outage"))


@pytest.fixture
def finished(operator, outage):
    """An investigation that found the root cause."""
    return replay(operator, str(outage))


@pytest.fixture
def work():
    """Does what a worker would do with a queued investigation, and gives the row as it then is."""

    def run(investigation):
        execute(queue.claim(investigation.pk))
        return Investigation.objects.get(pk=investigation.pk)

    return run
