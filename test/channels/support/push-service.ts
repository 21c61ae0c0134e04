import { createDecipheriv, createECDH, createPublicKey, hkdfSync, randomBytes, verify } from "node:crypto";
import { listen } from "./http.js";

const derive = (key, salt, info, length) => Buffer.from(hkdfSync("sha256", key, salt, info, length));

/** A browser's side of RFC 8291, written from the RFC and not with the library that encrypts. */
function decrypt(body: Buffer, pair, auth: Buffer) {
  const [salt, sender, sealed] = [body.subarray(0, 16), body.subarray(21, 86), body.subarray(86)];
  const info = Buffer.concat([Buffer.from("WebPush: info\0"), pair.getPublicKey(), sender]);
  const secret = derive(pair.computeSecret(sender), auth, info, 32);
  const key = derive(secret, salt, "Content-Encoding: aes128gcm\0", 16);
  const cipher = createDecipheriv("aes-128-gcm", key, derive(secret, salt, "Content-Encoding: nonce\0", 12));
  cipher.setAuthTag(sealed.subarray(-16));
  const padded = Buffer.concat([cipher.update(sealed.subarray(0, -16)), cipher.final()]);
  return JSON.parse(padded.subarray(0, padded.lastIndexOf(2)).toString());
}

/** RFC 8292: the key that signed the request, if it was signed for this service. */
function signerOf(authorization: string, origin: string) {
  const [, head, claims, signature, signer = ""] = /^vapid t=(.+)\.(.+)\.(.+), k=(.+)$/.exec(authorization) ?? [];
  const point = Buffer.from(signer, "base64url");
  const [x, y] = [point.subarray(1, 33), point.subarray(33)].map((half) => half.toString("base64url"));
  const key = createPublicKey({ key: { kty: "EC", crv: "P-256", x, y }, format: "jwk" });
  const isSigned = verify(
    "sha256",
    Buffer.from(`${head}.${claims}`),
    { key, dsaEncoding: "ieee-p1363" },
    Buffer.from(signature, "base64url"),
  );
  return isSigned && JSON.parse(Buffer.from(claims, "base64url").toString()).aud === origin ? signer : undefined;
}

/** A push service on loopback, and the devices behind it. */
export async function pushService() {
  const devices = new Map();
  const state = { isDown: false, requests: 0 };
  const { url } = await listen(async (request) => {
    state.requests++;
    const device = devices.get(request.url);
    const body = Buffer.from(await request.arrayBuffer());
    const isOurs = signerOf(request.headers.get("authorization") ?? "", url) === device?.serverKey;
    const status = state.isDown
      ? 503
      : !device
        ? 410
        : !isOurs
          ? 403
          : !request.headers.has("ttl")
            ? 400
            : body.length > 4096
              ? 413
              : 201;
    if (status === 201)
      device.received.push({ ...decrypt(body, device.pair, device.auth), urgency: request.headers.get("urgency") });
    return new Response(null, { status });
  });
  const newDevice = (serverKey: string) => {
    const [pair, auth, received] = [createECDH("prime256v1"), randomBytes(16), []];
    const keys = { p256dh: pair.generateKeys("base64url"), auth: auth.toString("base64url") };
    const endpoint = `${url}/private-path/${randomBytes(8).toString("hex")}`;
    devices.set(endpoint, { pair, auth, received, serverKey });
    return { subscription: { endpoint, keys }, received, end: () => devices.delete(endpoint) };
  };
  const settings = {
    type: "push" as const,
    key: randomBytes(32).toString("base64"),
    contact: "mailto:ops@example.com",
    services: [url],
  };
  return Object.assign(state, { settings, newDevice });
}
