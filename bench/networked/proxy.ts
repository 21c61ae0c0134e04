// A process that stands between clients and a port on loopback, and makes each round trip take longer.
// All of the delay is on the way there, which takes half as many timers.
import { type AddressInfo, connect, createServer } from "node:net";

const [port = 0, delayMs = 0] = process.argv.slice(2).map(Number);

const server = createServer({ noDelay: true }, (near) => {
  const far = connect({ port, host: "127.0.0.1", noDelay: true });
  near.on("data", (bytes) => setTimeout(() => far.write(bytes), delayMs));
  near.on("close", () => setTimeout(() => far.end(), delayMs));
  far.pipe(near);
  near.on("error", () => far.destroy());
  far.on("error", () => near.destroy());
});
server.listen(0, "127.0.0.1", () => process.send?.((server.address() as AddressInfo).port));
process.on("disconnect", () => process.exit());
