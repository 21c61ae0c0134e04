import type { Command } from "commander";
import { CliContext } from "../../dist/cli/context.js";
import { buildProgram } from "../../dist/cli/main.js";
import { Output } from "../../dist/cli/output.js";
import { open } from "../../dist/index.js";
import { createServer } from "../../dist/server/index.js";
import { libraryFacts } from "./library.js";

/** One part of what is promised. */
export interface Surface {
  file: string;
  /** The file's text for the product as it is now. */
  describe(): Promise<string>;
  /** What such a text promises. */
  factsIn(text: string): string[];
}

const PROSE = ["description", "summary", "title", "info", "example", "examples", "tags"];

function linesOf(text: string): string[] {
  return text.split("\n").filter(Boolean);
}

function commandFacts(command: Command, path: string): string[] {
  const words = command.registeredArguments.map((word) => (word.required ? `<${word.name()}>` : `[${word.name()}]`));
  const flags = command.options.flatMap(({ short, long, argChoices = [] }) => [
    ...[short, long].flatMap((flag) => flag ?? []),
    ...argChoices.map((choice) => `${long} ${choice}`),
  ]);
  return [
    path,
    ...[...words, ...flags].map((part) => `${path} ${part}`),
    ...command.commands.flatMap((child) =>
      [child.name(), ...child.aliases()].flatMap((name) => commandFacts(child, `${path} ${name}`)),
    ),
  ];
}

/** The path of each value. Lists count as sets, and prose as nothing, unless a field happens to have its name. */
function documentFacts(value: unknown, path: string): string[] {
  if (typeof value !== "object" || value === null) return [`${path} = ${value}`];
  if (Array.isArray(value)) {
    return value.flatMap((item) => documentFacts(item, typeof item?.name === "string" ? `${path} ${item.name}` : path));
  }
  const fields = Object.entries(value).filter(([key]) => path.endsWith(" properties") || !PROSE.includes(key));
  return [path, ...fields.flatMap(([key, field]) => documentFacts(field, `${path} ${key}`))];
}

async function describeHttp(): Promise<string> {
  const hub = await open({ store: ":memory:" });
  const server = await createServer(hub, { inbox: false, logger: { info() {}, warn() {}, error() {} } });
  try {
    const response = await server.fetch(new Request("http://localhost/openapi.json"));
    if (!response.ok) throw new Error(await response.text());
    return `${JSON.stringify(await response.json(), null, 1)}\n`;
  } finally {
    await server.close();
    await hub.close();
  }
}

export const SURFACES: Surface[] = [
  { file: "api/library.txt", describe: async () => `${libraryFacts().join("\n")}\n`, factsIn: linesOf },
  {
    file: "api/command-line.txt",
    describe: async () =>
      `${commandFacts(await buildProgram([], new CliContext(new Output(false))), "handraise").join("\n")}\n`,
    factsIn: linesOf,
  },
  { file: "api/openapi.json", describe: describeHttp, factsIn: (text) => documentFacts(JSON.parse(text), "API") },
];

/** What `promised` has and `current` lacks. */
export function removedFrom({ factsIn }: Surface, promised: string, current: string): string[] {
  const kept = new Set(factsIn(current));
  return [...new Set(factsIn(promised))].filter((fact) => !kept.has(fact));
}
