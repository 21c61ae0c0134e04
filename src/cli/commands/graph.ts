import { writeFile } from "node:fs/promises";
import { type Command, Option } from "commander";
import { HandraiseError, messageOf } from "../../base/errors.js";
import { toMermaid } from "../../flows/drawing/mermaid.js";
import { programOf } from "../../flows/flow.js";
import { loadFlow } from "../../formats/load.js";
import type { CliContext } from "../context.js";

interface Flags {
  format?: "mermaid" | "svg";
  out?: string;
  flow?: string;
}

export default function define(command: Command, cli: CliContext): void {
  command
    .description("draw a flow as Mermaid or SVG")
    .argument("<file>", "a YAML, JSON, .ts or .js flow")
    .addOption(
      new Option("--format <format>", "default: svg if --out ends in .svg, else mermaid").choices(["mermaid", "svg"]),
    )
    .option("--out <file>", "write it to this file")
    .option("--flow <name>", "which flow, where a module exports several")
    .action(async (file: string, { out, flow, format = /\.svg$/i.test(out ?? "") ? "svg" : "mermaid" }: Flags) => {
      const { limits } = await cli.settings();
      const program = programOf(await cli.readingUserFile(loadFlow(file, { name: flow, checkOnly: true, limits })));
      const graph = program.graph();
      const drawing =
        format === "svg" ? (await import("../../flows/drawing/svg.js")).toSvg(graph, program.name) : toMermaid(graph);
      if (out !== undefined) {
        await writeFile(out, drawing).catch((cause: unknown) => {
          throw new HandraiseError("invalid_input", `Cannot write ${out}: ${messageOf(cause)}`, { cause });
        });
      }
      const result = { name: program.name, ...graph, [format]: drawing };
      cli.out.print(result, () => (out === undefined ? drawing.trimEnd() : `Wrote ${out}.`));
    });
}
