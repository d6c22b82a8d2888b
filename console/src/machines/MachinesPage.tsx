import { useQuery } from "@tanstack/react-query";
import { Plus, Search, Upload, Workflow } from "lucide-react";
import { useState } from "react";
import { Link } from "react-router";
import type { Schemas } from "../api/client";
import { fetchMachines } from "../api/machines";
import { useCan } from "../api/session";
import { draftNames } from "../editor/drafts";
import { Importer } from "../editor/files";
import { useFormat } from "../i18n";
import { Badge, Button, type Column, Empty, Loaded, Notice, Page, Table, TextField } from "../ui";
import { type Beginning, CreateDialog, editorUrl } from "./CreateDialog";
import { useText } from "./messages";

type Row = Partial<Schemas["ListedMachine"]> & { name: string };

export function MachinesPage() {
  const [t, format] = [useText(), useFormat()];
  const machines = useQuery({ queryKey: ["all machines"], queryFn: fetchMachines, gcTime: 0 });
  const [filter, setFilter] = useState("");
  const [beginning, setBeginning] = useState<Beginning | null>(null);
  const [fault, setFault] = useState<string | null>(null);
  const drafts = useCan("admin") ? draftNames() : [];
  const published: Row[] = machines.data ?? [];
  const rows = [
    ...drafts.filter((name) => !published.some((row) => row.name === name)).map((name): Row => ({ name })),
    ...published,
  ];
  const matching = rows.filter(({ name }) => name.toLowerCase().includes(filter.trim().toLowerCase()));

  const columns: Column<Row>[] = [
    {
      header: t.name,
      cell: ({ name, version }) => (
        <span className="row">
          <Link to={editorUrl(name)}>{name}</Link>
          {drafts.includes(name) && <Badge tone="warn">{version ? t.unpublishedChanges : t.draft}</Badge>}
        </span>
      ),
    },
    { header: t.version, cell: ({ version }) => version },
    {
      header: t.updated,
      cell: ({ updated_at }) =>
        updated_at && (
          <time className="muted" title={format.time(updated_at)}>
            {format.relative(updated_at)}
          </time>
        ),
    },
    {
      header: t.activity,
      align: "end",
      cell: ({ name, version }) =>
        version && <Link to={`/executions?machine=${encodeURIComponent(name)}`}>{t.executions}</Link>,
    },
  ];
  const actions = (
    <>
      {rows.length > 0 && (
        <TextField
          hideLabel
          type="search"
          label={t.filter}
          placeholder={t.filter}
          value={filter}
          onChange={setFilter}
        />
      )}
      <Importer
        onFault={setFault}
        onRead={(definition, file) => setBeginning({ definition, name: file.replace(/\..*/, "") })}
      >
        {(choose) => (
          <Button icon={Upload} needs="admin" onClick={choose}>
            {t.importFile}
          </Button>
        )}
      </Importer>
      <Button variant="primary" icon={Plus} needs="admin" onClick={() => setBeginning({ name: "" })}>
        {t.create}
      </Button>
    </>
  );
  return (
    <Page title={t.title} actions={actions}>
      {fault && <Notice tone="bad">{fault}</Notice>}
      <Loaded query={machines}>
        {() =>
          matching.length ? (
            <Table label={t.title} columns={columns} rows={matching} rowKey={({ name }) => name} />
          ) : (
            <div className="card">
              {rows.length ? (
                <Empty icon={Search} title={t.noMatch}>
                  {t.noMatchHint}
                </Empty>
              ) : (
                <Empty icon={Workflow} title={t.none}>
                  {t.noneHint}
                </Empty>
              )}
            </div>
          )
        }
      </Loaded>
      {beginning && (
        <CreateDialog beginning={beginning} taken={rows.map(({ name }) => name)} onClose={() => setBeginning(null)} />
      )}
    </Page>
  );
}
