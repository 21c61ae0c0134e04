// Shows pushes, and opens their question. It handles no requests, so the inbox is never served out of date.

self.addEventListener("install", () => self.skipWaiting());
self.addEventListener("activate", (event) => event.waitUntil(self.clients.claim()));

self.addEventListener("push", (event) => {
  const { title = "A question is waiting", body, tag, path = "" } = event.data?.json() ?? {};
  const url = new URL(path, self.registration.scope).href;
  // Every push must show something, or browsers end the subscription. `renotify` lets a reminder be heard.
  event.waitUntil(
    self.registration.showNotification(title, {
      body,
      tag,
      renotify: Boolean(tag),
      icon: "icon-192.png",
      data: { url },
    }),
  );
});

// There are no buttons: nobody decides from a lock screen, which shows only the start of a question.
self.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(show(event.notification.data.url));
});

async function show(url) {
  const [window] = await self.clients.matchAll({ type: "window" });
  if (!window) return self.clients.openWindow(url);
  // The page moves by itself, because loading it anew would lose an edit of revealed content.
  window.postMessage({ open: url });
  return window.focus();
}
