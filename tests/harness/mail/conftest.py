import pytest

from harness.mail import MailModel
from harness.stages.neural import pretrained
from harness.synth import write_lines


@pytest.fixture(scope="session")
def pipeline():
    return pretrained("address")


@pytest.fixture(scope="session")
def written():
    """Pixels of lines separated by `|`, in a clear synthetic hand."""
    return lambda text, writer=4: write_lines(text.split("|"), writer=writer)[0]


@pytest.fixture(scope="session")
def route(pipeline, written):
    """The untrained model's reading of pixels, or of lines separated by `|`."""

    def read(piece, **settings):
        return MailModel().configured(**settings).read(written(piece) if isinstance(piece, str) else piece, pipeline)

    return read
