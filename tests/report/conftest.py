import pytest

from tests.report.browsers import Chromium, Firefox


@pytest.fixture(scope="module", params=[Chromium, Firefox])
def browser(request, tmp_path_factory):
    with request.param.started(tmp_path_factory.mktemp("browser")) as started:
        yield started
