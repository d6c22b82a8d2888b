"""The console's files, and the route that runs a draft. Its pages are tested in a browser, by scripts/test-console."""

import pytest

from scripts import build_console
from stepwell.api import console
from tests.support.asl import chain, passing

pytestmark = pytest.mark.anyio

FONT = bytes(range(256))


@pytest.fixture
def bundle(tmp_path, monkeypatch):
    folder = tmp_path / "bundle"
    (folder / "console").mkdir(parents=True)
    (folder / "index.html").write_text("<title>商品</title>", encoding="utf-8")
    (folder / "console/font-1a.woff2").write_bytes(FONT)
    (folder / "outside.js").touch()
    monkeypatch.setattr(console, "BUNDLE", folder)
    return folder


async def test_the_page_is_never_stale_and_admits_only_its_own_code(api, bundle):
    reply = await api.get("/")
    assert (reply.text, reply.headers["cache-control"]) == ("<title>商品</title>", "no-cache")
    policy = dict(rule.split(" ", 1) for rule in reply.headers["content-security-policy"].split("; "))
    assert {policy[kind] for kind in ("script-src", "style-src", "font-src", "connect-src")} == {"'self'"}
    assert {policy[kind] for kind in ("default-src", "base-uri", "frame-ancestors")} == {"'none'"}


async def test_a_file_comes_whole_with_its_type(api, bundle):
    reply = await api.get("/console/font-1a.woff2")
    assert (reply.content, reply.headers["content-type"]) == (FONT, "font/woff2")
    assert "immutable" in reply.headers["cache-control"]


@pytest.mark.parametrize("name", ["gone.js", "..%2Foutside.js", "%2E%2E", "*.woff2", "a%00.js", "x" * 5000])
async def test_nothing_else_is_served(api, bundle, name):
    assert (await api.get(f"/console/{name}")).status_code == 404


async def test_with_no_node_the_build_gives_way_and_the_page_says_what_to_do(api, tmp_path, monkeypatch, capsys):
    for module in (console, build_console):
        monkeypatch.setattr(module, "BUNDLE", tmp_path / "bundle")
    monkeypatch.setenv("PATH", str(tmp_path))
    assert not build_console.build()
    assert "Node.js" in capsys.readouterr().err
    assert "install Node.js" in (await api.get("/")).text


async def test_a_draft_runs_and_no_list_shows_it(api, local):
    draft = {"definition": chain(passing(InputPath="$.sku")), "input": {"sku": "A1"}}
    started = await api.post("/v1/drafts/executions", json=draft)
    assert started.status_code == 201
    await local.settle()
    ended = (await api.get(started.headers["location"])).json()
    assert (ended["status"], ended["output"]) == ("SUCCEEDED", "A1")
    assert [(await api.get(f"/v1/{listed}")).json()["items"] for listed in ("machines", "executions")] == [[], []]


@pytest.mark.parametrize(
    ("body", "place"),
    [
        ({}, "$.definition"),
        ({"definition": 3}, "$"),
        ({"definition": chain(passing()) | {"StartAt": "?"}}, "$.StartAt"),
    ],
)
async def test_a_bad_draft_is_refused_with_the_place(api, body, place):
    reply = await api.post("/v1/drafts/executions", json=body)
    assert (reply.status_code, reply.json()["errors"][0]["path"]) == (422, place)
