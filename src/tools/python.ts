import { randomUUID } from "node:crypto";
import { rm } from "node:fs/promises";
import { z } from "zod";
import { type CallContext, define, flag, pathArgument, type ToolModule } from "./definition.js";
import { type CommandResult, interpreterIn, LONGEST_RUN_SECONDS, program, runCommand } from "./programs.js";
import { DEFAULT_INTERPRETER } from "./run-process.js";

const DEFAULT_UV_SECONDS = 120;
/** What tells uv where packages and interpreters come from. Its settings that choose a project are not among them. */
const UV_SETTING =
  /^(?:UV_(?!PROJECT|WORKING_DIR|PUBLISH|ENV_FILE)\w+|SSL_CERT_(?:FILE|DIR)|(?:HTTPS?|ALL|NO)_PROXY|XDG_(?:CACHE|CONFIG|DATA)_HOME)$/i;
/** The name of a credential, or an address that holds one. */
const CREDENTIAL = /^\w*(?:PASSWORD|TOKEN|USERNAME)=|:\/\/[^/]*@/i;
const USES_UV = { runsCode: true, needs: program("uv", "Install it, as with: pip install uv") } as const;

const seconds = z.coerce.number().positive();

async function uv(
  args: string[],
  context: CallContext,
  { timeout, env }: { timeout?: number | null; env?: Record<string, string> | null } = {},
): Promise<CommandResult & { step: string }> {
  const configured = Number(context.variable("LIB_INSTALL_TIMEOUT"));
  const usual = configured > 0 ? configured : DEFAULT_UV_SECONDS;
  const settings = Object.entries(process.env).filter(
    ([name, value]) => UV_SETTING.test(name) && !(args[0] === "run" && CREDENTIAL.test(`${name}=${value}`)),
  );
  const all = { ...(Object.fromEntries(settings) as Record<string, string>), VIRTUAL_ENV: ".venv", ...env };
  const limit = Math.min(timeout ?? usual, Math.max(usual, LONGEST_RUN_SECONDS));
  return { step: `uv ${args[0]}`, ...(await runCommand(["uv", ...args], context, limit, all)) };
}

/** Without a project of its own in the workspace, uv would find one in the folders above, and change that. */
async function ensureProject(context: CallContext, python: string[] = []): Promise<CommandResult[]> {
  if (context.workspace.has("pyproject.toml")) return [];
  const result = await uv(["init", "--bare", "--no-workspace", "--name", "workspace", ...python], context);
  if (!context.workspace.has("pyproject.toml")) throw new Error(`uv init failed: ${result.error ?? result.stderr}`);
  return [result];
}

export const uvTools: ToolModule = {
  install_python_packages: define(
    "Install Python packages for the code in this workspace.",
    {
      packages: z
        .array(z.string().regex(/^\w[\w.,:/@+#%=<>!~*[\]-]*$/, "must be a package, with no flags or spaces"))
        .min(1)
        .max(100)
        .describe('Such as "pandas" or "numpy>=2".'),
      upgrade: flag(false),
    },
    async ({ packages, upgrade }, context) => {
      await ensureProject(context);
      return uv(["add", ...(upgrade ? ["--upgrade"] : []), "--", ...packages], context);
    },
    USES_UV,
  ),

  init_python_env: define(
    "Make the workspace a Python project with a virtual environment.",
    {
      python_version: z
        .string()
        .regex(/^[\w.@<>=,]*$/)
        .nullish()
        .describe('Such as "3.12".'),
    },
    async ({ python_version: version }, context) => {
      const python = version ? [`--python=${version}`] : [];
      const steps = [...(await ensureProject(context, python)), await uv(["sync", ...python], context)];
      return { workspace_root: context.workspace.root, steps };
    },
    USES_UV,
  ),

  uv_run: define(
    "Run a Python script or module in the workspace's environment. Give one of script and module.",
    {
      module: z
        .string()
        .regex(/^[\w.]*$/)
        .nullish(),
      script: z
        .string()
        .max(4096)
        .nullish()
        .describe(pathArgument.description ?? ""),
      args: z.array(z.string()).nullish(),
      env: z.record(z.string(), z.string()).nullish(),
      timeout_seconds: seconds.nullish(),
    },
    async ({ module, script, args, env, timeout_seconds: timeout }, context) => {
      if (!module === !script) throw new Error("Give either script or module.");
      const target = module ? ["-m", module] : [context.workspace.resolveFile(script ?? "")];
      await ensureProject(context);
      const result = await uv(["run", "--", "python", ...target, ...(args ?? [])], context, { timeout, env });
      return { workspace_root: context.workspace.root, ...result };
    },
    USES_UV,
  ),
};

export const codeTools: ToolModule = {
  execute_code: define(
    "Run Python code in the workspace, and get what it prints.",
    { code: z.string(), time_out: seconds.default(60).describe("In seconds.") },
    async ({ code, time_out }, context) => {
      const { workspace } = context;
      const file = workspace.write(`.code-${randomUUID()}.py`, code);
      try {
        const limit = Math.min(time_out, LONGEST_RUN_SECONDS);
        const { stdout, stderr, error, returncode } = await runCommand(
          [interpreterIn(workspace.root), file],
          context,
          limit,
        );
        const ending = error ?? (returncode === 0 ? "" : `It ended with the exit code ${returncode}.`);
        return [stdout + stderr, ending].filter(Boolean).join("\n") || "It printed nothing.";
      } finally {
        await rm(file, { force: true });
      }
    },
    { runsCode: true, needs: program(DEFAULT_INTERPRETER, "Install Python 3.") },
  ),
};
