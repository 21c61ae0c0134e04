import { z } from "zod";
import { type Duration, parseDuration } from "../../base/duration.js";
import { HandraiseError, isHandraiseError, messageOf } from "../../base/errors.js";
import { roundingIn } from "../../base/exact-json.js";
import { ID_LENGTH } from "../../base/ids.js";
import { refuseUnknownKeys } from "../../base/options.js";
import { checkOptions } from "../../questions/check-options.js";
import { ASK_KEYS, type AskOptions, PRIORITIES } from "../../questions/options/schema.js";
import type { McpHub } from "./hub.js";
import { askOnce } from "./keys.js";
import { type Report, report, reportOn } from "./reports.js";

export interface McpOptions {
  /** Set on every question, whatever the model passes. */
  ask?: AskOptions;
  /** The longest that one call waits. Default 50 s, since clients commonly give up after 60. */
  maxWait?: Duration;
}

type ToolResult = {
  content: Array<{ type: "text"; text: string }>;
  structuredContent?: Record<string, unknown>;
  isError?: true;
};

/** A tool in the terms that the SDKs of both generations share. */
export interface McpTool<Input extends z.ZodObject = z.ZodObject> {
  name: string;
  config: {
    title: string;
    description: string;
    inputSchema: Input;
    outputSchema: z.ZodObject;
    annotations?: { readOnlyHint?: boolean; destructiveHint?: boolean };
  };
  run(given: z.infer<Input>, signal: AbortSignal): Promise<ToolResult>;
}

const FRAMEWORK = "mcp";
const DEFAULT_WAIT_SECONDS = 25;
const LONGEST_KEY = 400;

const id = z.string().length(ID_LENGTH).describe("The question's id, as ask_human gave it.");
const wait = z
  .number()
  .min(0)
  .optional()
  .describe(`Seconds to wait for the answer, default ${DEFAULT_WAIT_SECONDS}. A long wait may end early, still open.`);

const asking = z.strictObject({
  message: z.string().describe("One clear question."),
  content: z.unknown().optional().describe("What is to be judged, in full: text, or any JSON."),
  outcomes: z
    .array(z.string())
    .optional()
    .describe('The choices. For permission, use ["approved", "rejected"]. Without them the answer is free text.'),
  key: z
    .string()
    .min(1)
    .max(LONGEST_KEY)
    .optional()
    .describe(
      "Makes a retry safe: the same key gives the same question and its answer. It must name this one action and " +
        "no other, ever, as in refund:order-1042. Without it, the same call finds its question only while that is open.",
    ),
  wait,
  kind: z.string().optional().describe("Names a recurring question, such as refund. Lessons are kept by kind."),
  learn: z.boolean().optional().describe("Draws lessons from the answer, for recall_lessons."),
  to: z.array(z.string()).optional().describe("The people or groups who may answer. Default: anyone."),
  deadline: z.string().optional().describe("When it expires unanswered, such as 30m or 1d."),
  priority: z.enum(PRIORITIES).optional(),
});

export function toolsFor(hub: McpHub, options: McpOptions = {}): McpTool[] {
  refuseUnknownKeys(options, ["ask", "maxWait"], "createMcpServer()", "invalid_config");
  refuseUnknownKeys(options.ask ?? {}, ASK_KEYS, "ask", "invalid_config");
  const fixed: AskOptions = Object.fromEntries(Object.entries(options.ask ?? {}).filter(([, set]) => set != null));
  checkOptions({ ...fixed, message: "" });
  const maxWait = parseDuration(options.maxWait ?? "50s", "maxWait", "invalid_config");
  const tools: McpTool[] = [];
  const add = <Input extends z.ZodObject>(
    name: string,
    config: McpTool<Input>["config"],
    run: McpTool<Input>["run"],
  ): void => {
    tools.push({ name, config, run } as McpTool);
  };

  // It takes a report, so that a wait does not keep all of the question's content in memory.
  const answerTo = async (known: Report, signal: AbortSignal, seconds = DEFAULT_WAIT_SECONDS): Promise<Report> => {
    const timeout = Math.min(Math.ceil(seconds * 1000), maxWait);
    // What `ask` and `waitFor` give is not masked.
    const readAgain = (): Promise<Report> => hub.questions.get(known.id).then(reportOn);
    try {
      if (known.status === "open" && timeout > 0) await hub.waitFor(known.id, { timeout, signal });
      return await readAgain();
    } catch (error) {
      // Whatever ended the wait, the question is stored, and the model needs its id.
      if (known.status !== "open" || !isHandraiseError(error)) throw error;
      return readAgain().catch(() => known);
    }
  };

  add(
    "ask_human",
    {
      title: "Ask a person",
      description:
        "Ask a person for a decision, an approval or a fact. They see only what you pass here. If the status is " +
        "still open when this returns, come back with get_answer, even hours later.",
      inputSchema: asking,
      outputSchema: report,
      annotations: { destructiveHint: false },
    },
    ({ wait, key, ...given }, signal) =>
      reply(async () => {
        const loss = roundingIn(given.content);
        if (loss) throw new HandraiseError("invalid_question", loss);
        const input = { ...given, ...fixed, metadata: { ...fixed.metadata, framework: FRAMEWORK } };
        return answerTo(reportOn(await askOnce(hub, input, key)), signal, wait);
      }),
  );

  add(
    "get_answer",
    {
      title: "Get a question's answer",
      description: "Get the answer to a question that was asked before, waiting for it if it is still open.",
      inputSchema: z.strictObject({ id, wait }),
      outputSchema: report,
      annotations: { readOnlyHint: true },
    },
    (given, signal) => reply(async () => answerTo(reportOn(await hub.questions.get(given.id)), signal, given.wait)),
  );

  add(
    "withdraw_question",
    {
      title: "Withdraw a question",
      description: "Take back an open question that you no longer need answered.",
      inputSchema: z.strictObject({ id, reason: z.string().optional() }),
      outputSchema: report,
    },
    ({ id, reason }) =>
      reply(async () => {
        if ((await hub.questions.get(id)).metadata.framework !== FRAMEWORK) {
          throw new HandraiseError("forbidden", "Only a question that was asked with ask_human can be withdrawn here.");
        }
        return reportOn(await hub.withdraw(id, { by: FRAMEWORK, reason }));
      }),
  );

  add(
    "recall_lessons",
    {
      title: "Recall lessons",
      description: "Get the rules that were drawn from people's earlier feedback. Apply them before you ask.",
      inputSchema: z.strictObject({
        kind: z.string().optional().describe("The kind of question, as given to ask_human."),
        query: z.string().optional().describe("The draft or task. The most relevant lessons come first."),
        limit: z.int().min(1).max(100).optional(),
      }),
      outputSchema: z.object({ lessons: z.array(z.object({ id: z.string(), text: z.string() })) }),
      annotations: { readOnlyHint: true },
    },
    (request) =>
      reply(async () => {
        const lessons = await hub.lessons.recall({ ...request, kind: fixed.kind ?? request.kind });
        return { lessons: lessons.map(({ id, text }) => ({ id, text })) };
      }),
  );
  return tools;
}

/** The value goes as text too, for clients that show the model nothing else. */
async function reply(work: () => Promise<object>): Promise<ToolResult> {
  try {
    const value = await work();
    return { content: [{ type: "text", text: JSON.stringify(value) }], structuredContent: { ...value } };
  } catch (error) {
    const code = isHandraiseError(error) ? error.code : "internal";
    return { isError: true, content: [{ type: "text", text: `${code}: ${messageOf(error)}` }] };
  }
}
