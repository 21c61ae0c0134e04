// The compiler writes a declaration file for each module, and those refer to libraries that a user does not install.
// Only the types that an export can reach are shipped. Entries share chunks, so that each class is declared once.
// The plugin refuses `export const { a, b } = …` in any module that it reads: export such names one by one.
import { readFileSync } from "node:fs";
import { isAbsolute } from "node:path";
import { dts } from "rollup-plugin-dts";

const { exports } = JSON.parse(readFileSync("package.json", "utf8"));
const entries = Object.values(exports).flatMap(({ types }) => types?.slice("./dist/".length, -".d.ts".length) ?? []);

export default {
  input: Object.fromEntries(entries.map((entry) => [entry, `dist/${entry}.d.ts`])),
  external: (id, importer) => Boolean(importer) && !id.startsWith(".") && !isAbsolute(id),
  treeshake: { moduleSideEffects: false },
  plugins: dts(),
  // It would warn of each type that an export uses and that is not itself exported, which is meant.
  logLevel: "silent",
  output: {
    dir: "dist",
    chunkFileNames: "types/[name].ts",
    hoistTransitiveImports: false,
    minifyInternalExports: false,
  },
};
