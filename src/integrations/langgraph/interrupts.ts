import { computeOptions, fixedOptions } from "../../agents/computed-options.js";
import { HandraiseError } from "../../base/errors.js";
import { isRecord, refuseUnknownKeys } from "../../base/options.js";
import { type JsonSchema, validatorFor } from "../../base/schemas.js";
import { toPlainJson } from "../../base/values.js";
import { checkOptions } from "../../questions/check-options.js";
import { OPTION_KEYS } from "../../questions/options/schema.js";
import type { QuestionOptions } from "../../questions/types.js";
import { type AskingHub, askAt } from "../asking.js";
import { type HumanAnswer, toHumanAnswer } from "../human-answer.js";
import { askOptionsOf, checkToolQuestions, entryFor, type ToolQuestions } from "../tool-questions.js";
import { isOwnInterrupt, type NodeQuestion } from "./ask-human.js";
import { type Consultation, consultOnTools, type Pause } from "./tool-interrupts.js";

/** How to ask about a node's own `interrupt(value)`. */
interface InterruptQuestion extends Partial<QuestionOptions> {
  /** Makes what `interrupt` returns. Only with it can a person edit the value. */
  resume?(answer: HumanAnswer): unknown;
}

export interface GraphQuestions extends ToolQuestions {
  /** Laid over `ask`, by the name of the node that interrupts. For a subgraph, that is its node in the top graph. */
  perNode?: Record<string, InterruptQuestion>;
}

export function checkGraphQuestions(questions: GraphQuestions): void {
  checkToolQuestions(questions);
  const { perNode = {} } = questions;
  if (!isRecord(perNode)) throw new HandraiseError("invalid_config", "perNode must be an object, by node name.");
  for (const [node, own] of Object.entries(perNode)) {
    refuseUnknownKeys(own, [...OPTION_KEYS, "resume"], `perNode.${node}`, "invalid_config");
    checkOptions({
      message: "",
      ...fixedOptions(askOptionsOf(questions.ask)),
      ...plainQuestion(own, undefined).question,
    });
    if (own.edit && !own.resume) {
      throw new HandraiseError(
        "invalid_config",
        `perNode.${node}.edit needs resume, which hands the edit to the node.`,
      );
    }
  }
}

export function consultOn(hub: AskingHub, graph: string, pause: Pause, questions: GraphQuestions): Consultation {
  const onTools = consultOnTools(hub, pause, questions);
  if (onTools) return onTools;
  const { place, node, value } = pause;
  const own = entryFor(questions.perNode, node, "perNode") ?? {};
  const { message: _message, edit: commonEdit, ...common } = questions.ask ?? {};
  const ask = (question: NodeQuestion, resume: (answer: HumanAnswer) => unknown): Consultation => {
    const work = async (): Promise<HumanAnswer> => {
      const computed = await computeOptions(common, isRecord(question.content) ? question.content : {});
      const input = { kind: `${graph}/${node}`, ...computed, ...question };
      const metadata = { ...computed.metadata, ...input.metadata, node };
      return toHumanAnswer(await askAt(hub, place, { ...input, metadata }));
    };
    return {
      works: [work],
      async resumeWith([answer]) {
        const resumed = resume(answer as HumanAnswer) ?? null;
        if (resumed === null) await checkTakesNull(pause, answer as HumanAnswer);
        return resumed;
      },
    };
  };
  if (isOwnInterrupt(value)) {
    const { resume: _, ...options } = own;
    // The node says whether it takes an edit. A plain yes leaves the limits that were set for it standing.
    const { edit: taken = own.edit ?? false } = value.handraise;
    const edit = taken === true ? (own.edit ?? true) : taken;
    return ask({ ...options, ...value.handraise, edit }, (answer) => ({ digest: value.digest, answer }));
  }
  const { question, resume } = plainQuestion(own, pause.responseSchema);
  const isWording = typeof value === "string" && question.message === undefined;
  const message = isWording ? value : (question.message ?? `Go ahead with "${node}"?`);
  const edit = own.edit ?? (question.edit && commonEdit !== false);
  return ask({ ...question, edit, message, content: isWording ? undefined : toPlainJson(value) }, resume);
}

/** LangGraph would fail with the schema's own error, which says nothing of the question. */
async function checkTakesNull({ node, responseSchema }: Pause, { questionId, status }: HumanAnswer): Promise<void> {
  if (status === "decided" || !responseSchema) return;
  const { $schema: _, ...schema } = responseSchema;
  if ((await validatorFor(schema))(null, "The answer").length === 0) return;
  throw new HandraiseError(
    `question_${status}`,
    `Question ${questionId} ${status === "expired" ? "expired" : "was withdrawn"}, and the responseSchema in ` +
      `"${node}" does not take null. Make it nullable, or give the thread new input.`,
    { details: { questionId } },
  );
}

/** Unless the node says what it takes, it gets a boolean, so that `if (interrupt(...))` is safe. */
function plainQuestion(
  { resume, ...own }: InterruptQuestion,
  schema: JsonSchema | undefined,
): { question: Partial<NodeQuestion>; resume(answer: HumanAnswer): unknown } {
  const taking = (
    more: Partial<NodeQuestion>,
    take: (answer: HumanAnswer) => unknown,
  ): ReturnType<typeof plainQuestion> => ({
    question: { edit: resume !== undefined, ...own, ...more },
    resume: resume ?? take,
  });
  const unlessTurnedDown = (answer: HumanAnswer): unknown => (own.outcomes && !answer.approved ? null : answer.data);
  if (own.form) return taking({}, unlessTurnedDown);
  if (own.freeText) return taking({}, ({ outcome, text }) => outcome ?? text);
  if (own.outcomes) return taking({}, ({ outcome }) => outcome);
  if (schema?.type === "object") return taking({ form: schema }, ({ data }) => data);
  if (schema && schema.type !== "boolean") {
    const { $schema: _, ...answer } = schema;
    const form = { type: "object", properties: { answer }, required: ["answer"] };
    return taking({ form }, ({ data }) => (isRecord(data) ? data.answer : null));
  }
  return taking({ outcomes: ["approved", "rejected"] }, ({ approved }) => approved);
}
