import { readFileSync } from "node:fs";
import { expect, test } from "vitest";

const read = (file) => JSON.parse(readFileSync(file, "utf8"));

// An npm that ignores `allowScripts` runs every install script, for an install from a git URL too. Each of these has to
// succeed with nothing but the registry in reach, which onnxruntime-node's does not.
test("a clone installs only packages whose install scripts are known", () => {
  const withScripts = Object.entries(read("package-lock.json").packages)
    .filter(([, { hasInstallScript, os }]) => hasInstallScript && !os)
    .map(([path]) => path.split("node_modules/").at(-1));
  expect(new Set(withScripts)).toEqual(new Set(Object.keys(read("package.json").allowScripts)));
});
