#!/usr/bin/env node
import { main } from "./main.js";

const code = await main(process.argv.slice(2));
// A flow's own code may have left a timer or a socket open, so the process is ended once its output has drained.
await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write("", done))));
process.exit(code);
