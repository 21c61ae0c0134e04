import { setTimeout as delay } from "node:timers/promises";
import { HandraiseError } from "../base/errors.js";
import { isRecord } from "../base/options.js";
import { toText } from "../base/values.js";
import { internalsOf } from "../flows/step-services.js";
import { generateValue, parseJsonAnswer, withoutThinking } from "../models/structured.js";
import type { Message, Model } from "../models/types.js";
import { type AgentOptions, checkAgent } from "./agent-options.js";
import { type AnswerForm, answerFormOf } from "./answer-form.js";
import { commentsOf } from "./approval.js";
import { LAST_AGENT, saveConversation, transcriptOf } from "./conversations.js";
import { maskText } from "./mask-text.js";
import { claimName, withLimit, withOverrides } from "./scope.js";
import { onRecord } from "./step-models.js";
import { runToolLoop } from "./tool-loop.js";
import { isToolSource, type ToolContext } from "./tools.js";

/** An agent answers with a value of its `output` schema, with one of its `outcomes`, or else with text. */
export type AgentAnswer<Output, Name> = [Name] extends [never] ? Output : Name;

/** Runs an agent within a step. When the step's own gate has sent its work back, it is also told the feedback. */
export async function runAgent<Output = string, const Name extends string = never>(
  step: ToolContext,
  options: AgentOptions<Output, Name>,
  input: unknown,
): Promise<AgentAnswer<Output, Name>> {
  checkAgent(options);
  if (input === undefined || input === null || (typeof input === "string" && input.trim() === "")) {
    throw new HandraiseError("invalid_input", `The agent of step "${step.step}" has a blank input. Give it a task.`);
  }
  const name = claimName(step, "agent");
  const task = [toText(input), await feedbackFor(step)].filter(Boolean).join("\n\n");
  const answer = await withinTime(step, options.timeoutSeconds, (timed) => work(timed, name, options, task));
  return answer as AgentAnswer<Output, Name>;
}

async function work(step: ToolContext, name: string, options: AgentOptions, task: string): Promise<unknown> {
  const { models, foundation } = internalsOf(step).services;
  const model = paced(models.require(options.model, `The agent of step "${step.step}"`), options.maxRpm);
  const form = await answerFormOf(options);
  const system = [personaOf(options), await lessonsFor(step, name, options, task), form?.instruction].filter(Boolean);
  const opening: Message[] = system.length > 0 ? [{ role: "system", content: system.join("\n\n") }] : [];
  const messages: Message[] = [...opening, { role: "user", content: task }];
  const remember = async (
    agent: string,
    said: readonly Message[],
    sensitive: readonly string[] = [],
  ): Promise<void> => {
    // By run, since `runAgent` may be given another model, or another customer's key, in each.
    const stored = models.toStored(options.model, `${step.runId}/${step.step}/${name}`);
    const key = { runId: step.runId, step: step.step, agent };
    // Masked here, since a reviewer may ask back on a question that does not know of another call's secrets.
    const transcript = transcriptOf(said).map((entry) => maskText(entry, sensitive));
    if (stored) await saveConversation(foundation, key, { model: stored, transcript });
  };
  const askHuman = options.askHuman === true ? {} : options.askHuman || undefined;
  const { tools = [], maxRounds } = options;
  const loop =
    form && tools.length === 0 && !askHuman
      ? undefined
      : await runToolLoop(step, {
          ...{ name, model, messages, tools, askHuman, maxRounds },
          beforeAsking: (said, sensitive) => remember(name, said, sensitive),
          checkAnswer: (text, truncated) => checkAnswer(model, text, truncated),
        });
  const text = withoutThinking(loop?.text ?? "");
  return step.once(`${name}/answer`, async () => {
    const answer = form ? await structure(step, onRecord(step, model), form, messages, text) : text;
    const said = loop?.messages ?? [{ role: "assistant", content: toText(answer) }];
    await remember(LAST_AGENT, [...messages, ...said], loop?.sensitive);
    return answer;
  });
}

