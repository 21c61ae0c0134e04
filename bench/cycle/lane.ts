// One contender's process. It does what its parent asks, one thing at a time, and replies when that is done.
import { type Contender, newDraft, type OpenContender, publish } from "./contender.js";

export type Command = { open: string } | { inFlight: number; milliseconds: number } | { close: true };

/** Cycles a second. */
async function rate(contender: Contender, inFlight: number, milliseconds: number): Promise<number> {
  const start = performance.now();
  let cycles = 0;
  const loop = async (): Promise<void> => {
    for (; performance.now() - start < milliseconds; cycles++) {
      const draft = newDraft();
      const result = await contender.cycle(draft);
      if (result !== publish(draft)) throw new Error(`A cycle gave the wrong result: ${result}`);
    }
  };
  await Promise.all(Array.from({ length: inFlight }, loop));
  return (1000 * cycles) / (performance.now() - start);
}

const open: OpenContender = (await import(`./${process.argv[2]}.js`)).default;
let contender: Contender;

process.on("message", async (command: Command) => {
  let reply = 0;
  if ("open" in command) contender = await open(command.open);
  else if ("close" in command) await contender.close();
  else reply = await rate(contender, command.inFlight, command.milliseconds);
  process.send?.(reply);
});
process.on("disconnect", () => process.exit());
process.send?.(0);
