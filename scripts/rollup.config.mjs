// Node takes about a millisecond to load each module, and opening a hub needs over 200, so those go into one chunk.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, normalize, relative, resolve, sep } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { transform } from "esbuild";

const { exports, dependencies, peerDependencies } = JSON.parse(readFileSync("package.json", "utf8"));
/** The modules that keep a file of their own in dist/, because something loads them by their path. */
const ENTRIES = [
  ...Object.values(exports).flatMap((entry) => entry.default?.slice("./dist/".length) ?? []),
  ...readdirSync("dist/cli/commands").flatMap((file) => (file.endsWith(".js") ? `cli/commands/${file}` : [])),
  ...["cli/bin.js", "cli/solve-flow.js"],
  // For the project's own scripts, tests and benchmarks.
  ...["cli/main.js", "cli/context.js", "cli/output.js", "hub/parts.js", "store/fault-points.js"],
  ...["base/deferred.js", "integrations/hooks/starter-rules.js"],
];
/** Libraries of which only the parts that are used are built in. A user does not install them. */
const INLINED = [
  // Many small modules, which are needed at the start or by every hook.
  ...["kysely", "jschardet", "diff", "unbash", "@marcbachmann/cel-js"],
  // 19 MB as packages, mostly source maps and second builds.
  ...["client", "server", "core"].map((part) => `@modelcontextprotocol/${part}`),
  ...["eventsource", "eventsource-parser", "pkce-challenge"],
];
const INSTALLED = Object.keys({ ...dependencies, ...peerDependencies });
const isFrom = (packages, id) => packages.some((name) => id === name || id.startsWith(`${name}/`));
const packageOf = (id) => INLINED.find((name) => id.includes(`node_modules${sep}${normalize(name)}${sep}`));
const licenceOf = (name) => `/*! Includes ${name}.\n${readFileSync(`node_modules/${name}/LICENSE`, "utf8")}*/`;

export default {
  input: Object.fromEntries(ENTRIES.map((file) => [file.slice(0, -".js".length), `dist/${file}`])),
  external: (id) => id.startsWith("node:") || isFrom(INSTALLED, id),
  treeshake: { moduleSideEffects: (id) => !packageOf(id) },
  plugins: {
    name: "handraise",
    resolveId: (id) => (isFrom(INLINED, id) ? fileURLToPath(import.meta.resolve(id)) : null),
    // A program that bundles this package takes only its JavaScript, so what these modules read from disk is built in.
    async load(id) {
      if (!id.endsWith(".embedded.js")) return null;
      const values = Object.entries(await import(pathToFileURL(id)));
      return values.map(([name, value]) => `export const ${name} = ${JSON.stringify(value)};`).join("\n");
    },
    // Drops the comments, which are most of an inlined library and which Node would scan at each start.
    renderChunk: (code, { moduleIds }) => (moduleIds.some(packageOf) ? transform(code).then(({ code }) => code) : null),
    // A module finds files relative to its own place in dist/, whichever chunk its code is in.
    resolveImportMeta(property, { chunkId, moduleId }) {
      const path = relative(dirname(resolve("dist", chunkId)), moduleId);
      return property === "url" ? `new URL(${JSON.stringify(`./${path}`)}, import.meta.url).href` : null;
    },
  },
  // Such an import works in a clone, which has the development packages, and fails for a user.
  onLog(_level, { code, message }) {
    if (code === "UNRESOLVED_IMPORT") throw new Error(`${message} Add it to the dependencies, or to INLINED.`);
  },
  output: {
    dir: "dist",
    // A module goes to the first chunk that needs it. A hook that asks a server loads only `client` and `hook`.
    manualChunks: {
      client: [
        "dist/client/connect.js",
        "dist/questions/find-secrets.js",
        "dist/questions/call-shapes.js",
        "dist/base/exact-json.js",
      ],
      core: ["dist/hub/open.js", "dist/store/sqlite/sqlite-store.js"],
      library: ["dist/index.js"],
      shell: ["dist/rules/shell/line-of.js"],
      conditions: ["dist/rules/condition.js"],
      hook: ["dist/cli/hook.js"],
    },
    // At the top of dist/, so that no path above leads out of the folder of a program that bundles this package.
    chunkFileNames: "[name].chunk.js",
    hoistTransitiveImports: false,
    banner: ({ moduleIds }) => [...new Set(moduleIds.flatMap((id) => packageOf(id) ?? []))].map(licenceOf).join("\n"),
  },
};
