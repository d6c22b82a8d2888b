import { useQuery } from "@tanstack/react-query";
import { SlidersHorizontal } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useNavigate } from "react-router";
import { fetchMachines } from "../../api/machines";
import { Button, SelectField, TextField } from "../../ui";
import { useUrlState } from "../../ui/url";
import { FilterChips } from "../Chips";
import { filterOf, isEverything, isRange, sinceFor, type TIMES } from "../filter";
import { type Status, useStatusNames } from "../status";
import { useText } from "./messages";
import { SearchBox } from "./SearchBox";

function useMachineNames() {
  const { data } = useQuery({ queryKey: ["machine names"], queryFn: fetchMachines });
  return data?.map(({ name }) => name) ?? [];
}

/** As a `datetime-local` field wants it. */
function localTime(time: string | null | undefined) {
  const date = new Date(time ?? Number.NaN);
  if (Number.isNaN(date.getTime())) return "";
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
}

function TimeField({ part }: { part: (typeof TIMES)[number] }) {
  const [params, change] = useUrlState();
  // A year is typed a digit at a time, and is not a time to search by until it is whole.
  const [typed, setTyped] = useState<string>();
  function onChange(text: string) {
    setTyped(text);
    if (!text || Date.parse(text) >= 0) change({ [part]: text && new Date(text).toISOString() });
  }
  return (
    <TextField
      type="datetime-local"
      step={1}
      max="9999-12-31T00:00"
      label={useText().parts[part]}
      value={typed ?? localTime(params.get(part))}
      onChange={onChange}
      onBlur={() => setTyped(undefined)}
    />
  );
}

function MoreFields() {
  const t = useText();
  const [params, change] = useUrlState();
  return (
    <div className="row wrap">
      <TextField
        type="number"
        min={1}
        label={t.parts.version}
        value={params.get("version") ?? ""}
        onChange={(version) => change({ version })}
      />
      <TextField label={t.parts.at} value={params.get("at") ?? ""} onChange={(at) => change({ at })} />
      <TimeField part="ended_since" />
      <TimeField part="ended_until" />
    </div>
  );
}

export function FilterBar({ statuses, action }: { statuses: Status[]; action?: ReactNode }) {
  const [t, statusNames] = [useText(), useStatusNames()];
  const [params, change] = useUrlState();
  const navigate = useNavigate();
  const [showsMore, setShowsMore] = useState(false);
  const filter = filterOf(params);
  const machines = new Set([...useMachineNames(), ...(filter.machine ? [filter.machine] : [])]);
  const asked = params.get("range");
  const range = isRange(asked) ? asked : asked || filter.since || filter.until ? "custom" : "";
  const extras = { ...filter, machine: undefined, status: undefined, since: undefined, until: undefined };
  function remove(part: string, value: string) {
    const name = part === "error" && value === "" ? "no_error" : part;
    change({ [name]: part === "label" ? filter.label?.filter((kept) => kept !== value) : null }, { step: true });
  }
  return (
    <search className="filters">
      <div className="filters-main">
        <SearchBox />
        <SelectField
          hideLabel
          label={t.parts.machine}
          value={filter.machine ?? ""}
          options={[["", t.anyMachine], ...[...machines].map((name) => [name, name] as const)]}
          onChange={(machine) => change({ machine }, { step: true })}
        />
        {statuses.length > 0 && (
          <SelectField
            hideLabel
            label={t.parts.status}
            value={filter.status ?? ""}
            options={[["", t.anyStatus], ...statuses.map((status) => [status, statusNames[status]] as const)]}
            onChange={(status) => change({ status }, { step: true })}
          />
        )}
        <SelectField
          hideLabel
          label={t.started}
          value={range}
          options={Object.entries(t.ranges)}
          onChange={(chosen) =>
            change({ range: chosen, since: chosen === "custom" ? sinceFor("24h") : null, until: null }, { step: true })
          }
        />
        <Button icon={SlidersHorizontal} aria-expanded={showsMore} onClick={() => setShowsMore(!showsMore)}>
          {t.moreFilters}
        </Button>
        {action}
      </div>
      {range === "custom" && (
        <div className="row wrap">
          <TimeField part="since" />
          <TimeField part="until" />
        </div>
      )}
      {showsMore && <MoreFields />}
      {!isEverything(extras) && (
        <div className="row wrap">
          <FilterChips filter={extras} onRemove={remove} />
          <Button small variant="quiet" onClick={() => navigate({ search: "" })}>
            {t.clear}
          </Button>
        </div>
      )}
    </search>
  );
}
