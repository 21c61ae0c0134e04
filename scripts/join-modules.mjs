// Node takes about a millisecond to load each module, and opening a hub needs over 200. This moves those into
// dist/joined.js, and leaves each of their files re-exporting from it, so every module still exists only once.
import { writeFileSync } from "node:fs";
import { dirname, relative, resolve, sep } from "node:path";
import { rollup } from "rollup";

const JOINED = resolve("dist/joined.js");
const ROOTS = ["dist/index.js", "dist/store/sqlite/sqlite-store.js"].map((file) => resolve(file));

function specifier(importer, file) {
  return `./${relative(dirname(importer), file).replaceAll(sep, "/")}`;
}

function read(input, hooks) {
  return rollup({
    input,
    treeshake: false,
    external: (id) => !id.startsWith(".") && !id.startsWith(dirname(JOINED)),
    plugins: {
      name: "join-modules",
      // What loads on first use stays where it is.
      resolveDynamicImport(id, importer) {
        if (typeof id !== "string" || !id.startsWith(".")) return null;
        return { id: specifier(JOINED, resolve(dirname(importer), id)), external: true };
      },
      resolveImportMeta: (property, { moduleId }) =>
        property === "url" ? `new URL("${specifier(JOINED, moduleId)}", import.meta.url).href` : null,
      ...hooks,
    },
  });
}

const modules = [];
await read(ROOTS, { moduleParsed: ({ id, exports }) => void modules.push({ file: id, names: exports }) });
modules.sort((a, b) => (a.file < b.file ? -1 : 1));

const reExport = (list, importer, file) => `export { ${list.join(", ")} } from "${specifier(importer, file)}";\n`;
const all = modules.map(({ file, names }, index) =>
  reExport(
    names.map((name) => `${name} as ${name}_${index}`),
    JOINED,
    file,
  ),
);
writeFileSync(JOINED, all.join(""));
await (await read(JOINED)).write({ file: JOINED });
for (const [index, { file, names }] of modules.entries()) {
  const own = names.map((name) => `${name}_${index} as ${name}`);
  writeFileSync(file, reExport(own, file, JOINED));
}
