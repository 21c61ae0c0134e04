import { z } from "zod";
import { parseWebAddress } from "../../base/web-address.js";

export const THIS_MACHINE = /^(?:localhost|127(?:\.\d+){3}|::1|\[::1\])$/i;

const text = z.string().min(1, "Must not be empty.");

const oauth = z
  .strictObject({
    tokenUrl: z.string().refine(isPrivateRoute, "Write the issuer's https:// address for tokens."),
    clientId: text,
    clientSecret: text.optional(),
    refreshToken: text.optional().describe("Acts as the user who gave it. Without one, the client acts as itself."),
    scope: text.optional(),
  })
  .refine(({ clientSecret, refreshToken }) => clientSecret ?? refreshToken, "Set clientSecret, refreshToken or both.");

export const SERVER = {
  host: text,
  port: z.union([z.int().min(1).max(65_535), z.string().regex(/^[1-9]\d{0,4}$/, "Write a port number.")]).optional(),
  tls: z
    .enum(["implicit", "starttls", "none"])
    .optional()
    .describe("Default: implicit on ports 465 and 993, none on this machine's own address, otherwise starttls."),
  ca: z
    .string()
    .regex(/-----BEGIN CERTIFICATE-----/, "Give the certificate as PEM text, not its path.")
    .optional()
    .describe("The certificate to trust in place of the public authorities, as PEM text."),
  user: text.optional(),
  password: text.optional(),
  oauth: oauth.optional().describe("Logs in by OAuth 2, in place of a password."),
};

const ONE_LOGIN = "Set password or oauth, not both.";

export const smtpSettings = z
  .strictObject(SERVER)
  .refine(({ password, oauth }) => !(password && oauth), ONE_LOGIN)
  .refine(({ user, oauth }) => user ?? !oauth, { path: ["user"] });

export const imapSettings = z
  .strictObject({ ...SERVER, user: text, mailbox: text.optional() })
  .refine(({ password, oauth }) => !(password && oauth), ONE_LOGIN)
  .refine(({ password, oauth }) => password ?? oauth, { path: ["password"] });

/** The client's secret travels in the request. */
function isPrivateRoute(address: string): boolean {
  const url = parseWebAddress(address);
  return url !== undefined && !url.username && (url.protocol === "https:" || THIS_MACHINE.test(url.hostname));
}
