import { basename } from "node:path";
import type { Command } from "commander";
import { counted } from "../../base/counted.js";
import { HandraiseError } from "../../base/errors.js";
import { loadSettings } from "../../config/load-settings.js";
import { displayPath, type FlowProblem, formatProblem } from "../../documents/problems.js";
import { programOf } from "../../flows/flow.js";
import { loadFlows } from "../../formats/load.js";
import { checkAgainstStore, type StoreCheck } from "../../operations/against-store.js";
import type { Program } from "../../runs/program.js";
import { operatorsView } from "../../store/tenants.js";
import type { CliContext } from "../context.js";
import { EXIT } from "../exit-codes.js";
import { openStoreWithoutHub } from "../store-access.js";

const SETTINGS_FILE = /^handraise\.ya?ml$/;

export default function define(command: Command, cli: CliContext): void {
  command
    .description("check a flow file, a folder of them or handraise.yaml, and report every problem")
    .argument("<file>", "a YAML, JSON, .ts or .js flow, or a folder")
    .option("--allow-code", "check it as it would be run with this flag")
    .option("--against-store", "also name the unfinished runs in the store that these flows would break")
    .action(async (file: string, { allowCode, againstStore }: { allowCode?: boolean; againstStore?: boolean }) => {
      if (SETTINGS_FILE.test(basename(file))) {
        if (againstStore)
          throw new HandraiseError("invalid_input", "--against-store checks flows. Name a flow file or a folder.");
        await cli.readingUserFile(loadSettings({ file }));
        return cli.out.print({ valid: true, flows: [], warnings: [] }, () => `${file}: the settings are valid.`);
      }
      const warnings: FlowProblem[] = [];
      const onWarning = (warning: FlowProblem): void => {
        warnings.push(warning);
        cli.out.say(`warning: ${formatProblem(warning)}`);
      };
      const { limits } = await cli.settings();
      const loaded = await cli.readingUserFile(loadFlows(file, { checkOnly: true, allowCode, limits, onWarning }));
      if (loaded.length === 0) throw new HandraiseError("invalid_flow", `There is no flow file in ${file}.`);
      const programs = loaded.map(programOf);
      const flows = programs.map(summarise);
      const runs = againstStore
        ? await checkAgainstStore(operatorsView(await openStoreWithoutHub(cli)), programs)
        : undefined;
      if (runs?.broken.length) cli.exitCode = EXIT.failed;
      const lines = [...flows.map(describe), ...(runs ? describeRuns(runs) : [])];
      cli.out.print({ valid: true, flows, warnings, runs }, () => lines.join("\n"));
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
  return `${displayPath(file)}: "${name}" is valid. It has ${counted(steps.length, "step")}${asks}.`;
}

function describeRuns({ unfinished, pinned, broken }: StoreCheck): string[] {
  const count = new Set(broken.map(({ runId }) => runId)).size;
  const kept = pinned > 0 ? ` ${pinned} will keep the text of the flow file as it was when started.` : "";
  return [
    ...broken.map(({ runId, flow, status, reason }) => `${runId} (${flow}, ${status}): ${reason}`),
    `Of ${counted(unfinished, "unfinished run")}, ${count || "none"} would break.${kept}`,
  ];
}
