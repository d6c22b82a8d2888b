import pytest

from tests.support.asl import chain, passing

pytestmark = pytest.mark.anyio


async def test_what_does_not_exist_is_a_warning_until_it_does(api):
    names = ["service://s/x", "machine://child", "machine://child:live", "kafka://127.0.0.1:9/topic"]
    definition = chain(*({"Type": "Task", "Resource": name} for name in names))

    async def warnings():
        checked = (await api.post("/v1/validate", json=definition)).json()
        assert checked["valid"]
        assert (await api.put("/v1/machines/m", json=definition)).json()["warnings"] == checked["warnings"]
        return [each["message"].partition(".")[0] for each in checked["warnings"]]

    assert await warnings() == ["There is no service named 's'", *["There is no machine named 'child'"] * 2]
    await api.put("/v1/services/s", json={})
    await api.put("/v1/machines/child", json=chain(passing()))
    assert await warnings() == ["child has no alias named 'live'"]
    await api.put("/v1/machines/child/aliases/live", json={"routes": [{"version": 1}]})
    assert await warnings() == []


async def test_an_undos_service_is_checked_too(api):
    definition = chain({"Type": "Task", "Resource": "lambda://f", "Undo": {"Resource": "service://stock/release"}})
    [warning] = (await api.post("/v1/validate", json=definition)).json()["warnings"]
    assert (warning["path"], "no service named 'stock'" in warning["message"]) == ("$.States.S0.Undo.Resource", True)
