import { post } from "./api.js";

export const CAN_PUSH = "serviceWorker" in navigator && "PushManager" in window;

export async function ownSubscription(): Promise<PushSubscription | null> {
  const registration = CAN_PUSH ? await navigator.serviceWorker.getRegistration(document.baseURI) : undefined;
  return (await registration?.pushManager.getSubscription()) ?? null;
}

/** Call it straight from a tap: iOS asks for permission only then. */
export async function turnPushOn(publicKey: string, shared: boolean): Promise<void> {
  if ((await Notification.requestPermission()) !== "granted")
    throw new Error("This browser blocks notifications from the inbox. Allow them in its settings for this site.");
  await navigator.serviceWorker.register(new URL("sw.js", document.baseURI));
  const { pushManager } = await navigator.serviceWorker.ready;
  const subscribe = (): Promise<PushSubscription> =>
    pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: publicKey });
  // A subscription that was made for another of the server's keys stands in the way of a new one.
  const subscription = await subscribe()
    .catch(async () => (await pushManager.getSubscription())?.unsubscribe().then(subscribe))
    .catch(() => undefined);
  if (!subscription) throw new Error("This browser could not reach its push service. Try again later.");
  const { endpoint, keys } = subscription.toJSON();
  await post("push/subscribe", { endpoint, keys, shared });
}

export async function turnPushOff(): Promise<void> {
  const subscription = await ownSubscription();
  if (!subscription) return;
  await subscription.unsubscribe();
  await post("push/unsubscribe", { endpoint: subscription.endpoint });
}
