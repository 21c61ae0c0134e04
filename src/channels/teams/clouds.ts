import type { TeamsSettings } from "../settings.js";

export interface Cloud {
  loginUrl: string;
  openIdUrl: string;
  /** Also the resource that the bot's own token is for. */
  issuer: string;
  /** Where to send until an activity has named an address. */
  serviceUrl: string;
}

const GOVERNMENT = {
  loginUrl: "https://login.microsoftonline.us",
  openIdUrl: "https://login.botframework.azure.us/v1/.well-known/openidconfiguration",
  issuer: "https://api.botframework.us",
};

const CLOUDS: Record<NonNullable<TeamsSettings["cloud"]>, Cloud> = {
  public: {
    loginUrl: "https://login.microsoftonline.com",
    openIdUrl: "https://login.botframework.com/v1/.well-known/openidconfiguration",
    issuer: "https://api.botframework.com",
    serviceUrl: "https://smba.trafficmanager.net/teams/",
  },
  "gcc-high": { ...GOVERNMENT, serviceUrl: "https://smba.infra.gov.teams.microsoft.us/teams" },
  dod: { ...GOVERNMENT, serviceUrl: "https://smba.infra.dod.teams.microsoft.us/teams" },
};

export function cloudOf(settings: TeamsSettings): Cloud {
  const cloud = CLOUDS[settings.cloud ?? "public"];
  const { loginUrl = cloud.loginUrl, openIdUrl = cloud.openIdUrl, serviceUrl = cloud.serviceUrl } = settings;
  return { issuer: cloud.issuer, loginUrl, openIdUrl, serviceUrl };
}
