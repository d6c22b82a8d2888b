import "./services.css";
import { Server } from "lucide-react";
import { Link } from "react-router";
import { ROUTED_NAME } from "../documents/dialogs";
import { ListPage } from "../documents/ListPage";
import { useFormat } from "../i18n";
import type { Column } from "../ui";
import { Backlog, Condition, HEALTH_TONES, isUsable, type Service, serviceUrl, useServices } from "./condition";
import { useText } from "./messages";

const MOST_DOTS = 12;

export function ServicesPage() {
  const [t, format] = [useText(), useFormat()];
  const services = useServices(3000);
  const none = (text: string) => <span className="muted">{text}</span>;
  const columns: Column<Service>[] = [
    { header: t.name, cell: ({ name }) => <Link to={serviceUrl(name)}>{name}</Link> },
    { header: t.condition, cell: (service) => <Condition service={service} /> },
    {
      header: t.endpoints,
      cell: ({ state: { endpoints } }) =>
        endpoints.length ? (
          <span className="row nowrap">
            {t.usable(endpoints.filter(isUsable).length, endpoints.length)}
            <span className="endpoint-dots">
              {endpoints.slice(0, MOST_DOTS).map(({ url, health }) => (
                <i key={url} data-tone={HEALTH_TONES[health]} title={`${url}: ${t.healths[health]}`} />
              ))}
            </span>
          </span>
        ) : (
          none("—")
        ),
    },
    { header: t.breaker, cell: ({ breaker, state }) => (breaker ? t.positions[state.breaker] : none(t.noBreaker)) },
    {
      header: t.rate,
      align: "end",
      cell: ({ rate }) => (rate ? t.perSecond(String(rate.per_second)) : none(t.noLimit)),
    },
    {
      header: t.inFlight,
      align: "end",
      cell: ({ state, max_concurrency }) => (
        <>
          {state.in_flight ?? "—"} {max_concurrency && none(`/ ${format.number(max_concurrency)}`)}
        </>
      ),
    },
    { header: t.backlog, align: "end", cell: (service) => <Backlog service={service} /> },
  ];
  return (
    <ListPage words={t} icon={Server} query={services} columns={columns} nameRule={ROUTED_NAME} urlOf={serviceUrl} />
  );
}
