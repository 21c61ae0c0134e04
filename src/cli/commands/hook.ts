import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { Argument, type Command } from "commander";
import { parseDuration } from "../../base/duration.js";
import { HandraiseError } from "../../base/errors.js";
import { usualSettingsFile } from "../../config/load-settings.js";
import { AGENTS, type Agent, DIALECTS } from "../../integrations/hooks/dialects.js";
import { type CliContext, localUser } from "../context.js";
import { DEFAULT_WAIT, type HookFlags, runHook } from "../hook.js";

interface InstallFlags extends HookFlags {
  wait: string;
  project?: boolean;
  starterRules?: boolean;
}

const WAIT = ["--wait <duration>", "how long to wait for a person before refusing", DEFAULT_WAIT] as const;
const TOKEN_FILE = [
  "--token-file <file>",
  "with --server: a file with an agent's token, in place of $HANDRAISE_TOKEN",
] as const;
const PROJECT = ["--project", "in this folder's settings, and not the user's"] as const;
const agentArgument = (): Argument => new Argument("<agent>", "the program").choices(AGENTS);

export default function define(command: Command, cli: CliContext): void {
  command.description("put a coding agent's tool calls to the rules, and to people where none allows them");
  for (const agent of AGENTS) {
    command
      .command(agent)
      .description(`answer one event of ${DIALECTS[agent].title} from standard input`)
      .option(...WAIT)
      .option(...TOKEN_FILE)
      .action(async () => {
        cli.exitCode = await runHook(agent, cli.flags as HookFlags);
      });
  }

  command
    .command("install")
    .description("add the hook to an agent's settings, for the store or server that this command uses")
    .addArgument(agentArgument())
    .option(...WAIT)
    .option(...TOKEN_FILE)
    .option(...PROJECT)
    .option("--starter-rules", "also add rules that let it read files and look around")
    .action((agent: Agent, flags: InstallFlags) => install(cli, agent, flags));

  command
    .command("uninstall")
    .description("take the hook out of an agent's settings; the rules stay")
    .addArgument(agentArgument())
    .option(...PROJECT)
    .action(async (agent: Agent, { project = false }: { project?: boolean }) => {
      const { settingsFileOf, uninstallHook } = await import("../../integrations/hooks/agent-settings.js");
      const file = settingsFileOf(agent, project);
      const removed = uninstallHook(agent, file);
      cli.out.print({ file, removed }, () =>
        removed ? `Removed the hook from ${file}.` : `There is no hook in ${file}.`,
      );
    });

  command
    .command("rules")
    .description("print the starter rules for an agent, as a file that `rules set` takes")
    .addArgument(agentArgument())
    .action(async (agent: Agent) => {
      const { rulesText, starterRules } = await import("../../integrations/hooks/starter-rules.js");
      cli.out.print({ rules: starterRules(agent) }, () => rulesText(starterRules(agent)).trimEnd());
    });
}

async function install(cli: CliContext, agent: Agent, flags: InstallFlags): Promise<void> {
  const { installHook, settingsFileOf } = await import("../../integrations/hooks/agent-settings.js");
  const wait = parseDuration(flags.wait, "--wait");
  if (process.platform === "win32") {
    throw new HandraiseError("unsupported", "The installed hook needs a POSIX shell. On Windows, install it in WSL.");
  }
  const { words, advice } = await destinationOf(cli, flags);
  if (flags.starterRules) await addStarterRules(cli, agent);
  else
    advice.push(
      `Each call that no rule allows is asked about. For rules that let it read files, add --starter-rules; \`handraise hook rules ${agent}\` shows them.`,
    );
  // Whole paths, since the agent's PATH and folder may be any.
  const program = [process.execPath, fileURLToPath(new URL("../bin.js", import.meta.url))];
  const file = settingsFileOf(agent, flags.project === true);
  const steps = [
    ...installHook(agent, file, [...program, "hook", agent, "--wait", flags.wait, ...words], wait),
    ...advice,
  ];
  const done = `Installed the hook in ${file}${flags.starterRules ? ", and the starter rules" : ""}. Still to do:`;
  cli.out.print({ file, steps }, () => [done, ...steps.map((step) => `- ${step}`)].join("\n"));
}

/** The flags that lead the hook to this command's store or server from any folder. No secret is among them. */
async function destinationOf(
  cli: CliContext,
  { tokenFile }: InstallFlags,
): Promise<{ words: string[]; advice: string[] }> {
  const { server } = cli;
  const { tenant } = cli.flags as HookFlags;
  const forTenant = tenant === undefined ? [] : ["--tenant", tenant];
  const location = server ?? (await cli.storeLocation());
  const address = /^\w+:\/\//.test(location) && URL.canParse(location) ? new URL(location) : undefined;
  if (address?.password || address?.searchParams.has("password")) {
    const message =
      "The address holds a password, which the agent could read in its settings. Use --server with an agent's token.";
    throw new HandraiseError("invalid_config", message);
  }
  if (server !== undefined) {
    if (!address)
      throw new HandraiseError("invalid_config", "The server's address must be like https://reviews.example.com.");
    const place = tokenFile === undefined ? "HANDRAISE_TOKEN, where the agent starts," : resolve(tokenFile);
    return {
      words: ["--server", server, ...forTenant, ...(tokenFile === undefined ? [] : ["--token-file", place])],
      advice: [
        `See that ${place} holds a token of the role agent. With an admin's, the agent could approve its own calls.`,
      ],
    };
  }
  const config = cli.flags.config ?? usualSettingsFile();
  const store = address ? location : resolve(location);
  return {
    words: ["--store", store, ...forTenant, ...(config === undefined ? [] : ["--config", resolve(config)])],
    advice: [
      `Answer with \`handraise answer --store ${store}\`, or run \`handraise serve\` on that store.`,
      "An agent that can write to the store can approve its own calls. To prevent that, install with --server.",
    ],
  };
}

async function addStarterRules(cli: CliContext, agent: Agent): Promise<void> {
  const { starterRules, withRules } = await import("../../integrations/hooks/starter-rules.js");
  const { rules } = await cli.connect();
  const current = await rules.get();
  const text = withRules(current, starterRules(agent));
  if (text !== undefined) await rules.set(text, { by: localUser(), ifVersion: current.version });
}
