import { useQuery } from "@tanstack/react-query";
import { Square, X } from "lucide-react";
import { Link } from "react-router";
import { useChange } from "../api/change";
import { api, body } from "../api/client";
import { collect } from "../api/pages";
import { LOOKS, useStatusNames } from "../executions/status";
import { Badge, Button, ErrorNotice, IconButton, JsonView, Notice } from "../ui";
import { Failure } from "./Failure";
import { useText } from "./messages";
import { statusesOf } from "./progress";

const MAX_EVENTS = 5000;

async function fetchRun(id: string) {
  const execution = await body(api.GET("/v1/executions/{id}", { params: { path: { id } } }));
  const { items: events } = await collect(
    (cursor) =>
      body(api.GET("/v1/executions/{id}/history", { params: { path: { id }, query: { limit: 1000, cursor } } })),
    MAX_EVENTS,
  );
  return { execution, statuses: statusesOf(execution, events) };
}

export function useRun(id: string | null) {
  return useQuery({
    queryKey: ["draft run", id],
    queryFn: () => fetchRun(id as string),
    enabled: id !== null,
    refetchInterval: ({ state }) =>
      state.data?.execution.stopped_at ? false : Math.min(250 * (state.dataUpdateCount + 1), 2000),
  });
}

export function RunPanel({ run, onClose }: { run: ReturnType<typeof useRun>; onClose: () => void }) {
  const [t, statusNames] = [useText(), useStatusNames()];
  const execution = run.data?.execution;
  const held = execution?.waiting.find(({ reason }) => reason === "held");
  const status = held ? "HELD" : execution?.status;
  const stop = useChange({
    mutationFn: (id: string) => body(api.POST("/v1/executions/{id}/stop", { params: { path: { id } } })),
    onSuccess: () => run.refetch(),
  });
  return (
    <section className="run-panel stack" aria-label={t.draftRun}>
      <header className="row">
        <h2>{t.draftRun}</h2>
        {status && <Badge tone={LOOKS[status].tone}>{statusNames[status]}</Badge>}
        <span className="grow" />
        {execution && <Link to={`/executions/${execution.id}`}>{t.runDetails}</Link>}
        {execution && !execution.stopped_at && (
          <Button small icon={Square} busy={stop.isPending} onClick={() => stop.mutate(execution.id)}>
            {t.stop}
          </Button>
        )}
        <IconButton small icon={X} label={t.closeRun} onClick={onClose} />
      </header>
      <ErrorNotice error={run.error ?? stop.error} />
      {execution?.waiting.some(({ reason }) => reason === "review") && (
        <Notice>
          {t.awaitsReview}{" "}
          <Link to="/reviews" target="_blank">
            {t.openReviews}
          </Link>
        </Notice>
      )}
      {execution?.status === "SUCCEEDED" && <JsonView label={t.output} value={execution.output} />}
      {held && <p className="muted">{t.heldAt(held.state ?? "")}</p>}
      <Failure error={(held ?? execution)?.error} cause={(held ?? execution)?.cause} />
    </section>
  );
}
