// The note and the correction, which are sent as one text, and the words that a line of the note is about.

import { wordsIn } from "./differences.js";
import * as turns from "./turns.js";
import { $ } from "./view.js";

const CORRECTION = "Should have said:\n";
const START_OF_A_CORRECTION = /(?:^|\n)Should have said:\n/;
const HIGHLIGHT = /^(?:(A|B|Prompt|Context|Reference), )?“([^“”\n]+)”(?: #(\d+))?:/gm;
const LETTER = /[\p{L}\p{N}]/gu;
const WORDS_TO_A_LINE = 10;
// A tap on a button may clear the selection just before the button hears of it.
const SELECTION_LINGERS_MS = 600;

let selected = null;
let clearing;
// While words are being picked by key: the first and last of them, among all that could be.
let picking = null;

export function written() {
  const [note, correction] = [$("note").value, $("correction").value];
  return correction ? `${note && `${note}\n`}${CORRECTION}${correction}` : note;
}

export function draw(text) {
  const found = START_OF_A_CORRECTION.exec(text);
  $("note").value = found ? text.slice(0, found.index) : text;
  $("correction").value = found ? text.slice(found.index + found[0].length) : "";
  for (const box of [$("note"), $("correction")]) box.hidden = !box.value;
  selected = picking = null;
  drawHighlights();
}

// Words are found by their letters and digits alone, as the lead's page finds them.
function lettersIn(content) {
  const letters = [];
  const walker = document.createTreeWalker(content, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode;
    if (node.parentElement.closest("math")) continue;
    for (const { 0: text, index } of node.data.matchAll(LETTER)) {
      // One entry for each unit of the joined string.
      for (let unit = 0; unit < text.length; unit++) letters.push({ text: text[unit], node, index: index + unit });
    }
  }
  return letters;
}

function rangesOf(words, content) {
  const wanted = words.match(LETTER)?.join("");
  const letters = wanted ? lettersIn(content) : [];
  const all = letters.map(({ text }) => text).join("");
  const ranges = [];
  for (let at = wanted ? all.indexOf(wanted) : -1; at >= 0; at = all.indexOf(wanted, at + wanted.length)) {
    const [first, last] = [letters[at], letters[at + wanted.length - 1]];
    ranges.push(rangeBetween(first.node, first.index, last.node, last.index + 1));
  }
  return ranges;
}

function rangeBetween(startNode, start, endNode, end) {
  const range = new Range();
  range.setStart(startNode, start);
  range.setEnd(endNode, end);
  return range;
}

export function drawHighlights() {
  const ranges = [...$("note").value.matchAll(HIGHLIGHT)].map(([, where, words, time = 1]) => {
    const content = document.querySelector(where ? `[data-where="${where}"] .content` : "#responses .content");
    return content && rangesOf(words, content)[time - 1];
  });
  CSS.highlights?.set("noted", new Highlight(...ranges.filter(Boolean)));
}

const contentOf = (node) => (node.closest ? node : node.parentElement)?.closest("#responses .content, [data-where] .content");

document.addEventListener("selectionchange", () => {
  const selection = getSelection();
  clearTimeout(clearing);
  const range = selection.rangeCount && !selection.isCollapsed ? selection.getRangeAt(0) : null;
  if (range && contentOf(range.startContainer)) selected = range.cloneRange();
  else clearing = setTimeout(() => (selected = null), SELECTION_LINGERS_MS);
});

export const endsWithAPinnedLine = () => /^(?:\w+, )?(?:“.+”(?: #\d+)?|step \d+):/i.test($("note").value.split("\n").at(-1));

export const hasSelection = () => Boolean(selected);

// What starts a line of a note that is about the selected words, or else the selected step.
export function takeStartOfLine() {
  const content = selected && contentOf(selected.startContainer);
  if (!content) return turns.pin();
  if (!content.contains(selected.endContainer)) selected.setEnd(content, content.childNodes.length);
  const words = selected.toString().replace(/[“”]/g, '"').replace(/\s+/g, " ").trim();
  const time = rangesOf(words, content).findIndex((range) => range.compareBoundaryPoints(Range.START_TO_START, selected) >= 0) + 1;
  const where = content.closest("[data-where]")?.dataset.where;
  selected = picking = null;
  getSelection().removeAllRanges();
  return words && `${where ? `${where}, ` : ""}“${words}”${time > 1 ? ` #${time}` : ""}: `;
}

export const isPicking = () => Boolean(picking);

export function startPicking() {
  const words = [...document.querySelectorAll("#responses .content")].flatMap(wordsIn);
  const start = Math.max(words.findIndex(({ node }) => turns.selected()?.contains(node)), 0);
  picking = words.length ? { words, first: start, last: start } : null;
  if (picking) showPicked();
}

// Returns whether the key was one of picking's.
export function pick({ key, shiftKey }) {
  const by = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -WORDS_TO_A_LINE, ArrowDown: WORDS_TO_A_LINE }[key];
  if (key === "Escape") {
    selected = picking = null;
    getSelection().removeAllRanges();
  } else if (by) {
    picking.last = Math.min(Math.max(picking.last + by, 0), picking.words.length - 1);
    if (!shiftKey) picking.first = picking.last;
    showPicked();
  }
  return key === "Escape" || Boolean(by);
}

function showPicked() {
  const { words, first, last } = picking;
  const [from, to] = [words[Math.min(first, last)], words[Math.max(first, last)]];
  selected = rangeBetween(from.node, from.index, to.node, to.index + to.text.length);
  getSelection().removeAllRanges();
  getSelection().addRange(selected.cloneRange());
  words[last].node.parentElement.scrollIntoView({ block: "nearest" });
  $("announcer").textContent = selected.toString();
}
