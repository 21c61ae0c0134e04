import { createServer as createHttpServer } from "node:http";
import { open } from "handraise";
import { createServer } from "handraise/server";

const hub = await open();
const reviews = createServer(hub, {
  basePath: "/reviews",
  // Put your own login here. A header is proof only behind a proxy that sets it, and drops the visitor's own.
  authenticate(request) {
    const id = request.headers.get("x-forwarded-user");
    return id ? { id, role: "reviewer" } : null;
  },
});

const site = createHttpServer((request, response) => {
  if (/^\/reviews([/?]|$)/.test(request.url ?? "")) reviews.handle(request, response);
  else response.end("The rest of your site.");
});
site.on("upgrade", (request, socket, head) => reviews.upgrade(request, socket, head) || socket.destroy());
site.listen(Number(process.env.PORT ?? 3000), "127.0.0.1", () => console.log(site.address()));
