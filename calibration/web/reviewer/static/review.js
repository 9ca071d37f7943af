// The review screen's state: the items met so far, which one is in view, and what each key does.

import * as outbox from "./outbox.js";
import * as storage from "./storage.js";
import * as view from "./view.js";
import { $ } from "./view.js";

// Nobody reads an item this fast, so an answer this soon was meant for the one before.
const TOO_SOON_MS = 400;
const RECHECK_MS = 20_000;
const ACTIONS = { z: "back", backspace: "back", k: "onward", n: "write", x: "inapplicable", s: "skip", "!": "flag" };
const TOGGLES = { r: "raw", g: "guide", "?": "help" };
const ARROWS = { arrowleft: "left", arrowright: "right" };

let items = [];
let current = null;
let step = 0;
let shownAt = 0;
let secondsBefore = 0;
let latest = null;
let trouble = "";
let refusal = "";

// An item's revision is 0 until it has been answered or skipped.
const isPending = (item) => !item.revision;
const isComplete = (item) => item.criteria.every(({ id }) => id in item.answers);
const seconds = () => secondsBefore + (performance.now() - shownAt) / 1000;

const server = outbox.connect({
  describe: () => ({ opening: !latest, have: items.slice(-100).map((item) => item.claim) }),
  onReply(reply) {
    if (!latest) open(reply);
    latest = reply;
    trouble = "";
    refusal = reply.refusals.length ? `An answer could not be stored: ${reply.refusals[0]} Tell your lead.` : refusal;
    const known = new Set(items.map((item) => item.claim));
    items.push(...reply.items.filter((item) => !known.has(item.claim)).map(withDraft));
    outbox.waiting().forEach(adopt);
    sendAgainWhatIsStillHeld(reply.held);
    // The item in view stays even when it is no longer held: a vote on it is still kept.
    items = items.filter((item) => item === current || !isPending(item) || reply.held.includes(item.claim));
    followTheRubric(reply);
    if (current) drawStatus();
    else goOn();
  },
  onTrouble(text) {
    trouble = `${text} Your answers are kept in this browser and will be sent as soon as they can be.`;
    if (current) drawStatus();
    else goOn();
  },
  onOtherTab(vote) {
    if (vote && adopt(vote) === current && current) drawQuestion("Answered in another tab. A new answer replaces it.");
    if (vote) server.sync();
    drawStatus();
  },
});

function open(reply) {
  $("name").textContent = reply.name;
  $("home").hidden = !reply.lead;
  $("home").search = `?study=${location.pathname.split("/").at(-3)}`;
  $("simulated").hidden = !reply.simulated;
  showGuidelines(Boolean(reply.guidelines) && (storage.get("guidelines") ?? true));
}

// A vote on a question that the lead has since replaced would not count.
function followTheRubric(reply) {
  $("guide").hidden = !reply.guidelines;
  const guidelines = $("guidelines").querySelector(".raw");
  if (guidelines.textContent !== reply.guidelines) guidelines.textContent = reply.guidelines;
  const asked = (item) => reply.criteria[item.responses.length > 1 ? "pair" : "single"];
  const outdated = items.filter((item) => isPending(item) && JSON.stringify(item.criteria) !== JSON.stringify(asked(item)));
  for (const item of outdated) {
    item.criteria = asked(item);
    item.answers = stillAsked(item, item.answers);
  }
  items = items.filter((item) => item.criteria.length);
  if (!outdated.includes(current)) return;
  if (!current.criteria.length) return goOn();
  show(current);
  $("hint").textContent = "Your lead has changed the questions. Please read them again.";
}

function stillAsked(item, answers) {
  return Object.fromEntries(Object.entries(answers).filter(([id]) => item.criteria.some((criterion) => criterion.id === id)));
}

