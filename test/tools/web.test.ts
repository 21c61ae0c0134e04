import { expect, test, vi } from "vitest";
import { failure } from "../support/hubs.js";
import { startService, workspaceWith } from "./support.js";

// No name is looked up, and the only connections are to the stand-ins.
vi.mock("node:dns/promises", () => ({
  lookup: async (host) => [
    { address: "93.184.216.34" },
    ...(host === "intranet.example.com" ? [{ address: "10.0.0.8" }] : []),
  ],
}));

async function withService(respond, env = {}) {
  const service = await startService(respond);
  const addresses = { SERPER_BASE_URL: service.url, JINA_BASE_URL: service.url };
  return { ...service, ...workspaceWith({}, { ...addresses, SERPER_DEV_API_KEY: "a-key", ...env }) };
}

test("a search is sent as Serper takes it, and comes back as Markdown", async () => {
  const { use, requests } = await withService(() => [
    200,
    {
      organic: [{ title: "Tides", link: "https://example.com/t", snippet: "Twice a day" }],
      relatedSearches: [{ query: "moon" }],
    },
  ]);
  expect(await use("web_search", { query: "tides" })).toBe(
    "## Results\n- [Tides](https://example.com/t)\n  Twice a day\n\n## Related searches\n- moon",
  );
  expect(requests).toMatchObject([
    { path: "/search", headers: { "x-api-key": "a-key" }, body: { q: "tides", page: 1, hl: "en", gl: "us" } },
  ]);
});

test("a missing key, a refused key and an absent service each fail the run by name", async () => {
  const keyless = await withService(() => [200, {}], { SERPER_DEV_API_KEY: "" });
  const search = ({ use }) => failure(use("web_search", { query: "q" }));
  expect(await search(keyless)).toMatchObject({
    code: "missing_dependency",
    message: expect.stringContaining("SERPER_DEV_API_KEY"),
  });
  expect(keyless.requests).toEqual([]);
  const refusing = await withService(() => [403, {}]);
  expect((await search(refusing)).message).toMatch(/Serper refused .* SERPER_DEV_API_KEY/);
  await refusing.close();
  expect((await search(refusing)).message).toContain("Serper could not be reached");
});

test("a page is read through the reader, again after a 429, and no redirect is followed", async () => {
  const replies = [
    [429, "", { "retry-after": "0" }],
    [200, "The page"],
    [302, "", { location: "/elsewhere" }],
  ];
  const { use, requests } = await withService(() => replies.shift(), { JINA_API_KEY: "k" });
  const read = () => use("read_webpage_content", { url: "https://example.com/a?b=1" });
  expect(await read()).toBe("The page");
  await expect(read()).rejects.toThrow("HTTP 302");
  expect(requests.map(({ path, headers }) => [path, headers.authorization])).toEqual(
    Array(3).fill(["/https://example.com/a?b=1", "Bearer k"]),
  );
});

test("a private address is refused before any request, however it is spelt", async () => {
  const { use, requests, url } = await withService(() => [200, "The page"]);
  const hosts = ["localhost", "LOCALHOST.", "a.localhost", "0x7f.1", "2130706433", "[::1]", "[::ffff:127.0.0.1]", "0"];
  const networks = [
    "10.1.2.3",
    "192.168.0.1",
    "169.254.1.1",
    "100.64.0.1",
    "[fd00::1]",
    "wiki",
    "intranet.example.com",
  ];
  for (const address of [url, ...[...hosts, ...networks].map((host) => `http://${host}/`)]) {
    await expect(use("read_webpage_content", { url: address }), address).rejects.toThrow("private address");
  }
  await expect(use("read_webpage_content", { url: "file:///notes.txt" })).rejects.toThrow("http://");
  await expect(use("read_webpage_content", { url: "https://a:b@example.com" })).rejects.toThrow("password");
  expect(requests).toEqual([]);
});
