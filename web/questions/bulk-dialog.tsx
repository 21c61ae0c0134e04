import { useQueries } from "@tanstack/react-query";
import { type ReactNode, useId, useRef, useState } from "react";
import { post, request } from "../base/api.js";
import { useAction, useSnapshot } from "../base/queries.js";
import type { List, Outcome, Question, Reading } from "../base/records.js";
import { useMe, useNames } from "../base/session.js";
import { counted } from "../base/words.js";
import { Text } from "../content/text.js";
import { Badge, Button, Failure, Field, Notice, Plain } from "../ui/bits.js";
import { Dialog } from "../ui/dialog.js";
import { Loaded } from "../ui/states.js";
import { toast } from "../ui/toasts.js";
import { useArming } from "./arming.js";
import { BulkItem, needsOwnPage } from "./bulk-item.js";
import { type Doubt, DoubtDialog } from "./doubt.js";
import { OutcomeButtons } from "./outcome-buttons.js";
import { choiceOf, isObjection, settlementOf, toneOf, verdictOf } from "./wording.js";

type Result = { id: string } & (
  | { status: "decided" | "recorded" | "withdrawn"; question: Question }
  | { status: "refused"; error: { code: string; detail: string } }
);

type Unconfirmed = { id: string; status: "unclear"; reading: Reading };

/** Without a choice, the questions are withdrawn. */
interface Batch {
  choice?: Outcome;
  checkComment?: boolean;
}

interface BulkDialogProps {
  /** As they were when it opened. Nothing that arrives later joins them. */
  questions: readonly Question[];
  onClose(): void;
  /** Called once the server has acted on some of them. */
  onActed?(): void;
}

/** What a round left, when more had been said about some of its questions than it showed. */
interface Earlier {
  comment: string;
  /** The version shown of each question that has to be answered again. */
  versions: Record<string, number | undefined>;
  /** Of the other questions, in all rounds so far. */
  results: Result[];
}

interface RoundProps extends BulkDialogProps {
  earlier: Earlier | undefined;
  onOutOfDate(left: Earlier): void;
}

export function BulkDialog(props: BulkDialogProps): ReactNode {
  const [rounds, setRounds] = useState<Earlier[]>([]);
  return (
    <Round
      key={rounds.length}
      {...props}
      earlier={rounds.at(-1)}
      onOutOfDate={(left) => setRounds([...rounds, left])}
    />
  );
}

