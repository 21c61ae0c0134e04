import { BASE_PATH } from "./router.js";

// Files do not fit in localStorage. As there, a browser may refuse, and the inbox then works without.

const FILES = "files";
/** Also what this tab falls back on. */
const inMemory = new Map<string, File>();

function inStore<Result>(
  mode: IDBTransactionMode,
  act: (files: IDBObjectStore) => IDBRequest<Result>,
): Promise<Result> {
  return new Promise((resolve, reject) => {
    const opening = indexedDB.open(`handraise:${BASE_PATH}`);
    opening.onupgradeneeded = () => opening.result.createObjectStore(FILES);
    opening.onerror = reject;
    opening.onsuccess = () => {
      const transaction = opening.result.transaction(FILES, mode);
      const request = act(transaction.objectStore(FILES));
      transaction.oncomplete = () => resolve(request.result);
      transaction.onabort = reject;
      opening.result.close();
    };
  });
}

/** Gives false if it will not outlast this tab. The bytes are copied, since the file on disk may change or go. */
export async function keepFile(key: string, file: File): Promise<boolean> {
  inMemory.set(key, file);
  try {
    const copy = new File([await file.arrayBuffer()], file.name, { type: file.type });
    await inStore("readwrite", (files) => files.put(copy, key));
    inMemory.set(key, copy);
    return true;
  } catch {
    return false;
  }
}

export async function keptFile(key: string): Promise<File | undefined> {
  return inMemory.get(key) ?? inStore<File | undefined>("readonly", (files) => files.get(key)).catch(() => undefined);
}

export async function forgetFile(key: string): Promise<void> {
  inMemory.delete(key);
  await inStore("readwrite", (files) => files.delete(key)).catch(() => {});
}
