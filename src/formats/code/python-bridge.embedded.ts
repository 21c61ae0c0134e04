// The build runs this module and keeps only the values that it exports, so the package reads no file for them.
import { readFileSync } from "node:fs";

/** The path holds from `src/` and from `dist/`. */
const FILE = new URL("../../../src/formats/code/python-bridge.py", import.meta.url);

export const PYTHON_BRIDGE: string = readFileSync(FILE, "utf8");
