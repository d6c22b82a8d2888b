import unicodedata

from tests.cli.projects.samples import POLICY, calling, giving, whole, yearly
from tests.support.command import server

NAMES = ["Order", "order", ".old", "con", "a.json", "商品", "é", unicodedata.normalize("NFD", "é"), "it's(1)"]
AWKWARD = [
    "007",
    "1e3",
    "null",
    "",
    " a\n b\t",
    "~",
    "2026-01-02",
    "${Text}",
    1.0,
    2**70,
    1e-7,
    {"<<": {"1": []}},
    "\x85",
]


def contents(folder):
    return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_what_is_exported_changes_nothing_here_and_makes_the_same_elsewhere(api, cli, seen, tmp_path, monkeypatch):
    policy = POLICY | {"headers": {"Authorization": {"env": "TOKEN", "prefix": "Bearer "}}}
    written = {f"machines/{name}": giving(name) for name in NAMES}
    written |= {f"machines/m{n}": giving(value) for n, value in enumerate(AWKWARD)}
    written |= {"machines/quick?type=EXPRESS": giving(1), "machines/lost": calling("service://gone/x")}
    written |= {"services/s": policy, "services/empty": {}, "triggers/t": yearly("quick", input={"a": "${Text}"})}
    for route, document in written.items():
        api.put(f"/v1/{route}", json=document).raise_for_status()
    cli("machines", "alias", "quick", "live", seen.version("quick"))

    cli("export", folder := tmp_path / "out")
    files = [unicodedata.normalize("NFC", file.name).lower() for file in (folder / "machines").iterdir()]
    assert len(set(files)) == len(seen.names("machines"))
    assert not [name for name in files if name.startswith((".", "con."))]
    assert "up to date" in cli("apply", folder, "--prune", "--set", "Other=1")
    before = contents(folder)
    assert "0 files written" in cli("export", folder)
    assert contents(folder) == before

    with server(tmp_path / "data") as other:
        cli("apply", folder, "--url", other.base_url)
        for route, document in written.items():
            shown = other.get(f"/v1/{route.partition('?')[0]}").raise_for_status().json()
            assert shown.get("definition") == document or {name: shown[name] for name in document} == document
        assert other.get("/v1/machines/quick").json()["type"] == "EXPRESS"
        other.put("/v1/machines/hook", json=giving({"password": "correct-horse-9"}))
        viewer = cli("keys", "create", "--role", "viewer", "--data", tmp_path / "data").split()[0]
        monkeypatch.setenv("STEPWELL_KEY", viewer)
        cli("apply", folder, "--check", "--url", other.base_url)
        assert "  machine hook" in cli("export", tmp_path / "masked", "--url", other.base_url, code=2)
        assert not (tmp_path / "masked").exists()


def test_a_users_files_are_replaced_only_by_force_and_only_where_they_differ(api, cli, project, seen):
    folder = project(whole(1) | {"services/d.yml": "# Mine\nmax_concurrency: ${Most}"})
    cli("apply", folder, "--set", "Most=4")
    first, before = seen.version("c"), contents(folder)
    api.put("/v1/machines/c", json=giving({"password": "correct-horse-9"}))
    assert "c.json" in cli("export", folder, "--set", "Most=4", code=2)
    assert contents(folder) == before
    (private := next(folder.rglob("c.json"))).chmod(0o600)
    assert "c.json: warning: it seems to hold a credential" in cli("export", folder, "--set", "Most=4", "--force")
    assert private.stat().st_mode & 0o777 == 0o600
    assert {file.name for file, content in contents(folder).items() if content != before[file]} == {
        "c.json",
        "aliases.yaml",
    }
    assert "up to date" in cli("apply", folder, "--set", "Most=4")
    assert seen.routes("c", "live") == {first: 100}


def test_a_manifest_that_means_the_same_is_left_alone(api, cli, project):
    files = {
        "stepwell.yaml": "project: shop\nexpress: []\nset: {Most: 4}",
        "services/s.yaml": "max_concurrency: ${Most}",
    }
    cli("apply", folder := project(files))
    assert "0 files written" in cli("export", folder)


def test_a_type_is_never_changed_or_ignored(api, cli, project):
    api.put("/v1/machines/m?type=EXPRESS", json=giving(1))
    assert "the machine m is EXPRESS" in cli("apply", project({"machines/m.yaml": giving(1)}), "--force", code=2)
    assert api.put("/v1/machines/m?type=STANDARD", json=giving(2)).status_code == 409
