import type { Command } from "commander";
import { HandraiseError, isHandraiseError } from "../../base/errors.js";
import { partsOf } from "../../hub/parts.js";
import type { Finding } from "../../operations/doctor.js";
import { missingStore } from "../../store/open-store.js";
import type { CliContext } from "../context.js";
import { EXIT } from "../exit-codes.js";

interface Flags {
  model?: boolean;
  sendTest?: boolean;
  channel?: string;
  to?: string;
}

export default function define(command: Command, cli: CliContext): void {
  command
    .description("check the settings, the store, waiting work, the model and the channels")
    .option("--model", "also try the model on a small set of replies and lessons")
    .option("--send-test", "also ask a real test question")
    .option("--channel <name>", "the channel to test (default: all)")
    .option("--to <person>", "who gets the test question")
    .action(async (flags: Flags) => {
      if (!flags.sendTest && (flags.channel ?? flags.to) !== undefined) {
        throw new HandraiseError("invalid_input", "--channel and --to go with --send-test.");
      }
      const checks = await examine(cli, flags).catch((error: unknown): Finding[] => {
        if (!isHandraiseError(error)) throw error;
        return [
          { check: error.code.startsWith("store_") ? "store" : "settings", status: "fail", message: error.message },
        ];
      });
      const ok = checks.every(({ status }) => status !== "fail");
      if (!ok) cli.exitCode = EXIT.failed;
      cli.out.print({ ok, checks }, () =>
        checks.map(({ check, status, message }) => `${status.padEnd(4)}  ${check.padEnd(13)}  ${message}`).join("\n"),
      );
    });
}

async function examine(cli: CliContext, { model: tryModel, sendTest, channel, to }: Flags): Promise<Finding[]> {
  const { diagnose } = await import("../../operations/doctor.js");
  const { model } = await cli.settings();
  const location = await cli.storeLocation();
  const missing = sendTest ? undefined : await missingStore(location);
  const hasStore = missing === undefined;
  const hub = await cli.open({ jobs: sendTest ? "caused" : "none", store: hasStore ? location : ":memory:" });
  const findings = await diagnose(partsOf(hub), {
    model,
    tryModel,
    hasStore,
    sendTest: sendTest ? { channel, to } : undefined,
  });
  const message = `There is no store at ${missing} yet. The first question or run creates it.`;
  return hasStore ? findings : [{ check: "store", status: "warn", message }, ...findings];
}
