import { HandraiseError, messageOf } from "../../base/errors.js";
import { toText } from "../../base/values.js";
import { internalsOf } from "../../flows/step-services.js";
import { parseJsonAnswer } from "../../models/structured.js";
import { maskContent, refuseMisspeltMasks, scrub, secretsIn } from "../../questions/masks.js";
import type { QuestionRequest } from "../../questions/prepare.js";
import type { Decision, Question } from "../../questions/types.js";
import type { StepContext } from "../../runs/step-context.js";
import { claimName } from "../scope.js";
import { shapeOf } from "../shape.js";
import { invalidAgent, type ToolContext } from "../tools.js";
import { attemptWithAgent } from "./agent-attempt.js";
import { analyse, riskOf } from "./analyse.js";
import { type Brief, briefFor } from "./brief.js";
import { type Case, lessonsFor, saveCase, similarCases } from "./cases.js";
import { checkSolve } from "./options.js";
import { type Challenge, type Effort, workRound } from "./round.js";
import type { AttemptInput, Help, Solution, SolveOptions } from "./types.js";

const USUAL_ROUNDS = 3;
const MOST_MISFITS = 3;
const NO_AGENT: Challenge = { type: "no_agent", why: "No model is set up, so nothing was attempted." };

export interface SolveStepOptions<Result, Context> extends SolveOptions<Result> {
  task: string | ((step: Context) => string | Promise<string>);
  /** Facts that go with the task, to the agent and to the person. */
  context?: (step: Context) => unknown;
}

type Ending = Pick<Solution, "status" | "result" | "by">;

interface Session extends Effort {
  kind: string;
  hasAgent: boolean;
  cases: Case[];
  guidance: string[];
  help: Help[];
  hide<T>(value: T): T;
}

/** A step that attempts a task, asks the best person when it meets a challenge, and learns from their help. */
export function solve<Result = unknown, Context extends ToolContext = StepContext>(
  settings: SolveStepOptions<Result, Context>,
): (step: Context) => Promise<Solution<NoInfer<Result>>> {
  const { task, context, ...options } = settings;
  checkSolve(options as SolveOptions);
  if (typeof task !== "string" && typeof task !== "function") {
    throw invalidAgent("A solve step needs a task: text, or a function of the step that gives it.");
  }
  if (context !== undefined && typeof context !== "function")
    throw invalidAgent("solve's context must be a function of the step.");
  return async (step) =>
    runSolve(step, options, typeof task === "string" ? task : await task(step), await context?.(step));
}

/** `solve`, within a step of your own. */
export async function runSolve<Result = unknown>(
  step: ToolContext,
  given: SolveOptions<Result>,
  task: string,
  context?: unknown,
): Promise<Solution<Result>> {
  const options = given as SolveOptions;
  checkSolve(options);
  if (typeof task !== "string" || task.trim() === "") {
    throw new HandraiseError("invalid_input", `The task of step "${step.step}" is blank. Give it one, as text.`);
  }
  const session = await begin(step, claimName(step, "solve"), options, task, context);
  const { name, kind, help, hide } = session;
  const { analysis } = session.task;
  const lessons = [...session.guidance];
  const ending = await work(session);
  await step.once(`${name}/record`, async ({ idempotencyKey }) => {
    const { foundation, people } = internalsOf(step).services;
    // Advice that led to a result which passed the author's check has been shown right.
    const last = help.at(-1);
    const isProven = options.check && ending.by === "agent" && last && last.outcome !== "approve";
    if (isProven) await people.verdict(last.questionId, { correct: true, note: "The result then passed its check." });
    const summary = {
      task: hide(task),
      skills: analysis.skills,
      help: help.map((each) => ({ ...each, text: hide(each.text) })),
    };
    await saveCase(foundation, { id: idempotencyKey, runId: step.runId, kind }, summary);
  });
  if (ending.status !== "solved" && !options.allowUnsolved) throw unsolved(ending, help.at(-1) as Help, hide);
  return { ...ending, analysis, attempts: session.tried.length, help, lessons } as Solution<Result>;
}

async function begin(
  step: ToolContext,
  name: string,
  options: SolveOptions,
  task: string,
  context: unknown,
): Promise<Session> {
  const { services } = internalsOf(step);
  const { sensitive = [], kind = `${step.flow}/${step.step}`, topic, tags, learn = true } = options;
  refuseMisspeltMasks(context, sensitive);
  const secrets = secretsIn([context], sensitive);
  const hide = <T>(value: T): T => scrub(value, secrets);
  const masked = maskContent(context, sensitive, secrets);
  const model = services.models.find(options.model ?? options.agent?.model);
  const start = await step.once(`${name}/analysis`, async () => {
    const message = masked == null ? hide(task) : `${hide(task)}\n${toText(masked)}`;
    const analysis = await analyse(step, model, { message, topic, tags });
    const cases = await similarCases(services.foundation.store, kind, { task: hide(task), skills: analysis.skills });
    const guidance = learn ? await lessonsFor(services, kind, hide(task), cases) : [];
    const hasAgent = Boolean(options.attempt ?? options.agent ?? model);
    return { analysis, cases, guidance, hasAgent, since: await services.foundation.audit.lastSeq() };
  });
  const shape = options.output && (await shapeOf(options.output, "solve's output schema"));
  const withAgent = ({ guidance, problem, ...input }: AttemptInput): ReturnType<Effort["attempt"]> => {
    const shown = { ...input, ...hide({ task, guidance, problem }), context: masked };
    return attemptWithAgent({ model: options.model, ...options.agent }, shape?.json, shown);
  };
  const { analysis, guidance, ...rest } = start;
  return {
    ...{ ...rest, step, name, options, kind, shape, hide, guidance: [...guidance], tried: [], help: [] },
    task: { task, context, analysis },
    attempt: options.attempt ?? withAgent,
  };
}

