/** The server to work through. A store that is named, by flag or variable, wins over HANDRAISE_SERVER. */
export function serverOf({ server, store }: { server?: string; store?: string }): string | undefined {
  const { HANDRAISE_SERVER, HANDRAISE_STORE } = process.env;
  if (server !== undefined || store !== undefined || HANDRAISE_STORE) return server;
  return HANDRAISE_SERVER || undefined;
}
