// Node takes about a millisecond to load each module, and opening a hub needs over 200, so those go into one chunk.
// Every module is an entry: its file in dist/ keeps its exports, and its code exists only once.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, isAbsolute, normalize, relative, resolve, sep } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { transform } from "esbuild";

const modules = readdirSync("dist", { recursive: true }).filter((file) => file.endsWith(".js"));
/** Libraries of many small modules that are needed at the start, or by every hook. Only the parts that are used are kept. */
const INLINED = ["kysely", "jschardet", "diff", "unbash", "@marcbachmann/cel-js"];
const packageOf = (id) => INLINED.find((name) => id.includes(`node_modules${sep}${normalize(name)}${sep}`));
const licenceOf = (name) => `/*! Includes ${name}.\n${readFileSync(`node_modules/${name}/LICENSE`, "utf8")}*/`;

export default {
  input: Object.fromEntries(modules.map((file) => [file.slice(0, -".js".length), `dist/${file}`])),
  external: (id, importer) => Boolean(importer) && !INLINED.includes(id) && !id.startsWith(".") && !isAbsolute(id),
  treeshake: { moduleSideEffects: (id) => !packageOf(id) },
  plugins: {
    name: "handraise",
    resolveId: (id) => (INLINED.includes(id) ? fileURLToPath(import.meta.resolve(id)) : null),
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
  // Files that hold only types make empty chunks, and a library's import cycles are its own business.
  onwarn: (warning, warn) => warning.code === "EMPTY_BUNDLE" || warning.ids?.every(packageOf) || warn(warning),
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
      core: ["dist/index.js", "dist/store/sqlite/sqlite-store.js"],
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
