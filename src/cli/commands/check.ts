import { basename } from "node:path";
import type { Command } from "commander";
import { HandraiseError } from "../../base/errors.js";
import { loadSettings } from "../../config/load-settings.js";
import { programOf } from "../../flows/flow.js";
import { displayPath, formatProblem, type Problem } from "../../formats/files/problems.js";
import { loadFlows } from "../../formats/load.js";
import type { Program } from "../../runs/program.js";
import type { Session } from "../session.js";

const SETTINGS_FILE = /^handraise\.ya?ml$/;

export default function define(command: Command, session: Session): void {
  command
    .description("check a flow file, a folder of them or handraise.yaml, and report every problem")
    .argument("<file>", "a YAML, JSON, .ts or .js flow, or a folder")
    .option("--allow-code", "check it as it would be run with this flag")
    .action(async (file: string, { allowCode }: { allowCode?: boolean }) => {
      if (SETTINGS_FILE.test(basename(file))) {
        await session.reading(loadSettings({ file }));
        return session.out.print({ valid: true, flows: [], warnings: [] }, () => `${file}: the settings are valid.`);
      }
      const warnings: Problem[] = [];
      const onWarning = (warning: Problem): void => {
        warnings.push(warning);
        session.out.say(`warning: ${formatProblem(warning)}`);
      };
      const { limits } = await session.settings();
      const loaded = await session.reading(loadFlows(file, { checkOnly: true, allowCode, limits, onWarning }));
      if (loaded.length === 0) throw new HandraiseError("invalid_flow", `There is no flow file in ${file}.`);
      const flows = loaded.map(programOf).map(summarise);
      session.out.print({ valid: true, flows, warnings }, () => flows.map(describe).join("\n"));
    });
}

interface Summary {
  name: string;
  file: string;
  steps: string[];
  gates: string[];
}

function summarise(program: Program): Summary {
  const { nodes } = program.graph();
  return {
    name: program.name,
    file: program.source?.path ?? "",
    steps: nodes.map(({ id }) => id),
    gates: nodes.filter(({ type }) => type === "gate").map(({ id }) => id),
  };
}

function describe({ name, file, steps, gates }: Summary): string {
  const asks = gates.length > 0 ? `, and asks a person at ${gates.join(", ")}` : "";
  return `${displayPath(file)}: "${name}" is valid. It has ${steps.length} step${steps.length === 1 ? "" : "s"}${asks}.`;
}
