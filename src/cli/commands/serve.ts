import { type Command, Option } from "commander";
import type { Logger } from "../../base/logger.js";
import { loadFlows } from "../../formats/load.js";
import { containStrayErrors } from "../../runs/stray-errors.js";
import type { Server } from "../../server/index.js";
import { port, repeated, wholeNumber } from "../arguments.js";
import type { CliContext } from "../context.js";
import { firstStopSignal, jsonLogger } from "../service.js";
import { exportTraces } from "../telemetry.js";

interface Flags {
  port: number;
  host: string;
  allowCode?: boolean;
  reviewersRunCode?: boolean;
  signIn?: boolean;
  basePath?: string;
  origin?: string[];
  rateLimit?: number;
  openMetrics?: boolean;
  logLevel: string;
}

const SHORT_TOKEN = 16;

export default function define(command: Command, cli: CliContext): void {
  command
    .description("serve the flows in a folder, the HTTP API and the inbox")
    .argument("[dir]", "a folder of flow files, or one file", ".")
    .option("--port <n>", "0 picks a free one", port, 8000)
    .option("--host <address>", "the address to listen on", "127.0.0.1")
    .option("--allow-code", "permit inline scripts and model-written code")
    .option("--reviewers-run-code", "let reviewers start ChatDev workflows that run code")
    .option("--sign-in", "print a new one-time sign-in link for the admin")
    .option("--base-path <path>", "serve under this path (default: that of the setting publicUrl)")
    .option("--origin <url>", "another site whose pages may call the API (repeatable)", repeated)
    .option("--rate-limit <n>", "requests a minute for each reviewer and agent; 0 for no limit", wholeNumber)
    .option("--open-metrics", "serve /metrics without a token")
    .addOption(
      new Option("--log-level <level>", "`info` logs each request").choices(["info", "warn", "error"]).default("warn"),
    )
    .action(async (dir: string, flags: Flags) => {
      cli.refuseTenant("a server serves all tenants, and each credential belongs to one");
      const [{ createServer }, logger] = await Promise.all([
        import("../../server/index.js"),
        jsonLogger(flags.logLevel),
      ]);
      containStrayErrors(logger);
      await exportTraces(cli, logger);
      const { limits, publicUrl, upstreams, oidc } = await cli.settings();
      const { allowCode, basePath, origin: origins, openMetrics, reviewersRunCode } = flags;
      const flows = await cli.readingUserFile(
        loadFlows(dir, { allowCode, limits, onBrokenFile: ({ message }) => logger.warn({}, `Not served: ${message}`) }),
      );
      const hub = await cli.open({ flows, jobs: "all", logger, allowCode });
      const rateLimit = flags.rateLimit === 0 ? false : flags.rateLimit;
      const server = createServer(hub, {
        flows,
        publicUrl,
        basePath,
        origins,
        rateLimit,
        openMetrics,
        reviewersRunCode,
        upstreams,
        oidc,
      });
      cli.onClose(() => server.close());
      const stopped = firstStopSignal();
      const url = await server.listen(flags);
      const signIn =
        flags.signIn || ((await isLockedOut(server, logger)) && !oidc?.roles.admin) ? await adminLink(server) : null;
      const lines = `listening on ${url}${signIn ? `\nsign in at ${signIn}` : ""}`;
      if (cli.out.json) cli.out.say(`listening on ${url}`);
      cli.out.print({ url, signIn, flows: flows.map(({ name }) => name) }, () => lines);
      await Promise.race([hub.channels.start({ servesRequests: true }).then(() => stopped), stopped]);
    });
}

/** An unused link does not count, because it may have been lost with the terminal that showed it. */
async function isLockedOut(server: Server, logger: Logger): Promise<boolean> {
  const adminToken = process.env.HANDRAISE_ADMIN_TOKEN?.trim();
  if (!adminToken) return (await server.tokens.list()).every(({ type }) => type === "link");
  if (adminToken.length < SHORT_TOKEN) {
    logger.warn({}, `HANDRAISE_ADMIN_TOKEN is easy to guess. Use ${SHORT_TOKEN} or more random characters.`);
  }
  return false;
}

async function adminLink(server: Server): Promise<string> {
  return (await server.tokens.link({ for: "admin", role: "admin" })).url;
}
