// Makes Label Studio's span tagging fit for newcomers and for phones, and draws the right spans in feedback.
(() => {
  const TEXT = ".gi-tagging .lsf-richtext__container";
  // Scripts that put no spaces between words are marked letter by letter.
  const LETTER = String.raw`(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}])[\p{L}\p{N}\p{M}]`;
  const [WORD_START, WORD_END] = [new RegExp(`^(?:${LETTER})*`, "u"), new RegExp(`(?:${LETTER})*$`, "u")];
  const annotation = () => (task && window.Htx.task?.id === task.id ? window.Htx.annotationStore.selected : null);
  const element = (name, properties) => Object.assign(document.createElement(name), properties);
  let task = null;
  let waiting = null;
  let pressed = null;
  let lastLabel = null;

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

  // The editor switches the label off after a mark, a removal or a second pick. Here it stays on until another is picked.
  function keepLabel() {
    const labels = annotation().names.get("label");
    if (!labels.selectedLabels.length && lastLabel) labels.findLabel(lastLabel).setSelected(true);
    lastLabel = labels.selectedLabels[0]?.alias;
    return labels.selectedLabels[0];
  }

  addEventListener(
    "pointerdown",
    ({ target }) => {
      waiting = selected()?.collapsed === false ? selected().cloneRange() : null;
      pressed = { mark: target.closest(".htx-highlight"), marks: annotation()?.regions.length };
    },
    true,
  );

  // The editor wants the label first. Words that were selected before it, as on a phone, are marked too.
  addEventListener("click", ({ target, clientX, clientY }) => {
    if (!waiting || !target.closest(".gi-tagging .lsf-label")) return;
    keepLabel();
    getSelection().setBaseAndExtent(waiting.startContainer, waiting.startOffset, waiting.endContainer, waiting.endOffset);
    document.querySelector(TEXT).dispatchEvent(new MouseEvent("mouseup", { bubbles: true, clientX, clientY }));
  });

  // A click picks the mark that it began on. The editor's own handler ignores the first click after a mark is made.
  addEventListener(
    "click",
    (event) => {
      if (!event.target.closest(TEXT) || !annotation()) return;
      event.stopPropagation();
      const { regions } = annotation();
      const region = pressed?.mark && regions.length === pressed.marks && regions.find((one) => one.find(pressed.mark));
      if (region) region.onClickRegion();
    },
    true,
  );

  const remove = element("button", { className: "gi-button gi-plain" });
  const nothing = element("input", { type: "checkbox", id: "gi-nothing" });
  const nothingLabel = element("label");
  const hint = element("span", { role: "status" });
  const tools = element("p", { id: "gi-marking", className: "gi-quiet" });
  nothingLabel.append(nothing, gettext("Nothing to mark"), element("kbd", { textContent: "0", ariaHidden: true }));
  tools.append(hint, nothingLabel, remove);

  const removable = () => annotation().selectedRegions[0] ?? annotation().regions.at(-1);
  const write = (node, text) => node.textContent === text || (node.textContent = text);
  remove.onclick = () => annotation().deleteRegion(removable());
  nothing.onchange = () => nothing.blur(); // the editor's keys don't work while a field has the focus
  addEventListener("keydown", ({ key, repeat, ctrlKey, metaKey, target }) => {
    if (key === "0" && !(repeat || ctrlKey || metaKey || nothingLabel.hidden || target.closest("dialog"))) nothing.click();
  });

  // The tools say what the next click on a word, or on the button, will do.
  function update() {
    if (!annotation()) return;
    if (!tools.isConnected) document.querySelector(".gi-tagging")?.append(tools);
    const [label, region] = [keepLabel(), removable()];
    if (region) nothing.checked = false;
    [nothingLabel.hidden, remove.hidden] = [Boolean(region), !region];
    write(remove, gettext("Remove mark “{text}”", { text: region?.text ?? "" }));
    if (region?.selected) write(hint, gettext("Pick another label for this mark, or remove it."));
    else if (!label) write(hint, gettext("Pick a label, then click a word or drag over several."));
    else {
      const marking = gettext("Click a word or drag over several to mark them as {label}.", { label: label.value });
      write(hint, region ? marking + " " + gettext("Click a mark to change it.") : marking);
    }
  }
  new MutationObserver(update).observe(document.querySelector(".app-wrapper"), {
    childList: true,
    subtree: true,
    attributeFilter: ["class"],
  });

  document.addEventListener("gi:task", ({ detail }) => {
    [task, lastLabel, nothing.checked] = [detail, null, detail.gi?.begun?.result.length === 0 && !detail.gi.begun.was_cancelled];
    update();
  });
  document.addEventListener("gi:submit", ({ detail }) => {
    if (detail.body.was_cancelled || detail.body.result.length || nothing.checked) return;
    detail.refusal = gettext("Before you submit, mark some words or tick “{nothing}”.", { nothing: gettext("Nothing to mark") });
  });
  document.addEventListener("gi:refused", ({ detail: { expected } }) => {
    if (!expected?.length) return;
    const [characters, line] = [[...task.data.text], element("span", { className: "gi-right", dir: "auto" })];
    let done = 0;
    for (const { start, end, label } of expected) {
      const mark = element("mark", { textContent: characters.slice(start, end).join("") });
      const { value, background } = task.data.labels.find(({ alias }) => alias === label);
      mark.style.borderColor = background;
      mark.append(element("small", { textContent: value }));
      line.append(characters.slice(done, start).join(""), mark);
      done = end;
    }
    line.append(characters.slice(done).join(""));
    document.getElementById("gi-feedback").append(line);
  });
})();
