#!/usr/bin/env node
import { main } from "./main.js";

// A flow's own code may have left a timer or a socket open, so the process is ended outright.
process.exit(await main(process.argv.slice(2)));
