import type { UseQueryResult } from "@tanstack/react-query";
import { type LucideIcon, Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Listing } from "../api/pages";
import { Button, type Column, Empty, Loaded, Page, Table } from "../ui";
import { Stale } from "../ui/lists";
import { NameDialog, type NameRule, type NameWords } from "./dialogs";

interface Props<Row> {
  words: NameWords & Record<"title" | "subtitle" | "none" | "noneHint", string>;
  /** Shown while the list is empty. */
  icon: LucideIcon;
  query: UseQueryResult<Listing<Row>>;
  columns: Column<Row>[];
  nameRule: NameRule;
  urlOf: (name: string) => string;
  /** Further buttons, before the one that makes a new document. */
  actions?: ReactNode;
}

/** All the services, triggers or alerts, with a button to make another. */
export function ListPage<Row extends { name: string }>(props: Props<Row>) {
  const { words, icon, query, columns, nameRule, urlOf, actions } = props;
  const [isNaming, setNaming] = useState(false);
  const buttons = (
    <>
      {actions}
      <Button variant="primary" icon={Plus} needs="admin" onClick={() => setNaming(true)}>
        {words.create}
      </Button>
    </>
  );
  return (
    <Page title={words.title} subtitle={words.subtitle} actions={buttons}>
      <Stale query={query} />
      <Loaded query={query}>
        {({ items }) =>
          items.length ? (
            <Table label={words.title} columns={columns} rows={items} rowKey={({ name }) => name} />
          ) : (
            <div className="card">
              <Empty icon={icon} title={words.none}>
                {words.noneHint}
              </Empty>
            </div>
          )
        }
      </Loaded>
      {isNaming && (
        <NameDialog
          words={words}
          rule={nameRule}
          urlOf={urlOf}
          taken={query.data?.items ?? []}
          onClose={() => setNaming(false)}
        />
      )}
    </Page>
  );
}
