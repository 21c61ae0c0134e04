import { type Command, Option } from "commander";
import type { CliContext } from "../context.js";
import { commandLine } from "../hints.js";
import { guideOf, STARTERS, type Starter, writeStarter } from "../starters.js";

export default function define(command: Command, cli: CliContext): void {
  const list = Object.entries(STARTERS).map(([name, about]) => `  ${name.padEnd(18)}${about}`);
  command
    .description("write the files of a project to start from; it overwrites nothing")
    .argument("[dir]", "the folder, which is made if need be", ".")
    .addOption(new Option("--starter <name>", "which project").choices(Object.keys(STARTERS)).default("flow"))
    .addHelpText("after", ["\nStarters, of which all but the first have a guide:", ...list].join("\n"))
    .action((folder: string, { starter }: { starter: Starter }) => {
      const { written: files, kept } = writeStarter(starter, folder);
      const next =
        starter === "flow"
          ? `To try it${folder === "." ? "" : `, in ${folder}`}:\n  ${commandLine(cli, "run", "flow.yaml")}`
          : `Its guide is ${guideOf(starter)}`;
      cli.out.print({ files }, () => `Wrote ${files.join(", ")}.${kept ? ` Kept your ${kept}.` : ""}\n${next}`);
    });
}
