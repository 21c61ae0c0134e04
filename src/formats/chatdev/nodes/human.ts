import type { Tool } from "../../../agents/tools.js";
import { HandraiseError } from "../../../base/errors.js";
import { MOST } from "../../../base/fixed-limits.js";
import { toPlainJson, toText } from "../../../base/values.js";
import { loadAttachment } from "../../../questions/attachments.js";
import type { AttachmentInput, Decision, Question } from "../../../questions/types.js";
import type { AskAndWaitInput, StepContext } from "../../../runs/step-context.js";
import { eventsOfRun } from "../../../store/audit-log.js";
import { artifactsOf, latestVersions } from "../artifacts.js";
import { type Message, renderInputs } from "../message.js";
import type { HumanNode } from "../workflow/model.js";
import { FEEDBACK } from "../workflow/read-question.js";
import type { NodeContext } from "./node-context.js";

const INTERACTION = "human.interaction";
/** What one question can carry. */
const MOST_SHOWN = { files: MOST.attachments, bytes: 100 * 1024 * 1024 };

/** The files that the run has made or changed since this node last asked. */
interface NewFiles {
  ids: string[];
  leftOut: number;
  /** The last event that was looked at. */
  upTo: number;
}

export async function runHumanNode({ description, options }: HumanNode, context: NodeContext): Promise<Message> {
  const { step, task, node } = context;
  // Journalled, since a parallel node may make more files while this one waits.
  const made = await step.once("files", () => newFiles(context));
  const more = made.leftOut > 0 ? `\n(${made.leftOut} older files of this run are not attached.)` : "";
  const { question, decision } = await decided(step, {
    kind: [step.flow, ...context.ids].join("/"),
    ...options,
    message: description + more,
    ...(made.ids.length > 0 && { attachments: await Promise.all(made.ids.map((id) => toInput(id, context))) }),
    content: task.inputs.length > 0 ? renderInputs(task.inputs) : undefined,
    edit: false,
    metadata: { ...options.metadata, node_type: "human" },
  });
  await step.once("record", () => recordWait(question, decision, context, made.upTo || undefined));

  const files = decision.answers.flatMap(({ attachments }) => attachments.map(({ size: _size, ...file }) => file));
  await context.saveFiles(files);
  const choice = !options.freeText && decision.outcome === FEEDBACK ? "" : decision.outcome;
  const reply: Message = { role: "user", text: replyText(decision, choice), source: node.id, fromPerson: true };
  if (choice !== null) reply.choice = choice;
  // A form's data follows the words in the text, and is no part of what is read.
  else if (decision.data != null && decision.text) reply.choice = decision.text;
  return files.length > 0 ? { ...reply, files } : reply;
}

async function newFiles({ step, node, services }: NodeContext): Promise<NewFiles> {
  const { store } = services.foundation;
  let shownUpTo = 0;
  for (const { data } of await eventsOfRun(store, step.runId, INTERACTION)) {
    if (data.step === node.id) shownUpTo = Math.max(shownUpTo, Number(data.filesUpTo ?? 0));
  }
  const changes = (await artifactsOf(store, step.runId)).filter(({ seq }) => seq > shownUpTo);
  const files = latestVersions(changes);
  let bytes = 0;
  const newest = files.toReversed().filter(({ size }, index) => {
    bytes += size;
    return index < MOST_SHOWN.files && bytes <= MOST_SHOWN.bytes;
  });
  return {
    ids: newest.map(({ id }) => id).reverse(),
    leftOut: files.length - newest.length,
    upTo: changes.at(-1)?.seq ?? 0,
  };
}

async function toInput(id: string, { services }: NodeContext): Promise<AttachmentInput> {
  const { name, mediaType, data } = await loadAttachment(services.foundation.store, id);
  return { name, mediaType, data };
}

/**
 * A question that ends unanswered fails the step. `once` records that, so a retry of the run skips it and asks again.
 */
async function decided(step: StepContext, input: AskAndWaitInput): Promise<{ question: Question; decision: Decision }> {
  for (;;) {
    const question = await step.askAndWait(input);
    if (question.decision) return { question, decision: question.decision };
    let isFirstTime = false;
    await step.once("unanswered", () => {
      isFirstTime = true;
    });
    if (isFirstTime) throw unanswered(question, step.step, " Retry the run to ask again.");
  }
}

/** ChatDev's `call_user`. The agent's loop is journalled, so the run can wait here for as long as it takes. */
export function callUserTool(name: string, context: NodeContext): Tool {
  return {
    name,
    description: "Ask the user something, and wait for the reply. The user sees only the instruction.",
    parameters: {
      type: "object",
      properties: { instruction: { type: "string", description: "The question, with all that is needed to answer." } },
      required: ["instruction"],
    },
    async execute({ instruction }, call) {
      const question = await call.askAndWait({
        message: "The agent asks for your reply.",
        content: instruction,
        kind: [call.flow, ...context.ids, name].join("/"),
        edit: false,
        metadata: { source: "function_tool" },
      });
      if (!question.decision) throw new Error(unanswered(question, context.node.id).message);
      await recordWait(question, question.decision, context);
      return replyText(question.decision, null);
    },
  };
}

/** The choice, if the words are not just that; then the words of all who answered; then the form's data. */
function replyText({ answers, data }: Decision, choice: string | null): string {
  const words = [...new Set(answers.flatMap(({ text }) => text || []))];
  const isSaid = !choice || words.some((text) => text.trim() === choice);
  return [...(isSaid ? [] : [choice]), ...words, ...(data == null ? [] : [toText(data)])].join("\n");
}

function unanswered({ id, status }: Question, node: string, advice = ""): HandraiseError {
  const [code, what] =
    status === "expired"
      ? (["question_expired", "expired"] as const)
      : (["question_withdrawn", "was withdrawn"] as const);
  return new HandraiseError(code, `The question of "${node}" ${what} with no answer.${advice}`, {
    details: { questionId: id },
  });
}

function recordWait(
  question: Question,
  decision: Decision,
  { services, step, node }: NodeContext,
  filesUpTo?: number,
): Promise<void> {
  const waitedMs = Date.parse(decision.at) - Date.parse(question.createdAt);
  const metadata = toPlainJson({ ...decision.answers.at(-1)?.metadata, session_id: step.runId, ...question.metadata });
  return services.foundation.audit.record({
    type: INTERACTION,
    runId: step.runId,
    questionId: question.id,
    actor: decision.by,
    data: { step: node.id, waitedMs, metadata, filesUpTo },
  });
}
