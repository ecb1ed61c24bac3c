// Makes the options, labels and buttons of Label Studio's editor work by keyboard and with a screen reader.
(() => {
  const QUESTION = ".lsf-main-view__annotation";
  const ITEM = ".lsf-richtext__container, .lsf-paragraphs, h1, h2, h3, h4, h5, h6";
  const [OPTION, LABEL] = [".lsf-choice input", ".lsf-label_clickable"];
  const editor = document.querySelector(".app-wrapper");
  const all = (selector, root = editor) => [...root.querySelectorAll(selector)];
  const offered = (group) => all(OPTION, group).filter((option) => !option.closest(".lsf-choice_hidden, .lsf-choice__children_collapsed"));
  let ids = 0;

  function set(element, attributes) {
    for (const [name, value] of Object.entries(attributes)) {
      if (element.getAttribute(name) !== String(value)) element.setAttribute(name, value);
    }
  }

  // Names an element after others, or "Question" if there are none.
  function nameAfter(element, others) {
    const names = others.map((other) => (other.id ||= `editor-part-${++ids}`));
    set(element, names.length ? { "aria-labelledby": names.join(" ") } : { "aria-label": gettext("Question") });
  }

  // The editor gives each radio button a name of its own, so browsers take each for a whole group.
  function describeGroup(group, asked) {
    const radios = offered(group).filter(({ type }) => type === "radio");
    const stop = radios.find(({ checked }) => checked) ?? radios[0];
    set(group, { role: stop ? "radiogroup" : "group" });
    if (asked.length) nameAfter(group, asked);
    radios.forEach((radio, at) => set(radio, { tabindex: radio === stop ? 0 : -1, "aria-posinset": at + 1, "aria-setsize": radios.length }));
  }

  function describe() {
    const question = editor.querySelector(QUESTION);
    if (!question) return;
    const [item, asked] = [all(ITEM, question), all(".gi-ask", question).slice(-1)];
    set(question, { role: "group", tabindex: -1 });
    nameAfter(question, item);
    for (const group of all(".lsf-choices")) describeGroup(group, asked);
    for (const label of all(LABEL)) set(label, { role: "button", tabindex: 0, "aria-pressed": label.matches(".lsf-label_selected") });
    for (const star of all(".ant-rate-star")) set(star, { role: "none" });
    for (const box of all(".gi-writing textarea")) nameAfter(box, item);
  }

  // The editor draws an option anew whenever it changes, and a whole question after a refusal. The focus stays in its place.
  let focused = null;
  addEventListener("focusin", ({ target }) => {
    const kind = [OPTION, LABEL, QUESTION].find((selector) => target.matches?.(selector));
    focused = kind && { target, kind, at: all(kind).indexOf(target) };
  });
  addEventListener("blur", () => (focused = null));

  new MutationObserver(() => {
    describe();
    if (!focused || focused.target.isConnected || document.activeElement !== document.body) return;
    all(focused.kind)[focused.at]?.focus({ preventScroll: true });
  }).observe(editor, { childList: true, subtree: true, attributeFilter: ["class"] });

  // An arrow goes to the next option, round the end, and chooses it if it is a radio button.
  function move(option, key) {
    const onward = getComputedStyle(option).direction === "rtl" ? "ArrowLeft" : "ArrowRight";
    const options = offered(option.closest(".lsf-choices"));
    const next = options.at((options.indexOf(option) + ([onward, "ArrowDown"].includes(key) ? 1 : -1)) % options.length);
    next.focus();
    if (next.type === "radio") next.click();
  }

  // The editor listens on the document. It takes Enter away from every button, and no key at all from a field.
  document.documentElement.addEventListener("keydown", (event) => {
    const { target, key } = event;
    const plain = !(event.ctrlKey || event.metaKey || event.altKey || event.shiftKey);
    if (plain && target.matches(LABEL) && (key === "Enter" || key === " ")) {
      event.preventDefault();
      target.click();
    } else if (plain && target.matches(OPTION) && key.startsWith("Arrow")) {
      event.preventDefault();
      move(target, key);
    } else if (target.matches("input:is([type=checkbox], [type=radio])")) {
      if (key !== "Tab" && !(plain && key === " ") && giStudio.press(event)) event.preventDefault();
    } else if (!(plain && key === "Enter" && target.matches("a, button, summary"))) return;
    event.stopPropagation();
  });
})();
