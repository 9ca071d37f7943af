// What the browser keeps for one reviewer of one study. Where storage is full or switched off, it lasts for the page.

const scope = `calibration:${document.documentElement.dataset.installation}:${location.pathname}:`;
const inMemory = new Map();

function stored(use, otherwise) {
  try {
    return use(localStorage);
  } catch {
    return otherwise;
  }
}

export function put(key, value) {
  const kept = stored((storage) => (storage.setItem(scope + key, JSON.stringify(value)), true), false);
  if (kept) inMemory.delete(key);
  else inMemory.set(key, value);
}

export function get(key) {
  return inMemory.get(key) ?? stored((storage) => JSON.parse(storage.getItem(scope + key)), null);
}

export function remove(key) {
  inMemory.delete(key);
  stored((storage) => storage.removeItem(scope + key));
}

export function keysFrom(start) {
  const ours = stored((storage) => Object.keys(storage), []).filter((key) => key.startsWith(scope));
  return [...ours.map((key) => key.slice(scope.length)), ...inMemory.keys()].filter((key) => key.startsWith(start));
}

export function isFragile(start) {
  return [...inMemory.keys()].some((key) => key.startsWith(start));
}

export function onOtherTab(start, listener) {
  addEventListener("storage", ({ key, newValue }) => {
    if (key?.startsWith(scope + start)) listener(JSON.parse(newValue));
  });
}
