// npm run api: adds what is new to the reports in api/. It leaves a report alone if something in it has gone.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { removedFrom, SURFACES } from "./surfaces.js";

for (const surface of SURFACES) {
  const current = await surface.describe();
  const removed = existsSync(surface.file) ? removedFrom(surface, readFileSync(surface.file, "utf8"), current) : [];
  if (removed.length === 0) writeFileSync(surface.file, current);
  else {
    console.error(`${surface.file} promises what the product no longer has:\n  ${removed.join("\n  ")}`);
    process.exitCode = 1;
  }
}
