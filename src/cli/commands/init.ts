import { join } from "node:path";
import type { Command } from "commander";
import { FLOW_FILE, writeStarter } from "../../formats/starter.js";
import type { CliContext } from "../context.js";
import { commandLine } from "../hints.js";

export default function define(command: Command, cli: CliContext): void {
  command
    .description("write a flow, its steps and handraise.yaml to start from")
    .argument("[dir]", "the folder, which is made if need be", ".")
    .action((folder: string) => {
      const files = writeStarter(folder).map((name) => join(folder, name));
      const where = folder === "." ? "" : `, in ${folder}`;
      cli.out.print(
        { files },
        () => `Wrote ${files.join(", ")}.\nTo try it${where}:\n  ${commandLine(cli, "run", FLOW_FILE)}`,
      );
    });
}
