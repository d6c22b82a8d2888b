import { useState } from "react";
import { useNavigate } from "react-router";
import { useChange } from "../api/change";
import { api } from "../api/client";
import { Button, Dialog, ErrorNotice, Notice, TextField, useUiText } from "../ui";
import { useDocumentText } from "./messages";

export interface NameRule {
  /** What no such name may match. */
  bad: RegExp;
  maxLength: number;
}

/** A name that can stand in a route, as that of a service or an alert does. */
export const ROUTED_NAME: NameRule = { bad: /[\s/\\?#%:]|^\.+$/, maxLength: 80 };

export type NameWords = Record<"create" | "nameHint" | "taken" | "badName", string>;

interface NameProps {
  words: NameWords;
  taken: { name: string }[];
  rule: NameRule;
  urlOf: (name: string) => string;
  onClose: () => void;
}

/** Asks what a new one is to be called, and opens its form. */
export function NameDialog({ words, taken, rule: { bad, maxLength }, urlOf, onClose }: NameProps) {
  const [t, ui] = [useDocumentText(), useUiText()];
  const navigate = useNavigate();
  const [typed, setTyped] = useState("");
  const name = typed.trim();
  const fault = taken.some((each) => each.name === name) ? words.taken : bad.test(name) ? words.badName : undefined;
  return (
    <Dialog
      title={words.create}
      onClose={onClose}
      onSubmit={() => navigate(`${urlOf(name)}?edit=true`)}
      actions={
        <>
          <Button onClick={onClose}>{ui.cancel}</Button>
          <Button type="submit" variant="primary" disabled={!name || !!fault}>
            {t.proceed}
          </Button>
        </>
      }
    >
      <TextField
        label={t.name}
        hint={words.nameHint}
        error={fault}
        maxLength={maxLength}
        value={typed}
        onChange={setTyped}
      />
    </Dialog>
  );
}

interface RemoveProps {
  kind: "triggers" | "alerts";
  words: Record<"removeHint" | "changedSinceOpened", string>;
  current: { name: string; state: { etag: string } };
  refresh: () => Promise<unknown>;
  onClose: () => void;
}

export function RemoveDialog({ kind, words, current: { name, state }, refresh, onClose }: RemoveProps) {
  const [t, ui] = [useDocumentText(), useUiText()];
  const navigate = useNavigate();
  const [etag] = useState(state.etag);
  const remove = useChange({
    mutationFn: () => api.DELETE(`/v1/${kind}/{name}`, { params: { path: { name }, header: { "if-match": etag } } }),
    onSuccess: () => navigate(`/${kind}`),
    onError: refresh,
  });
  const isOvertaken = state.etag !== etag;
  return (
    <Dialog
      title={t.removeTitle(name)}
      onClose={onClose}
      busy={remove.isPending}
      onSubmit={() => remove.mutate()}
      actions={
        <>
          <Button disabled={remove.isPending} onClick={onClose}>
            {ui.cancel}
          </Button>
          <Button type="submit" variant="danger" disabled={isOvertaken} busy={remove.isPending}>
            {t.remove}
          </Button>
        </>
      }
    >
      <p>{words.removeHint}</p>
      {isOvertaken ? <Notice tone="warn">{words.changedSinceOpened}</Notice> : <ErrorNotice error={remove.error} />}
    </Dialog>
  );
}
