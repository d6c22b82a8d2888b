import { ChevronRight, CircleStop, Pause, Play, Repeat, RotateCw } from "lucide-react";
import { Link } from "react-router";
import { useFormat } from "../../i18n";
import { triggerUrl } from "../../triggers/api";
import { Button, CopyButton, ErrorNotice } from "../../ui";
import { Facts } from "../../ui/lists";
import { urlOf } from "../../ui/url";
import { objectionIn } from "../actions/force";
import { useText as useActionText } from "../actions/messages";
import { useControl } from "../actions/useControl";
import { Labels } from "../Chips";
import { PriorityBadge } from "../priority";
import { Duration, StatusBadge, shownStatus } from "../status";
import { useText } from "./messages";
import { useRun } from "./useRun";

const linkTo = (id: string | null) =>
  id && (
    <Link to={`/executions/${id}`}>
      <code>{id}</code>
    </Link>
  );

export function Header() {
  const [t, words, format] = [useText(), useActionText(), useFormat()];
  const { execution, isLive, published, entered, ask, askToRestart } = useRun();
  const { id, name, machine, version, alias, parent, status, held, labels, breakpoints, stopped_at } = execution;
  const control = useControl(id);
  const main = status === "RUNNING" ? "pause" : status === "PAUSED" ? "resume" : "redrive";
  const release = !version ? t.draft : `${machine} v${version}${alias ? ` (${alias})` : ""}`;
  function act() {
    const seenAt = stopped_at ?? undefined;
    function onError(error: Error) {
      const objection = objectionIn(error);
      if (objection) ask({ action: main, seenAt, objection });
    }
    control.mutate({ action: main, seen: { as_of: seenAt } }, { onError });
  }
  return (
    <>
      <title>{`${name} · ${machine} · Stepwell`}</title>
      <header className="run-head">
        <div className="grow">
          <div className="row small run-crumbs">
            <Link to="/executions">{t.executions}</Link>
            {version > 0 && (
              <>
                <ChevronRight />
                <Link to={urlOf("/executions", { machine })}>{machine}</Link>
              </>
            )}
          </div>
          <div className="row">
            <h1 className="truncate">{name}</h1>
            <span className="row" role="status">
              <span className="row" data-testid="status">
                <StatusBadge status={shownStatus(execution)} />
              </span>
              {held && <StatusBadge status="HELD" />}
              {execution.undone && <StatusBadge status="UNDONE" />}
            </span>
            <PriorityBadge priority={execution.priority} />
          </div>
        </div>
        {(!isLive || entered.length > 0) && published.data && (
          <Button icon={Repeat} needs="operator" onClick={() => askToRestart()}>
            {words.actions.restart}…
          </Button>
        )}
        {status !== "SUCCEEDED" && !execution.undone && (
          <Button
            variant={
              main === "pause" || shownStatus(execution) === "SUPERSEDED" || execution.restarted_as
                ? "plain"
                : "primary"
            }
            icon={{ pause: Pause, resume: Play, redrive: RotateCw }[main]}
            needs="operator"
            title={words.explanations[main]}
            meaning={main}
            busy={control.isPending}
            onClick={act}
          >
            {words.actions[main]}
          </Button>
        )}
        {isLive && (
          <Button variant="danger" icon={CircleStop} needs="operator" onClick={() => ask({ action: "stop" })}>
            {words.actions.stop}…
          </Button>
        )}
      </header>
      <Facts
        inline
        facts={[
          [t.machine, published.error ? release : <Link to={`/machines/${machine}`}>{release}</Link>],
          [t.started, format.time(execution.started_at)],
          [t.duration, <Duration key="duration" start={execution.started_at} end={execution.stopped_at} />],
          [
            "ID",
            <span key="id" className="run-id">
              <code>{id}</code>
              <CopyButton text={id} />
            </span>,
          ],
          [t.key, execution.key !== null && <code key="key">{execution.key}</code>],
          [t.trigger, labels.trigger && <Link to={triggerUrl(labels.trigger)}>{labels.trigger}</Link>],
          [t.parent, linkTo(parent)],
          [t.restartOf, linkTo(execution.restart_of)],
          [t.restartedFrom, execution.restarted_from],
          [t.restartedAs, linkTo(execution.restarted_as ?? null)],
          [t.labels, Object.keys(labels).length > 0 && <Labels labels={labels} />],
          [t.breakpoints, isLive && breakpoints.join(", ")],
        ]}
      />
      {!objectionIn(control.error) && <ErrorNotice error={control.error} />}
    </>
  );
}
