import type { Command } from "commander";
import { formatProblem } from "../../documents/problems.js";
import { type Flow, programOf } from "../../flows/flow.js";
import { loadFlow } from "../../formats/load.js";
import { asPerson, repeated } from "../arguments.js";
import { Attendant } from "../attendant.js";
import { readInputs } from "../run-inputs.js";
import { localUser, type Session } from "../session.js";

interface Flags {
  input?: string[];
  task?: string;
  var?: string[];
  flow?: string;
  key?: string;
  as?: string;
  wait: boolean;
  allowCode?: boolean;
}

export default function define(command: Command, session: Session): void {
  command
    .description("run a flow, and ask its questions in the terminal")
    .argument("<file>", "a YAML, JSON, .ts or .js flow; with --server, a flow's name")
    .option("--input <key=value>", "an input (repeatable)", repeated)
    .option("--task <text>", "the input `task`, which is a ChatDev workflow's prompt")
    .option("--var <name=value>", "a value for ${name} in a ChatDev workflow", repeated)
    .option("--flow <name>", "which flow, where the file has several")
    .option("--key <key>", "running again with the same key gives the same run")
    .option(...asPerson("who answers"))
    .option("--no-wait", "stop at the first wait, without asking")
    .option("--allow-code", "permit inline scripts and model-written code")
    .action(async (file: string, flags: Flags) => {
      const flow = session.server === undefined ? await load(session, file, flags) : undefined;
      const inputs = readInputs(
        flags.input ?? [],
        await (flow ? programOf(flow).inputSchema?.() : servedSchema(session, file)),
        (text) => warn(session, text),
      );
      if (flags.task !== undefined) inputs.task = flags.task;
      const hub = await session.connect({ flows: flow ? [flow] : [] });
      const attendant = new Attendant(session, hub, flags.as ?? localUser());
      const { id } = await hub.start(flow?.name ?? file, inputs, { key: flags.key, wait: false });
      attendant.report(await (flags.wait ? attendant.seeThrough(id) : attendant.advance(id)));
    });
}

function warn({ out }: Session, text: string): void {
  out.say(`warning: ${text}`);
}

async function servedSchema(session: Session, name: string): Promise<Record<string, unknown> | undefined> {
  await session.connect();
  return (await session.remote?.client.flows.get(name))?.inputSchema ?? undefined;
}

async function load(session: Session, file: string, flags: Flags): Promise<Flow> {
  const { limits } = await session.settings();
  return session.reading(
    loadFlow(file, {
      name: flags.flow,
      allowCode: flags.allowCode,
      vars: flags.var && readInputs(flags.var, undefined, (text) => warn(session, text)),
      limits,
      onWarning: (warning) => warn(session, formatProblem(warning)),
    }),
  );
}
