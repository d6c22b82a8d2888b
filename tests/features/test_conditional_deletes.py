"""A deletion under `If-Match` never removes a change that it was not based on."""

import pytest

from stepwell.adapters.sql.store import SqlStore
from tests.support.asl import chain, passing

pytestmark = pytest.mark.anyio

DOCUMENTS = {
    "alerts": ({"events": ["failed"], "url": {"env": "HOOK"}}, {"group_seconds": 5}),
    "services": ({}, {"max_concurrency": 5}),
    "triggers": ({"machine": "m", "schedule": {"every_seconds": 60}}, {"priority": "low"}),
}


@pytest.mark.parametrize("kind", DOCUMENTS)
@pytest.mark.parametrize(("is_conditional", "statuses"), [(True, (412, 200)), (False, (204, 404))])
async def test_a_change_that_comes_just_before_the_row_goes(local, api, monkeypatch, kind, is_conditional, statuses):
    url, (document, change) = f"/v1/{kind}/x", DOCUMENTS[kind]
    await local.engine.machines.put("m", chain(passing()))
    etag = (await api.put(url, json=document)).headers["ETag"]

    def after_a_change(delete):
        async def change_and_delete(*arguments):
            monkeypatch.undo()
            (await api.put(url, json=document | change)).raise_for_status()
            await delete(*arguments)

        return change_and_delete

    for name in ("delete", "delete_if"):
        monkeypatch.setattr(SqlStore, name, after_a_change(getattr(SqlStore, name)))
    deleted = await api.delete(url, headers={"If-Match": etag} if is_conditional else {})
    assert (deleted.status_code, (await api.get(url)).status_code) == statuses
