import pytest

from tests.support.local import Oops


@pytest.fixture(autouse=True)
def functions(local):
    def score(item):
        if item == 13:
            raise Oops("unlucky")
        return item * 2

    def flaky(item):
        if local.functions.calls[-1].headers["Stepwell-Attempt"] != "3":
            raise Oops("not yet")
        return "at last"

    local.functions.add(score=score, flaky=flaky, count=lambda _: len(local.functions.calls))


@pytest.fixture
def rehearse(api, local):
    async def rehearse(definition, **options):
        calls = len(local.functions.calls)
        reply = await api.post("/v1/machines/m/rehearsals", json={"definition": definition, **options})
        assert reply.status_code == 200, reply.text
        await local.settle()
        assert len(local.functions.calls) == calls
        [only] = reply.json()["items"]
        return only

    return rehearse
