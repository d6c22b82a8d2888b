"""`stepwell export`."""

from collections.abc import Mapping
from pathlib import Path

from stepwell.api.masking.documents import credentials_in
from stepwell.cli.clients.rest import Api, Json
from stepwell.cli.errors import CommandError
from stepwell.cli.projects.aliases import resolved, written
from stepwell.cli.projects.file_names import stems_for
from stepwell.cli.projects.files import documents_in, rendered, write_all
from stepwell.cli.projects.folder import Project, is_project, read_project
from stepwell.cli.projects.kinds import ALERTS, ALIASES, KINDS, MACHINES, SERVICES, Id, fingerprint, target_of
from stepwell.cli.projects.manifest import MANIFEST, Manifest, new_name
from stepwell.cli.projects.server import Live, read_server
from stepwell.cli.terminal import complain, counted, say
from stepwell.features.alerts.alert import credentials_hidden
from stepwell.language.placeholders import names_in


def export_project(api: Api, folder: Path, values: Mapping[str, str], *, force: bool) -> None:
    """A file that already means what the server has is left alone, with its comments and placeholders."""
    live, top = read_server(api), documents_in(folder)
    before = read_project(folder, values, allow_unfilled=True) if is_project(folder) else Project(folder)
    if MANIFEST in top and before.errors and not before.files:  # It could not be read, and has the project's name.
        before.check()
    differing = [id for id in live if not _has(before, id, live)]
    texts: dict[Path, str] = {}

    def add(document: Json, existing: Path | None, stem: Path) -> None:
        text, suffix = rendered(document, existing.suffix if existing else ".yaml")
        texts[existing or stem.with_name(stem.name + suffix)] = text

    manifest_file, aliases_file = (top[name][0] if name in top else None for name in (MANIFEST, ALIASES))
    manifest = _manifest(before, live, differing, values)
    if manifest_file is None or manifest != before.manifest.model_dump(exclude_defaults=True):
        add(manifest, manifest_file, folder / MANIFEST)
    for kind in KINDS:
        stems = stems_for({id.name for id in (*live, *before.files) if id.kind == kind})
        for id in (id for id in differing if id.kind == kind):
            add(live[id].document, before.files.get(id), folder / kind / stems[id.name])
    if any(id.kind == ALIASES for id in differing):
        add(_aliases(before, live), aliases_file, folder / ALIASES)
    if not force and (taken := [str(file) for file in texts if file.exists() or file.is_symlink()]):
        raise CommandError("Nothing was written, since these differ from the server's. --force replaces them.", *taken)
    write_all(texts)
    _report(read_project(folder, values), live, differing)
    say(f"{folder}: {counted(len(texts), 'file')} written.")


def _has(project: Project, id: Id, live: dict[Id, Live]) -> bool:
    document = project.documents.get(id)
    if document and id.kind == ALIASES:
        document = resolved(document, live[id.machine].version)
    return fingerprint(id, document) == fingerprint(id, live[id].document)


def _manifest(before: Project, live: dict[Id, Live], differing: list[Id], values: Mapping[str, str]) -> Json:
    old = before.manifest
    # What looks like a placeholder on the server is text. Its own spelling as its value keeps it so.
    texts = {name: f"${{{name}}}" for id in differing for name in names_in(live[id].document)}
    if clashing := [name for name, text in texts.items() if {**old.set, **values}.get(name, text) != text]:
        raise CommandError(f"The server has ${{{clashing[0]}}} as text, and here it has a value. Use another folder.")
    express = [name for name in old.express if Id(MACHINES, name) not in live]
    express += [id.name for id, each in live.items() if each.is_express]
    named = {
        target_of(each) for id in live if id.kind in KINDS for each in KINDS[id.kind].references(live[id].document)
    }
    dangling = sorted(id.key for id in named if id not in live and id not in before.files)
    return Manifest(
        project=old.project or (before.name if before.files else new_name(before.folder)),
        set=old.set | texts,
        express=old.express if set(express) == set(old.express) else express,
        external=list(dict.fromkeys([*old.external, *dangling])),
    ).model_dump(exclude_defaults=True)


def _aliases(before: Project, live: dict[Id, Live]) -> Json:
    """Those that only the folder has are kept."""
    targets = {id: written(shares, 0) for id, shares in before.documents.items() if id.kind == ALIASES}
    for id in (id for id in live if id.kind == ALIASES and not _has(before, id, live)):
        targets[id] = written(live[id].document, live[id.machine].version)
    document: dict[str, dict[str, Json]] = {}
    for id, target in targets.items():
        document.setdefault(id.machine.name, {})[id.name.partition(":")[2]] = target
    return document


def _may_hold_credential(id: Id, document: Json) -> bool:
    if id.kind == ALERTS:
        return bool(credentials_hidden(document) != document)
    return id.kind not in (SERVICES, ALIASES) and bool(credentials_in(document).values)


def _report(project: Project, live: dict[Id, Live], written_ids: list[Id]) -> None:
    for id in written_ids:
        if _may_hold_credential(id, live[id].document):
            complain(f"{project.files[id]}: warning: it seems to hold a credential. Look before you commit it.")
    for id in project.files.keys() - live.keys():
        complain(f"{project.files[id]}: warning: the server has no {id}, so the next apply would make it.")
    for error in project.errors:
        complain(error)