/** Half an answer, or none, must not flow on as if it were the agent's work. */
function checkAnswer(model: Model, text: string, truncated: boolean): void {
  if (!truncated && withoutThinking(text) !== "") return;
  const problem = truncated ? "was cut off at its token limit. Raise maxTokens" : "gave a blank answer. Check its task";
  throw new HandraiseError("model_failed", `The model ${model.name} ${problem}, then retry the run.`);
}

/** `text` is what the agent said after using its tools, if it has any. Often that is already in the right form. */
async function structure(
  { signal }: ToolContext,
  model: Model,
  form: AnswerForm,
  messages: readonly Message[],
  text: string,
): Promise<unknown> {
  if (text === "") return (await generateValue(model, { ...form, messages, signal })).value;
  const json = parseJsonAnswer(text);
  try {
    const value = typeof json === "object" ? await form.parse(json) : form.plain?.parse(text);
    if (value !== undefined) return value;
  } catch {
    // It does not fit, so the model is asked to restate it.
  }
  const restate: Message[] = [
    { role: "assistant", content: text },
    { role: "user", content: "Give that answer again, in the required form." },
  ];
  return (await generateValue(model, { ...form, messages: [...messages, ...restate], signal })).value;
}

function personaOf({ role, goal, backstory, instructions }: AgentOptions): string {
  return [
    role && `Your role: ${role.trim()}`,
    goal && `Your goal: ${goal.trim()}`,
    backstory?.trim(),
    instructions?.trim(),
  ]
    .filter(Boolean)
    .join("\n");
}

async function lessonsFor(step: ToolContext, name: string, options: AgentOptions, task: string): Promise<string> {
  const { lessons, tools = [] } = options;
  if (!lessons) return "";
  const own = `${step.flow}/${step.step}`;
  const ofTools = tools.flatMap((tool) => (isToolSource(tool) ? [] : `${own}/${tool.name}`));
  const rules = await step.once(`${name}/lessons`, async () => {
    const request = { kind: lessons === true ? [own, ...ofTools] : lessons, query: task, form: "rule" } as const;
    return (await internalsOf(step).services.lessons.recall(request)).map(({ text }) => `- ${text}`);
  });
  return rules.length === 0
    ? ""
    : ["Follow these lessons from earlier reviews, where they apply:", ...rules].join("\n");
}

/** From the masked record, since an edit or a comment may hold a sensitive value. */
async function feedbackFor(step: ToolContext): Promise<string> {
  const { input } = step;
  if (!isRecord(input) || input.step !== step.step || typeof input.questionId !== "string") return "";
  return requestForRevision(step, input.questionId);
}

/** What an agent is told when a person has sent its work back. */
export async function requestForRevision(step: ToolContext, questionId: string): Promise<string> {
  const question = await internalsOf(step).services.questions.get(questionId);
  if (!question.decision) return "";
  const { outcome, edited } = question.decision;
  const verdict = `A person reviewed it${outcome === null ? "" : ` and chose "${outcome}"`}.`;
  const comment = commentsOf(question) && ` They wrote:\n${commentsOf(question)}`;
  const version = toText(edited ?? question.content);
  return `The last version was:\n${version}\n\n${verdict}${comment}\n\nMake a new version with that in mind.`;
}

function paced(model: Model, maxRpm: number | undefined): Model {
  if (maxRpm === undefined) return model;
  const starts: number[] = [];
  return {
    name: model.name,
    async generate(request) {
      const oldest = starts.length >= maxRpm ? starts.shift() : undefined;
      const wait = oldest === undefined ? 0 : oldest + 60_000 - Date.now();
      if (wait > 0) await delay(wait, undefined, { signal: request.signal });
      starts.push(Date.now());
      return model.generate(request);
    },
  };
}

async function withinTime<T>(
  step: ToolContext,
  seconds: number | undefined,
  run: (step: ToolContext) => Promise<T>,
): Promise<T> {
  if (seconds === undefined) return run(withOverrides(step, {}));
  const limit = new AbortController();
  const message = `The agent of step "${step.step}" took over ${seconds} s. Raise its time limit, then retry the run.`;
  const timer = setTimeout(() => limit.abort(new HandraiseError("timeout", message)), seconds * 1000);
  step.onLeave(() => clearTimeout(timer));
  return withLimit(step, limit.signal, run).finally(() => clearTimeout(timer));
}
