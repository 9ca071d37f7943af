// Keeps each vote until the server has confirmed it. Each has a key of its own, so tabs cannot overwrite each other.

import * as storage from "./storage.js";

const WAITING = "vote:";
const AT_ONCE = 20;
const TIMEOUT_MS = 10_000;
const keyOf = (vote) => `${WAITING}${vote.claim}:${vote.revision}`;

export function waiting() {
  return storage.keysFrom(WAITING).map(storage.get).filter(Boolean).sort((a, b) => a.revision - b.revision);
}

// `describe` returns the rest of each message. `onReply` and `onTrouble` hear how each exchange went.
export function connect({ describe, onReply, onTrouble, onOtherTab }) {
  let busy = false;
  let again = false;
  let failures = 0;
  let retry;

  async function exchange() {
    const votes = waiting().slice(0, AT_ONCE);
    const response = await fetch("sync", {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ votes, ...describe() }),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    const reply = await response.json();
    if (!response.ok) throw Object.assign(new Error(reply.error), { fromServer: true });
    const refusals = [];
    votes.forEach((vote, index) => {
      if (reply.receipts[index] !== null) {
        storage.put(`refused:${keyOf(vote)}`, vote);
        refusals.push(reply.receipts[index]);
      }
      storage.remove(keyOf(vote));
    });
    return { ...reply, refusals };
  }

  async function sync() {
    again = busy;
    if (busy) return;
    busy = true;
    clearTimeout(retry);
    let reply;
    try {
      reply = await exchange();
    } catch (error) {
      onTrouble(error.fromServer ? error.message : "The server cannot be reached.");
      retry = setTimeout(sync, Math.min(500 * 2 ** failures++, 5000));
      return;
    } finally {
      busy = false;
    }
    failures = 0;
    onReply(reply);
    if (again || waiting().length) sync();
  }

  storage.onOtherTab(WAITING, onOtherTab);
  addEventListener("online", sync);
  addEventListener("beforeunload", (event) => storage.isFragile(WAITING) && event.preventDefault());
  return {
    sync,
    send(vote) {
      storage.put(keyOf(vote), vote);
      sync();
    },
  };
}