// A server restored from a backup has forgotten recent votes, and hands out nothing more while it waits for them.
function sendAgainWhatIsStillHeld(held) {
  const waiting = outbox.waiting().map((vote) => vote.claim);
  for (const item of items) {
    if (isPending(item) || item.sentAgain || !held.includes(item.claim) || waiting.includes(item.claim)) continue;
    item.sentAgain = true;
    send(item);
  }
}

function send({ claim, revision, answers, note, flagged, seconds = 0 }) {
  server.send({ claim, revision, answers, note: note.toWellFormed?.() ?? note, flagged, seconds });
}

function withDraft(item) {
  const draft = isPending(item) && storage.get(`draft:${item.claim}`);
  if (!draft) return item;
  return { ...item, answers: stillAsked(item, draft.answers), note: draft.note };
}

function adopt({ claim, revision, answers, note, flagged }) {
  const item = items.find((other) => other.claim === claim);
  return item && revision > item.revision ? Object.assign(item, { revision, answers, note, flagged }) : null;
}

function show(item, firstStep = Math.max(item.criteria.findIndex(({ id }) => !(id in item.answers)), 0)) {
  [current, step, shownAt, secondsBefore] = [item, firstStep, performance.now(), 0];
  view.drawItem(item, storage.get("raw"));
  view.showItem(true);
  $("note").value = item.note;
  $("note").hidden = !item.note;
  $("main").scrollTop = 0;
  $("main").focus({ preventScroll: true });
  drawQuestion();
  view.announce(`Item ${items.indexOf(item) + 1}. ${$("title").textContent}. ${item.criteria[step].question}`);
}

function drawQuestion(hint) {
  view.drawQuestion(current, step, { onAnswer: answer, onStep: moveTo });
  const earlier = isComplete(current) ? "You answered this before. A new answer replaces it." : "You skipped this.";
  $("hint").textContent = hint ?? (isPending(current) ? "" : earlier);
  drawStatus();
}

function drawStatus() {
  const unsaved = outbox.waiting();
  const { done = 0, left = 0 } = latest?.progress ?? {};
  const uncounted = items.filter((item) => !isPending(item) && latest.held.includes(item.claim));
  view.drawStatus({
    done: done + uncounted.filter(isComplete).length,
    left: current || unsaved.length ? Math.max(left - uncounted.length, 0) : 0,
    unsaved: unsaved.length,
    trouble: trouble || refusal,
  });
  $("back").disabled = !(current ? step > 0 || items.indexOf(current) > 0 : items.length);
  $("onward").hidden = !current || isPending(current);
}

function moveTo(index) {
  step = index;
  drawQuestion();
  $("question").focus({ preventScroll: true });
}

function goOn() {
  const next = items.find(isPending);
  if (next) return show(next);
  current = null;
  view.drawEnd(...ending());
  view.showItem(false);
  $("hint").textContent = "";
  drawStatus();
}

function ending() {
  if (trouble) return ["Waiting for the server", "More items will appear here once it answers."];
  if (outbox.waiting().length) return ["Saving", "One moment."];
  if (refusal) return ["Not every answer was stored", "Tell your lead, then reload this page to see what is left."];
  if (latest.closed) return ["Nothing to review just now", "Every answer that you gave is saved. This page will notice when there is more."];
  const others = " Other reviewers are holding the last items; any that they leave will appear here.";
  return ["You are all done. Thank you!", `Every answer is saved, so you can close this page.${latest.heldByOthers ? others : ""}`];
}

function save() {
  // A clock that is behind must not make a correction look older than what it corrects.
  current.revision = Math.max(Date.now(), current.revision + 1);
  current.seconds = seconds();
  send(current);
  storage.remove(`draft:${current.claim}`);
}

function keepDraft() {
  storage.put(`draft:${current.claim}`, { answers: current.answers, note: current.note });
}

function isDeliberate(event) {
  const deliberate = current && !(event?.detail > 1) && performance.now() - shownAt >= TOO_SOON_MS;
  if (current && !deliberate) $("hint").textContent = "That came too quickly to be meant for this, so it was not counted.";
  return deliberate;
}

