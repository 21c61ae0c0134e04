export type { OidcOptions } from "../config/oidc.js";
export type { Identity, Role } from "./access/caller.js";
export type { Credential, CredentialInput } from "./access/credentials.js";
export { createServer, type Server } from "./create-server.js";
export type { ServerOptions } from "./options.js";
