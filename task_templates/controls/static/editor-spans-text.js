// The text that is being tagged: its words and letters, and where they are on screen.
// A stretch of it is `{ start, end }` in UTF-16 units, as JavaScript counts.
window.giTextOf = (text) => {
  // Scripts that put no spaces between words are marked letter by letter.
  const LETTER = /^(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}])[\p{L}\p{N}\p{M}]/u;
  const root = () => document.querySelector(".gi-tagging .lsf-richtext__container");
  const [letters, words] = [[], []]; // a sign such as a comma is a word too
  let inWord = false;
  for (const { segment, index: start } of new Intl.Segmenter().segment(text)) {
    const [end, isLetter] = [start + segment.length, LETTER.test(segment)];
    if (segment.trim()) {
      letters.push({ start, end });
      if (isLetter && inWord) words.at(-1).end = end;
      else words.push({ start, end });
    }
    inWord = isLetter;
  }

  // Gives each text node with the offset at which it starts. The editor draws a line break as an element.
  function* nodes() {
    const walker = document.createTreeWalker(root(), NodeFilter.SHOW_TEXT | NodeFilter.SHOW_ELEMENT);
    for (let at = 0, node; (node = walker.nextNode()); at += node.length ?? Number(node.nodeName === "BR")) {
      if (node.length) yield [node, at];
    }
  }

  function rangeOf({ start, end }) {
    const range = new Range();
    for (const [node, at] of nodes()) {
      if (at >= end) break;
      if (at <= start) range.setStart(node, Math.min(start - at, node.length));
      range.setEnd(node, Math.min(end - at, node.length));
    }
    return range;
  }

  // Gives the stretch from the first letter that a range of the page holds to the last, or null if it holds none.
  function stretchOf(range) {
    const held = [...nodes()].filter(([node]) => range.intersectsNode(node));
    if (!held.length) return null;
    const [[first, from], [last, to]] = [held[0], held.at(-1)];
    const start = from + (first === range.startContainer ? range.startOffset : 0);
    const end = to + (last === range.endContainer ? range.endOffset : last.length);
    return covering(letters, { start, end });
  }

  function covering(units, { start, end }) {
    const touched = units.filter((unit) => unit.start < end && unit.end > start);
    return touched.length ? { start: touched[0].start, end: touched.at(-1).end } : null;
  }

  const boxOf = (stretch) => rangeOf(stretch).getBoundingClientRect();
  const middle = (stretch) => (({ top, bottom }) => (top + bottom) / 2)(boxOf(stretch));
  const lineHeight = () => parseFloat(getComputedStyle(root()).lineHeight);

  // Counts the words whose middle is above a height on screen, by bisection.
  function countAbove(y) {
    let [low, high] = [0, words.length];
    while (low < high) {
      const half = (low + high) >> 1;
      if (middle(words[half]) < y) low = half + 1;
      else high = half;
    }
    return low;
  }

  // Gives the word that is nearest to a point on the line there, with its `distance`, or null if that line has none.
  function wordAt(x, y) {
    const line = words.slice(countAbove(y - lineHeight() / 2), countAbove(y + lineHeight() / 2)).map((word) => {
      const { left, right } = boxOf(word);
      return { ...word, distance: Math.max(left - x, x - right) };
    });
    return line.sort((one, other) => one.distance - other.distance)[0] ?? null;
  }

  // Gives the word below a stretch (`way` is 1) or above it (-1), or null on the last or first line.
  function wordBeyond(stretch, way) {
    const { left, right } = boxOf(stretch);
    const onLine = words[countAbove(middle(stretch) + (way * lineHeight()) / 2) - Number(way < 0)];
    return onLine ? wordAt((left + right) / 2, middle(onLine)) : null;
  }

  const unitsBefore = (offset) => [...text].slice(0, offset).join("").length;
  const isRightToLeft = Object.assign(document.createElement("bdi"), { textContent: text }).matches(":dir(rtl)");
  return {
    ...{ root, letters, words, isRightToLeft, rangeOf, stretchOf, boxOf, wordAt, wordBeyond },
    inWholeWords: (stretch) => covering(words, stretch),
    slice: ({ start, end }) => text.slice(start, end),
    // The editor's offsets count code points.
    toOffsets: ({ start, end }) => ({ start: [...text.slice(0, start)].length, end: [...text.slice(0, end)].length }),
    fromOffsets: ({ start, end }) => ({ start: unitsBefore(start), end: unitsBefore(end) }),
  };
};
