#!/usr/bin/env node
const args = process.argv.slice(2);
const hookCode = args[0] === "hook" ? await (await import("./hook.js")).runIfPlainHook(args.slice(1)) : undefined;

// A flow's own code may have left a timer or a socket open, so the process is ended outright.
process.exit(hookCode ?? (await (await import("./main.js")).main(args)));