async function work(session: Session): Promise<Ending> {
  const { step, name, options, guidance } = session;
  const risk = await step.once(`${name}/risk`, async () => (await riskOf(options.risks ?? [], session.task)) ?? null);
  let next: Challenge | { result: unknown } = !session.hasAgent
    ? NO_AGENT
    : risk === null
      ? await workRound(session, guidance, false)
      : { type: "risk", why: risk };
  for (let rounds = 0, misfits: string[] = []; "type" in next; ) {
    const canGoOn = rounds < (options.maxRounds ?? USUAL_ROUNDS);
    const { id, status, decision } = await ask(session, { challenge: next, canGoOn, misfit: misfits.at(-1) });
    if (!decision) return { status: status === "expired" ? status : "withdrawn", result: null, by: null };
    const outcome = decision.outcome as Help["outcome"];
    if (outcome === "stop") return { status: "stopped", result: null, by: null };
    if (outcome === "approve" && next.proposal) return { status: "solved", result: next.proposal.result, by: "agent" };
    if (outcome === "take_over") {
      try {
        return { status: "solved", result: await suppliedResult(session, decision), by: "person" };
      } catch (error) {
        if (misfits.push(messageOf(error)) < MOST_MISFITS) continue;
        throw new HandraiseError(
          "invalid_answer",
          `The result supplied for question ${id} does not fit: ${messageOf(error)}`,
        );
      }
    }
    misfits = [];
    if (next.type !== "risk") rounds++;
    guidance.push(...guidanceFrom(decision, next));
    if ((outcome === "guide" || outcome === "decide") && options.learn !== false) {
      const { learnFrom } = internalsOf(step).services;
      await step.once(`${name}/learn/${session.help.length}`, () =>
        learnFrom(id, options.model ?? options.agent?.model),
      );
    }
    next = await workRound(session, guidance, outcome === "decide");
  }
  return { status: "solved", result: next.result, by: "agent" };
}

async function ask(session: Session, facts: Omit<Brief, "guidance" | "cases">): Promise<Question> {
  const { step, name, kind, guidance, cases, help, options } = session;
  const brief = briefFor(session, { ...facts, guidance, cases });
  const request: QuestionRequest = {
    ...brief,
    kind,
    model: internalsOf(step).services.models.toStored(options.model ?? options.agent?.model, `${kind}/solve`),
    learn: options.learn !== false,
    notes: { ...brief.notes, lessons: { inStep: true } },
  };
  const question = await internalsOf(step).ask(request, `${name}/help/${help.length + 1}`);
  const { outcome = null, by = null, text = null } = question.decision ?? {};
  help.push({
    questionId: question.id,
    challenge: facts.challenge.type,
    outcome: outcome as Help["outcome"],
    by,
    text,
  });
  return question;
}

function guidanceFrom({ outcome, text, data, answers }: Decision, { part }: Challenge): string[] {
  const said = [answers.at(-1)?.reading?.by === "exact" ? null : text?.trim(), data === null ? null : toText(data)]
    .filter(Boolean)
    .join("\n");
  if (outcome === "decide") return [`A person has decided this, and it is final: ${said}`];
  if (outcome !== "take_over_part") return said ? [said] : [];
  return [
    `A person has done ${part ? `the part "${part}"` : "a part of the task"}. Use their result as it is: ${said}`,
  ];
}

async function suppliedResult({ shape }: Session, { text, data }: Decision): Promise<unknown> {
  if (!shape) return data ?? text;
  return shape.parse(data ?? (shape.json.type === "string" ? text : (parseJsonAnswer(text ?? "") ?? text)), "result");
}

function unsolved({ status }: Ending, { questionId, by, text }: Help, hide: Session["hide"]): HandraiseError {
  const advice = "To go on without a result, set allowUnsolved.";
  const details = { questionId };
  if (status === "stopped") {
    return new HandraiseError(
      "step_failed",
      `${by} stopped the task${text ? ` (${hide(text).slice(0, 200)})` : ""}. ${advice}`,
      { details },
    );
  }
  const code = status === "expired" ? "question_expired" : "question_withdrawn";
  return new HandraiseError(code, `The task is unsolved: question ${questionId} is ${status}. ${advice}`, { details });
}
