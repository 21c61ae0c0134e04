import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { expect, test } from "vitest";

/** The folders that the hub is built from, and all that each may import besides `base`. An addition needs a reason. */
const INNER = {
  base: [],
  store: [],
  documents: [],
  expressions: [],
  replies: [],
  models: ["store", "replies"],
  questions: ["store", "replies", "models"],
  rules: ["store", "documents", "expressions", "replies", "questions"],
  delivery: ["store", "questions"],
  people: ["store", "documents", "questions", "delivery"],
  learning: ["store", "replies", "models", "questions"],
  runs: ["store", "models", "questions", "delivery"],
  stats: ["store", "questions", "people", "runs"],
  flows: ["store", "models", "questions", "delivery", "people", "learning", "runs"],
  agents: ["store", "replies", "models", "questions", "people", "runs", "flows"],
  tools: ["store", "expressions", "flows", "agents"],
  erasure: ["store", "questions", "rules", "delivery", "people", "learning", "runs", "tools"],
  formats: [
    "store",
    "documents",
    "expressions",
    "replies",
    "models",
    "questions",
    "delivery",
    "runs",
    "flows",
    "agents",
    "tools",
  ],
  channels: ["store", "replies", "questions", "rules", "delivery", "people", "runs", "formats"],
};
/** Each of these may import the inner folders, and those before it. */
const OUTER = ["hub", "config", "operations", "client", "integrations", "server", "cli", "testing", "index.ts"];

const sources = new Map(
  readdirSync("src", { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith(".ts"))
    .map((file) => [file, readFileSync(join("src", file), "utf8")]),
);

/** Type imports and dynamic imports count. */
const importsOf = new Map(
  [...sources].map(([file, text]) => [
    file,
    [...text.matchAll(/(?:from |import\(?\s*)"(\.[^"]+)\.js"/g)].map(([, path]) =>
      relative("src", join("src", dirname(file), `${path}.ts`)),
    ),
  ]),
);
const folderOf = (file: string) => file.split("/")[0];
const crossings = [...importsOf]
  .flatMap(([file, targets]) => targets.map((target) => ({ file, from: folderOf(file), to: folderOf(target) })))
  .filter(({ from, to }) => from !== to && to !== "base");

/** One cycle for each import that closes one. */
function cyclesIn(graph: ReadonlyMap<string, string[]>) {
  const cycles: string[] = [];
  const done = new Set<string>();
  const visit = (node: string, path: string[]) => {
    if (path.includes(node)) cycles.push([...path.slice(path.indexOf(node)), node].join(" > "));
    else if (!done.has(node)) {
      for (const next of graph.get(node) ?? []) visit(next, [...path, node]);
      done.add(node);
    }
  };
  for (const node of graph.keys()) visit(node, []);
  return cycles;
}

test("every folder has its place here and on the architecture page", () => {
  const folders = [...Object.keys(INNER), ...OUTER];
  expect([...new Set([...sources.keys()].map(folderOf))].sort()).toEqual(folders.sort());
  const page = readFileSync("docs/architecture.md", "utf8");
  expect(folders.filter((folder) => folder !== "index.ts" && !page.includes(` ${folder}/`))).toEqual([]);
});

test("an inner folder imports only the folders listed for it, and needs each of them", () => {
  expect(crossings.filter(({ from, to }) => INNER[from] && !INNER[from].includes(to))).toEqual([]);
  const listed = Object.entries(INNER).flatMap(([from, all]) => all.map((to) => ({ from, to })));
  expect(listed.filter((pair) => !crossings.some(({ from, to }) => from === pair.from && to === pair.to))).toEqual([]);
  expect(cyclesIn(new Map(Object.entries(INNER)))).toEqual([]);
});

test("an outer folder imports only inward", () => {
  expect(crossings.filter(({ from, to }) => OUTER.indexOf(to) > OUTER.indexOf(from))).toEqual([]);
});

test("no files import each other in a cycle, even for types", () => {
  expect(cyclesIn(new Map(Object.entries({ a: ["b"], b: ["c"], c: ["b"] })))).toEqual(["b > c > b"]);
  expect(cyclesIn(importsOf)).toEqual([]);
});

const SERVICES = "lifecycle|answering|handling|outbox|directory|registry|engine|programs|foundation|watch|emitter";

test.each([
  ["adds to another module's types", /declare module "\./, 'declare module "../runs/step-services.js" {'],
  ["casts to services that are filled in later", /\bas \w*(Services|Parts)\b/, "{ foundation } as StepServices"],
  ["fills in services", /Object\.assign\((services|parts)\b/, "Object.assign(services, { people })"],
  ["plugs itself into a part that is already built", /\bseams\b|observers\.push/, "observers.push(observer)"],
  ["replaces a field of a service", new RegExp(`\\b(${SERVICES})\\.\\w+ = `), "outbox.contacts = contacts"],
  [
    "reaches through one service to another",
    new RegExp(`\\b(questions|runs|lifecycle|outbox|engine)\\.(${SERVICES})\\b`),
    "parts.questions.lifecycle.load(id)",
  ],
])("no file %s", (_what, pattern, example) => {
  expect(example).toMatch(pattern);
  expect([...sources].filter(([, text]) => pattern.test(text)).map(([file]) => file)).toEqual([]);
});

test("only the hub builds services and registers their jobs", () => {
  const outside = [...sources].filter(([file]) => folderOf(file) !== "hub");
  const matching = (pattern: RegExp) => outside.filter(([, text]) => pattern.test(text)).map(([file]) => file);
  expect([...sources.keys()].filter((file) => file.endsWith("/install.ts"))).toEqual([]);
  expect(matching(/new (Lifecycle|Answering|Handling|Questions|Outbox|Router|Engine|Programs|Runs)\(/)).toEqual([]);
  // A channel may ask its host for background work at any time.
  expect(matching(/jobs\.handle\b/)).toEqual(["channels/host.ts"]);
});
