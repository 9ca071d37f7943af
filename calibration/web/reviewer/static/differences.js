// Highlights the words of each response that the other lacks. It changes nothing on the page but their colour.

const WORD = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]|[\p{L}\p{N}\p{M}]+|\S/gu;
const MOST_COMPARISONS = 25_000_000;

export const isPossible = Boolean(CSS.highlights);

export function wordsIn(content) {
  const words = [];
  const walker = document.createTreeWalker(content, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode;
    if (node.parentElement.closest(".role, .caption, details:not([open]) > :not(summary)")) continue;
    for (const { 0: text, index } of node.data.matchAll(WORD)) words.push({ text, node, index });
  }
  return words;
}

// Marks as shared the longest sequence of words that both have, in order.
function markShared(ours, theirs) {
  const width = theirs.length + 1;
  const longest = new Uint16Array((ours.length + 1) * width);
  for (let i = ours.length - 1; i >= 0; i--) {
    for (let j = theirs.length - 1; j >= 0; j--) {
      const at = i * width + j;
      const same = ours[i].text === theirs[j].text;
      longest[at] = same ? longest[at + width + 1] + 1 : Math.max(longest[at + width], longest[at + 1]);
    }
  }
  for (let i = 0, j = 0; i < ours.length && j < theirs.length; ) {
    if (ours[i].text === theirs[j].text) {
      ours[i++].shared = true;
      theirs[j++].shared = true;
    } else if (longest[(i + 1) * width + j] >= longest[i * width + j + 1]) i++;
    else j++;
  }
}

export function clear() {
  CSS.highlights?.delete("differences");
}

// Returns false if they are too long to compare.
export function highlight(first, second) {
  const sides = [wordsIn(first), wordsIn(second)];
  if (sides[0].length * sides[1].length > MOST_COMPARISONS) return false;
  markShared(...sides);
  const marks = new Highlight();
  for (const words of sides) {
    let range = null;
    for (const { text, node, index, shared } of words) {
      if (shared) {
        range = null;
        continue;
      }
      if (range?.startContainer !== node) {
        range = new Range();
        range.setStart(node, index);
        marks.add(range);
      }
      range.setEnd(node, index + text.length);
    }
  }
  CSS.highlights.set("differences", marks);
  return true;
}