function answer(value, event) {
  if (!isDeliberate(event)) return;
  const wasComplete = isComplete(current);
  Object.assign(current, { answers: { ...current.answers, [current.criteria[step].id]: value }, flagged: false });
  if (!isComplete(current)) {
    keepDraft();
    const open = current.criteria.map((_, index) => index).filter((index) => !(current.criteria[index].id in current.answers));
    return moveTo(open.find((index) => index > step) ?? open[0]);
  }
  save();
  if (wasComplete && step + 1 < current.criteria.length) moveTo(step + 1);
  else goOn();
}

function skip(event, flagged) {
  if (!isDeliberate(event)) return;
  Object.assign(current, { answers: {}, flagged });
  save();
  goOn();
}

function back() {
  if (current && step > 0) return moveTo(step - 1);
  const before = items[(current ? items.indexOf(current) : items.length) - 1];
  if (before) show(before, isComplete(before) ? before.criteria.length - 1 : undefined);
}

function showGuidelines(visible) {
  $("guidelines").hidden = !visible;
  $("guide").ariaPressed = String(visible);
}

$("back").onclick = back;
$("onward").onclick = goOn;
$("skip").onclick = (event) => skip(event, false);
$("flag").onclick = (event) => skip(event, true);
$("inapplicable").onclick = (event) => answer("n/a", event);
$("help").onclick = () => $("keys").showModal();
$("guide").onclick = () => {
  storage.put("guidelines", $("guidelines").hidden);
  showGuidelines($("guidelines").hidden);
  if (!$("guidelines").hidden) $("main").scrollTop = 0;
};
$("raw").ariaPressed = String(Boolean(storage.get("raw")));
$("raw").onclick = () => {
  storage.put("raw", !storage.get("raw"));
  $("raw").ariaPressed = String(storage.get("raw"));
  if (current) view.drawItem(current, storage.get("raw"));
};
$("shortcuts").checked = storage.get("shortcuts") ?? true;
$("shortcuts").onchange = () => storage.put("shortcuts", $("shortcuts").checked);

$("write").onclick = () => {
  $("note").hidden = false;
  $("note").focus();
};
$("note").oninput = () => {
  current.note = $("note").value;
  if (isPending(current)) keepDraft();
};
$("note").onchange = () => {
  if (current && !isPending(current) && (isComplete(current) || !Object.keys(current.answers).length)) save();
  drawStatus();
};
$("note").onkeydown = (event) => {
  if (event.isComposing || !(event.key === "Escape" || (event.key === "Enter" && !event.shiftKey))) return;
  event.preventDefault();
  $("main").focus({ preventScroll: true });
};

addEventListener("keydown", (event) => {
  if (event.target === $("note") || $("keys").open || event.ctrlKey || event.metaKey || event.altKey) return;
  // On a layout without Latin letters, a key does what the same key does on an English one.
  const key = (/^[ -~]+$/.test(event.key) ? event.key : event.code.replace(/^(Key|Digit)/, "")).toLowerCase();
  if (event.repeat && key === "enter") event.preventDefault();
  if (event.repeat || !$("shortcuts").checked) return;
  const criterion = current?.criteria[step];
  const arrow = criterion?.scale === "pairwise" && !event.target.closest("pre, table") && ARROWS[key];
  const value = arrow || criterion?.options.find((_, index) => view.keyOf(criterion, index) === key)?.value;
  const button = $(ACTIONS[key] ?? TOGGLES[key]);
  if (value) answer(value);
  else if (button && !button.hidden) button.click();
  else return;
  event.preventDefault();
});

document.addEventListener("visibilitychange", () => {
  if (document.hidden) return void (secondsBefore = seconds());
  shownAt = performance.now();
  server.sync();
});
setInterval(() => !current && !document.hidden && server.sync(), RECHECK_MS);
server.sync();