/** The outcomes come after all of the content, and are dead until all of it has loaded. */
function Round({ questions: all, earlier, onOutOfDate, onClose, onActed }: RoundProps): ReactNode {
  const questions = earlier ? all.filter(({ id }) => id in earlier.versions) : all;
  const round = useId();
  const me = useMe();
  const [comment, setComment] = useState(earlier?.comment ?? "");
  const ids = questions.map(({ id }) => id);
  const wholes = useQueries({
    queries: ids.map((id) => ({
      queryKey: ["whole", round, id],
      queryFn: () => request<Question>("GET", `questions/${id}`),
      // Read once: in a long list, a remark that slipped in above would pass for seen.
      staleTime: Number.POSITIVE_INFINITY,
      gcTime: 0,
    })),
  });
  const versions = Object.fromEntries(ids.map((id, index) => [id, wholes[index]?.data?.version]));
  const isShown = wholes.every(({ data }) => data !== undefined);
  const arming = useArming(String(isShown));
  const text = comment.trim() || undefined;
  const isClosed = useRef(false);
  const close = (): void => {
    isClosed.current = true;
    onClose();
  };
  const [doubt, setDoubt] = useState<Doubt & { choice: Outcome }>();
  /** Answers that counted, where others of the same batch wait for a confirmation. */
  const [done, setDone] = useState<Result[]>([]);
  const send = ({ choice, checkComment }: Batch): Promise<List<Result | Unconfirmed>> => {
    const left = ids.filter((id) => !done.some((result) => result.id === id));
    return choice
      ? post("answers", {
          items: left.map((id) => ({ id, outcome: choice.name, text, checkComment, version: versions[id] })),
        })
      : post("withdrawals", { ids: left, reason: text });
  };
  const action = useAction((batch: Batch) => {
    setDoubt(undefined);
    const sending = send(batch);
    // Whoever closes the dialog before the report comes must still hear what was not done.
    sending.then(
      ({ items }) => isClosed.current && toast({ text: summaryOf(items), isBad: !items.every(isDone) }),
      ({ message }: Error) => isClosed.current && toast({ text: message, isBad: true }),
    );
    return sending.then(({ items: sent }) => {
      if (sent.some(isDone)) onActed?.();
      const items = [...done, ...sent.filter((item) => item.status !== "unclear")];
      const unconfirmed = sent.find((item) => item.status === "unclear");
      if (unconfirmed && batch.choice) {
        setDone(items.filter(isDone));
        setDoubt({ text: text ?? "", reason: unconfirmed.reading.reason, choice: batch.choice });
        return undefined;
      }
      const results = [...(earlier?.results ?? []), ...items.filter((item) => !isOutOfDate(item))];
      const again = items.filter(isOutOfDate).map(({ id }) => [id, versions[id]] as const);
      if (again.length === 0) return results;
      onOutOfDate({ comment, results, versions: Object.fromEntries(again) });
      return undefined;
    });
  });
  if (action.data) return <Report questions={all} results={action.data} onClose={onClose} />;

  const hasForm = wholes.some(({ data }) => data && needsOwnPage(data));
  const shared = (questions[0]?.choices ?? [])
    .filter(({ name, means }) =>
      questions.every((one) => one.outcomes.includes(name) && choiceOf(one, name)?.means === means),
    )
    .filter((choice) => !hasForm || isObjection(choice))
    .map(({ name, means }) => ({ name, means }));
  const isBusy = action.isPending || !isShown;
  return (
    <Dialog title={`Review ${counted(ids.length, "question")}`} isWide onClose={close}>
      {earlier && (
        <Notice tone="warn">
          More was said while you were reading, so your answer did not count for what is below. Read what is new, and
          answer again.
          {earlier.results.length > 0 && ` Of the others: ${summaryOf(earlier.results)}.`}
        </Notice>
      )}
      <ol className="bulk-list">
        {wholes.map((query, index) => (
          <li key={ids[index]} className="stack tight">
            <h3>
              <Text>{questions[index]?.message ?? ""}</Text>
            </h3>
            <Loaded query={query}>
              {(whole) => <BulkItem question={whole} since={earlier?.versions[whole.id]} />}
            </Loaded>
          </li>
        ))}
      </ol>
      <Field label="Comment for all (optional)">
        {(props) => <textarea {...props} value={comment} onChange={({ target }) => setComment(target.value)} />}
      </Field>
      {shared.length === 0 ? (
        <Notice>These have no outcome in common. Filter by kind, and select them again.</Notice>
      ) : (
        <OutcomeButtons
          choices={shared}
          arming={arming}
          isBusy={isBusy}
          onChoose={(choice) => action.mutate({ choice, checkComment: true })}
        />
      )}
      <Failure error={action.error} />
      {done.length > 0 && <Notice>Your answer has already counted for {counted(done.length, "question")}.</Notice>}
      {doubt && (
        <DoubtDialog
          {...doubt}
          onBack={() => setDoubt(undefined)}
          onApprove={() => action.mutate({ choice: doubt.choice })}
        />
      )}
      {me.isAdmin && (
        <footer>
          <Button {...arming.guard(() => action.mutate({}), action.isPending)}>Withdraw all</Button>
        </footer>
      )}
    </Dialog>
  );
}

function isRefused({ status }: Result): boolean {
  return status === "refused";
}

function isOutOfDate(result: Result): boolean {
  return result.status === "refused" && result.error.code === "out_of_date";
}

function isDone({ status }: Result | Unconfirmed): boolean {
  return status !== "refused" && status !== "unclear";
}

function summaryOf(results: Array<Result | Unconfirmed>): string {
  return `${results.filter(isDone).length} of ${results.length} done`;
}

function Report({ questions, results, onClose }: BulkDialogProps & { results: Result[] }): ReactNode {
  const refused = results.filter(isRefused);
  const done = results.filter(({ status }) => status !== "refused");
  return (
    <Dialog title={summaryOf(results)} isWide onClose={onClose}>
      <ul className="bulk-list">
        {[...refused, ...done].map((result) => (
          <li key={result.id} className="row">
            <div className="grow">
              <Text>{questions.find(({ id }) => id === result.id)?.message ?? result.id}</Text>
              {result.status === "refused" && <Refusal id={result.id} {...result.error} />}
            </div>
            {result.status === "refused" ? (
              <Badge tone="bad">Not done</Badge>
            ) : (
              <Badge tone={toneOf(choiceOf(result.question, result.question.decision?.outcome))}>
                {result.status === "recorded" ? "Vote recorded" : verdictOf(result.question)}
              </Badge>
            )}
          </li>
        ))}
      </ul>
      <footer>
        <Button onClick={onClose}>Done</Button>
      </footer>
    </Dialog>
  );
}

function Refusal({ id, code, detail }: { id: string; code: string; detail: string }): ReactNode {
  const nameOf = useNames();
  const { data } = useSnapshot<Question>(`questions/${id}`, { enabled: code === "already_settled" });
  return <small>{data?.settledAt ? `${settlementOf(data, nameOf)}, already.` : <Plain>{detail}</Plain>}</small>;
}
