// Makes Label Studio's span tagging fit for newcomers and for phones, and draws the right spans in feedback.
(() => {
  const TEXT = ".gi-tagging .lsf-richtext__container";
  // Scripts that put no spaces between words are marked letter by letter.
  const LETTER = String.raw`(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}])[\p{L}\p{N}\p{M}]`;
  const [WORD_START, WORD_END] = [new RegExp(`^(?:${LETTER})*`, "u"), new RegExp(`(?:${LETTER})*$`, "u")];
  const annotation = () => window.Htx.annotationStore.selected;
  const element = (name, properties) => Object.assign(document.createElement(name), properties);
  let task = null;
  let waiting = null;

  // A click takes the word under it, and a drag that stops inside a word takes all of it.
  function snap(range) {
    const { startContainer: first, startOffset: start, endContainer: last, endOffset: end, collapsed } = range;
    if (first.data && (collapsed || first.data.slice(start).match(WORD_START)[0])) {
      range.setStart(first, start - first.data.slice(0, start).match(WORD_END)[0].length);
    }
    if (last.data && (collapsed || last.data.slice(0, end).match(WORD_END)[0])) {
      range.setEnd(last, end + last.data.slice(end).match(WORD_START)[0].length);
    }
  }

  function selected() {
    const range = getSelection().rangeCount ? getSelection().getRangeAt(0) : null;
    return range && document.querySelector(TEXT)?.contains(range.commonAncestorContainer) ? range : null;
  }

  addEventListener(
    "mouseup",
    ({ target, altKey }) => {
      const range = target.closest?.(TEXT) && selected();
      if (!range || altKey) return;
      const marking = document.querySelector(".gi-tagging .lsf-label_selected");
      if (!range.collapsed || (marking && !target.closest(".htx-highlight"))) snap(range);
    },
    true,
  );

  // The editor wants the label first. Words that were selected before it, as on a phone, are marked too.
  addEventListener("pointerdown", () => (waiting = selected()?.collapsed === false ? selected().cloneRange() : null), true);
  addEventListener("click", ({ target, clientX, clientY }) => {
    if (!waiting || !target.closest(".gi-tagging .lsf-label")) return;
    getSelection().setBaseAndExtent(waiting.startContainer, waiting.startOffset, waiting.endContainer, waiting.endOffset);
    document.querySelector(TEXT).dispatchEvent(new MouseEvent("mouseup", { bubbles: true, clientX, clientY }));
  });

  const tools = element("p", { id: "gi-marking", className: "gi-quiet" });
  const remove = element("button", { className: "gi-button gi-plain", textContent: "Remove mark" });
  remove.onclick = () => {
    const region = annotation().selectedRegions[0] ?? annotation().regions.at(-1);
    if (region) annotation().deleteRegion(region);
  };
  tools.append(remove, "Pick a label, then click a word or drag over several. To remove an earlier mark, click it first.");
  new MutationObserver(() => tools.isConnected || document.querySelector(".gi-tagging")?.append(tools)).observe(
    document.querySelector(".app-wrapper"),
    { childList: true, subtree: true },
  );

  document.addEventListener("gi:task", ({ detail }) => (task = detail.data));
  document.addEventListener("gi:refused", ({ detail: { expected } }) => {
    if (!expected?.length) return;
    const [characters, line] = [[...task.text], element("span", { className: "gi-right", dir: "auto" })];
    let done = 0;
    for (const { start, end, label } of expected) {
      const mark = element("mark", { textContent: characters.slice(start, end).join("") });
      const { value, background } = task.labels.find(({ alias }) => alias === label);
      mark.style.borderColor = background;
      mark.append(element("small", { textContent: value }));
      line.append(characters.slice(done, start).join(""), mark);
      done = end;
    }
    line.append(characters.slice(done).join(""));
    document.getElementById("gi-feedback").append(line);
  });
})();
