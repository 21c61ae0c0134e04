import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";

const verifier = new Webhook(process.env.HOOK_SECRET);

const server = createServer(async (request, response) => {
  try {
    const { type, data } = verifier.verify(await buffer(request), request.headers);
    console.log(type, data.id, data.status);
    response.writeHead(204).end();
  } catch {
    response.writeHead(401).end();
  }
});
server.listen(process.env.PORT ?? 9000, "127.0.0.1", () => console.log(`port ${server.address().port}`));
