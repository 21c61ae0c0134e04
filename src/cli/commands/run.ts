import type { Command } from "commander";
import { formatProblem } from "../../documents/problems.js";
import { type Flow, programOf } from "../../flows/flow.js";
import { loadFlow } from "../../formats/load.js";
import { asPerson, repeated } from "../arguments.js";
import { readAttachments } from "../attachments.js";
import { type CliContext, localUser } from "../context.js";
import { Prompter } from "../prompter.js";
import { readInputs } from "../run-inputs.js";

interface Flags {
  input?: string[];
  task?: string;
  attach?: string[];
  var?: string[];
  flow?: string;
  key?: string;
  subject?: string[];
  as?: string;
  wait: boolean;
  allowCode?: boolean;
}

export default function define(command: Command, cli: CliContext): void {
  command
    .description("run a flow, and ask its questions in the terminal")
    .argument("<file>", "a YAML, JSON, .ts or .js flow; with --server, a flow's name")
    .option("--input <key=value>", "an input (repeatable)", repeated)
    .option("--task <text>", "the input `task`, which is a ChatDev workflow's prompt")
    .option("--attach <file>", "a file to go with a ChatDev workflow's task (repeatable)", repeated)
    .option("--var <name=value>", "a value for ${name} in a ChatDev workflow", repeated)
    .option("--flow <name>", "which flow, where the file has several")
    .option("--key <key>", "running again with the same key gives the same run")
    .option("--subject <name>", "whose data it holds, such as customer:42, for erase (repeatable)", repeated)
    .option(...asPerson("who answers"))
    .option("--no-wait", "stop at the first wait, without asking")
    .option("--allow-code", "permit inline scripts and model-written code")
    .action(async (file: string, flags: Flags) => {
      const flow = cli.server === undefined ? await load(cli, file, flags) : undefined;
      const inputs = readInputs(
        flags.input ?? [],
        await (flow ? programOf(flow).inputSchema?.() : servedSchema(cli, file)),
        (text) => warn(cli, text),
      );
      if (flags.task !== undefined) inputs.task = flags.task;
      const attachments = await readAttachments(cli, flags.attach);
      const hub = await cli.connect({ flows: flow ? [flow] : [] });
      const prompter = new Prompter(cli, hub, flags.as ?? localUser());
      const { id } = await hub.start(flow?.name ?? file, inputs, {
        key: flags.key,
        subjects: flags.subject,
        attachments,
        wait: false,
      });
      prompter.report(await (flags.wait ? prompter.runInteractively(id) : prompter.advance(id)));
    });
}

function warn({ out }: CliContext, text: string): void {
  out.say(`warning: ${text}`);
}

async function servedSchema(cli: CliContext, name: string): Promise<Record<string, unknown> | undefined> {
  await cli.connect();
  return (await cli.remote?.client.flows.get(name))?.inputSchema ?? undefined;
}

async function load(cli: CliContext, file: string, flags: Flags): Promise<Flow> {
  const { limits } = await cli.settings();
  return cli.readingUserFile(
    loadFlow(file, {
      name: flags.flow,
      allowCode: flags.allowCode,
      vars: flags.var && readInputs(flags.var, undefined, (text) => warn(cli, text)),
      limits,
      onWarning: (warning) => warn(cli, formatProblem(warning)),
    }),
  );
}
