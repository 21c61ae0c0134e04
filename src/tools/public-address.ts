import { lookup } from "node:dns/promises";
import ipaddr from "ipaddr.js";
import { parseWebAddress } from "../base/web-address.js";

const PRIVATE_NAME = /^[^.]*$|\.(?:localhost|local|localdomain|internal|lan|home\.arpa)$/;

function isPublic(address: string): boolean {
  return ipaddr.process(address).range() === "unicast";
}

/** Refuses an address on this machine or its network, however it is spelt. A model's address may come from any page. */
export async function checkPublicAddress(text: string): Promise<URL> {
  const url = parseWebAddress(text.trim());
  if (!url) throw new Error("The address must begin with http:// or https://.");
  if (url.username || url.password) throw new Error("The address must not hold a user name or password.");
  // The parser has already turned such forms as 0x7f.1 into plain ones.
  const host = url.hostname.replace(/^\[|\]$|\.+$/g, "");
  if (ipaddr.isValid(host) ? isPublic(host) : await isPublicName(host)) return url;
  throw new Error(`${host} is a private address. Only public pages can be read.`);
}

async function isPublicName(host: string): Promise<boolean> {
  if (PRIVATE_NAME.test(host)) return false;
  // A name that is unknown here is none of this network's, and the reader may still find it.
  const found = await lookup(host, { all: true }).catch(() => []);
  return found.every(({ address }) => isPublic(address));
}
