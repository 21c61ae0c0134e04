import { readdirSync } from "node:fs";
import { Command, CommanderError, Option } from "commander";
import { HandraiseError } from "../base/errors.js";
import { checkName } from "../base/options.js";
import { printable } from "../base/printable.js";
import { packageVersion } from "../base/version.js";
import { CliContext } from "./context.js";
import { EXIT } from "./exit-codes.js";
import { Output } from "./output.js";

/** What each file in commands/ exports as its default. `command` already has the file's name. */
export type DefineCommand = (command: Command, cli: CliContext) => void;

export async function main(args: readonly string[]): Promise<number> {
  const flags = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
  const cli = new CliContext(new Output(flags.includes("--json")));
  try {
    await (await buildProgram(args, cli)).parseAsync(args, { from: "user" });
  } catch (error) {
    if (!(error instanceof CommanderError)) cli.fail(error);
    else if (error.exitCode !== 0) {
      cli.exitCode = EXIT.usage;
      cli.out.errorRecord(new HandraiseError("invalid_input", error.message.replace(/^error: /, "")));
    }
  }
  await cli.close();
  await cli.out.flush();
  return cli.exitCode;
}

/** Loads only the command that was asked for, to keep start-up short. */
export async function buildProgram(args: readonly string[], cli: CliContext): Promise<Command> {
  const version = packageVersion();
  const program = new Command("handraise")
    .description("Where an AI agent asks a person.")
    .version(version)
    .option(
      "--store <location>",
      "a SQLite file or a postgres:// address (default: $HANDRAISE_STORE, else .handraise/handraise.db)",
    )
    .addOption(
      new Option(
        "--server <url>",
        "a server to use in place of a store, with $HANDRAISE_TOKEN (default: $HANDRAISE_SERVER)",
      ).conflicts("store"),
    )
    .option("--tenant <name>", "the tenant to work for (default: the default tenant, or with --server the token's)")
    .option("--config <file>", "the settings file (default: handraise.yaml)")
    .option("--json", "print one JSON value on standard output, and all else on standard error")
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: (text, write) => write(printable(text)) })
    .showHelpAfterError("Add --help to see how it is used.")
    .addHelpText("afterAll", "\nExit codes: 0 done, 1 failed or refused, 2 bad usage or file, 3 still waiting.")
    .exitOverride()
    .hook("preAction", (_program, command) => {
      cli.flags = command.optsWithGlobals();
      // An unset variable in `--tenant "$NAME"` must not lead to the default tenant.
      if (cli.flags.tenant !== undefined) checkName(cli.flags.tenant, "--tenant", "invalid_input");
    });
  const folder = new URL("commands/", import.meta.url);
  const names = readdirSync(folder).flatMap((file) => /^([a-z-]+)\.js$/.exec(file)?.[1] ?? []);
  const asked = names.filter((name) => name === args[0]);
  for (const name of asked.length > 0 ? asked : names) {
    const module: { default: DefineCommand } = await import(new URL(`${name}.js`, folder).href);
    module.default(program.command(name), cli);
  }
  return program;
}
