import { interrupt } from "@langchain/langgraph";
import { HandraiseError } from "../../base/errors.js";
import { isRecord, refuseUnknownKeys } from "../../base/options.js";
import { toJsonSchema } from "../../base/schemas.js";
import { toPlainJson } from "../../base/values.js";
import { checkOptions } from "../../questions/check-options.js";
import { OPTION_KEYS } from "../../questions/options/schema.js";
import type { QuestionOptions } from "../../questions/types.js";
import { digestOf } from "../asking.js";
import type { HumanAnswer } from "../human-answer.js";

/** After this many answers to questions that the node no longer asks, it is taken to differ every time. */
const MOST_STALE_ANSWERS = 3;

export interface NodeQuestion<Name extends string = string> extends QuestionOptions<Name> {
  content?: unknown;
  /** Default false, since a node that overlooked an edit would act on what nobody approved. */
  edit?: QuestionOptions["edit"];
}

/** What `askHuman` interrupts with. The resume value repeats the digest. */
interface OwnInterrupt {
  handraise: NodeQuestion;
  digest: string;
}

export function isOwnInterrupt(value: unknown): value is OwnInterrupt {
  return isRecord(value) && isRecord(value.handraise) && typeof value.digest === "string";
}

/**
 * Asks a person from inside a node or a tool. As with `interrupt`, the code before it runs again on resuming.
 *
 * @example
 * const { approved } = await askHuman({ message: "Publish?", content: draft, outcomes: ["yes", "no"] });
 */
export async function askHuman<const Name extends string = string>(
  question: NodeQuestion<Name>,
): Promise<HumanAnswer<Name>> {
  refuseUnknownKeys(question, [...OPTION_KEYS, "content"], "askHuman's question", "invalid_question");
  const { message, choices } = checkOptions(question);
  const form = question.form && (await toJsonSchema(question.form, "The form", "invalid_question"));
  const edit = isSchema(question.edit)
    ? await toJsonSchema(question.edit, "The edit schema", "invalid_question")
    : question.edit;
  const digest = digestOf([message, question.content, choices, form]);
  const value = { handraise: toPlainJson({ ...question, form, edit }), digest };
  for (let stale = 0; stale < MOST_STALE_ANSWERS; stale++) {
    // LangGraph hands answers out by position. One that was given to another question must not stand for this one.
    const resumed = interrupt<unknown, { digest?: string; answer: HumanAnswer<Name> } | null>(value);
    if (resumed?.digest === digest) return resumed.answer;
  }
  throw new HandraiseError(
    "key_conflict",
    `The question "${message.slice(0, 80)}" is different each time its node runs, so no answer fits it. ` +
      "Make its content in an earlier node, and ask one question at a time in each.",
  );
}

function isSchema(edit: QuestionOptions["edit"]): boolean {
  return edit != null && typeof edit !== "boolean";
}
