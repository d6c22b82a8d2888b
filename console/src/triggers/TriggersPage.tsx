import { CalendarClock, Send } from "lucide-react";
import { useState } from "react";
import { Link } from "react-router";
import { ListPage } from "../documents/ListPage";
import { useDocumentText } from "../documents/messages";
import { EventDialog } from "../events/EventDialog";
import { useText as useEventText } from "../events/messages";
import { useFormat } from "../i18n";
import { Button, type Column } from "../ui";
import { Ago } from "../ui/Ago";
import { type Trigger, triggerUrl, useTriggers } from "./api";
import { useText } from "./messages";
import { Condition, executionsUrl, MachineLink, SourceOf } from "./parts";

const NAME_RULE = { bad: /[^\p{L}\p{M}\p{N}._-]|^\.+$/u, maxLength: 48 };

export function TriggersPage() {
  const [t, common, words, format] = [useText(), useDocumentText(), useEventText(), useFormat()];
  const triggers = useTriggers(5000);
  const [isSending, setSending] = useState(false);
  function coming({ state: { next_at, kafka } }: Trigger) {
    if (next_at[0]) return <Ago time={next_at[0]} />;
    return kafka?.lag == null ? <span className="muted">—</span> : t.behind(format.number(kafka.lag));
  }
  function started({ name, state }: Trigger) {
    const count = (state.schedule ?? state.kafka)?.started;
    return <Link to={executionsUrl(name)}>{count == null ? t.executions : format.number(count)}</Link>;
  }
  const columns: Column<Trigger>[] = [
    { header: common.name, cell: ({ name }) => <Link to={triggerUrl(name)}>{name}</Link> },
    { header: t.condition, cell: (trigger) => <Condition trigger={trigger} /> },
    { header: t.fields.source, cell: (trigger) => <SourceOf trigger={trigger} /> },
    { header: t.fields.machine, cell: (trigger) => <MachineLink trigger={trigger} /> },
    { header: t.coming, align: "end", cell: coming },
    { header: t.started, align: "end", cell: started },
  ];
  const sendEvent = (
    <Button icon={Send} needs="operator" onClick={() => setSending(true)}>
      {words.title}…
    </Button>
  );
  return (
    <>
      <ListPage
        words={t}
        icon={CalendarClock}
        query={triggers}
        columns={columns}
        nameRule={NAME_RULE}
        urlOf={triggerUrl}
        actions={sendEvent}
      />
      {isSending && <EventDialog onClose={() => setSending(false)} />}
    </>
  );
}
