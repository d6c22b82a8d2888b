import { Bell } from "lucide-react";
import { Link } from "react-router";
import { ROUTED_NAME } from "../documents/dialogs";
import { ListPage } from "../documents/ListPage";
import { useDocumentText } from "../documents/messages";
import type { Column } from "../ui";
import { Ago } from "../ui/Ago";
import { type Alert, alertUrl, useAlerts } from "./api";
import { useText } from "./messages";
import { Condition, Receiver, Scope } from "./parts";

export function AlertsPage() {
  const [t, common] = [useText(), useDocumentText()];
  const alerts = useAlerts(5000);
  const columns: Column<Alert>[] = [
    { header: common.name, cell: ({ name }) => <Link to={alertUrl(name)}>{name}</Link> },
    { header: t.condition, cell: (alert) => <Condition alert={alert} /> },
    { header: t.fields.events, cell: ({ events }) => events.map((event) => t.briefly[event]).join(" · ") },
    { header: t.fields.machine, cell: (alert) => <Scope alert={alert} /> },
    { header: t.receiver, cell: (alert) => <Receiver alert={alert} /> },
    {
      header: t.lastSent,
      align: "end",
      cell: ({ state }) => (state.last_sent_at ? <Ago time={state.last_sent_at} /> : <span className="muted">—</span>),
    },
  ];
  return <ListPage words={t} icon={Bell} query={alerts} columns={columns} nameRule={ROUTED_NAME} urlOf={alertUrl} />;
}
