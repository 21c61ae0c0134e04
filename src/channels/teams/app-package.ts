import { crc32, deflateSync } from "node:zlib";

type Color = [red: number, green: number, blue: number, alpha: number];
type Stroke = [x: number, top: number, bottom: number, radius: number];

const WHITE: Color = [255, 255, 255, 255];
const ACCENT: Color = [0x4f, 0x46, 0xd8, 255];
/** A raised hand on a grid of 32: a thumb, four fingers and a palm, each an upright stroke with round ends. */
const HAND: Stroke[] = [
  [7.5, 16, 21, 1.7],
  [11.5, 8, 21, 1.7],
  [15.5, 6, 21, 1.7],
  [19.5, 7, 21, 1.7],
  [23.5, 10, 21, 1.7],
  [13, 21, 21, 7],
  [15.5, 21, 21, 7],
  [18.2, 21, 21, 7],
];

/** The zip file that an admin uploads to Teams. It holds no secret. */
export async function appPackage(appId: string, publicUrl: string): Promise<Uint8Array> {
  const { zipSync } = await import("fflate");
  return zipSync({
    "manifest.json": Buffer.from(JSON.stringify(manifestOf(appId, publicUrl), null, 2)),
    "color.png": icon(192, ACCENT),
    "outline.png": icon(32, [0, 0, 0, 0]),
  });
}

function manifestOf(appId: string, publicUrl: string): object {
  return {
    $schema: "https://developer.microsoft.com/json-schemas/teams/v1.19/MicrosoftTeams.schema.json",
    manifestVersion: "1.19",
    version: "1.0.0",
    id: appId,
    developer: { name: "Handraise", websiteUrl: publicUrl, privacyUrl: publicUrl, termsOfUseUrl: publicUrl },
    name: { short: "Handraise", full: "Handraise" },
    description: {
      short: "Questions from your agents",
      full: "When an agent needs a decision, Handraise sends you a card to answer.",
    },
    icons: { color: "color.png", outline: "outline.png" },
    accentColor: `#${Buffer.from(ACCENT.slice(0, 3)).toString("hex")}`,
    bots: [{ botId: appId, scopes: ["personal", "team"], supportsFiles: false, isNotificationOnly: false }],
    validDomains: [new URL(publicUrl).hostname],
  };
}

/** A square PNG of 8-bit RGBA. Each row begins with a zero, for no filter. */
function icon(size: number, background: Color): Buffer {
  const onGrid = Array.from({ length: size }, (_, pixel) => ((pixel + 0.5) * 32) / size);
  const isHand = (x: number, y: number): boolean =>
    HAND.some(([centre, top, bottom, radius]) => Math.hypot(x - centre, Math.max(top - y, 0, y - bottom)) <= radius);
  const rows = onGrid.flatMap((y) => [0, ...onGrid.flatMap((x) => (isHand(x, y) ? WHITE : background))]);
  return Buffer.concat([
    Buffer.from("\x89PNG\r\n\x1a\n", "latin1"),
    chunk("IHDR", Buffer.concat([uint32(size), uint32(size), Buffer.from([8, 6, 0, 0, 0])])),
    chunk("IDAT", deflateSync(Buffer.from(rows))),
    chunk("IEND", Buffer.alloc(0)),
  ]);
}

function chunk(type: string, data: Buffer): Buffer {
  const body = Buffer.concat([Buffer.from(type), data]);
  return Buffer.concat([uint32(data.length), body, uint32(crc32(body))]);
}

function uint32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}
