// Puts Label Studio's own words in the project's language, as the editor draws them. It has no translations of its own.
// A text is changed only if it is one of `giStudioWords` and stands in one of the places below, so an item or a label
// that reads "Submit" is left alone.
(() => {
  // Places that hold only the editor's words.
  const OWN = `.lsf-bottombar, .lsf-panel-tabs__tab, [data-testid=empty-state], .lsf-view-controls, .lsf-view-controls__label,
    .lsf-annotation-history__section-head, .lsf-details__section-head, .lsf-relations__section-head, .lsf-detailed-region label,
    .lsf-region-meta__result > :first-child, .lsf-detailed-region__warning-text, .lsf-toolbar, .lsf-timeline-controls,
    .lsf-audio-config__modal, .lsf-audio-control__modal, .lsf-pagination, .lsf-image-progress, .lsf-settings-modal,
    .ant-modal-confirm-title, .ant-modal-confirm-btns, [data-testid=textarea-submit-section]`;
  // Places that may hold a text of the labelling config instead, each with the attribute that would have put it there.
  const SHARED = {
    "[data-testid=tooltip-body]": "hint",
    ".ant-modal-confirm-content": "requiredmessage",
    ".ant-select-selection-placeholder": "placeholder",
    "[data-testid^=select-trigger], [data-testid^=select-option], .lsf-labels-list, .lsf-menu__item": "_value",
  };
  const PLACES = [OWN, ...Object.keys(SHARED)].join();
  const ATTRIBUTES = ["aria-label", "title", "alt", "placeholder", "data-tooltip"];
  const USERS_MARKUP = ".lsf-richtext__container, .lsf-label, .lsf-choice, .htx-ranker-item, [id^=gi-]";

  const [exact, patterns] = [new Map(), []];
  for (const [sentence, ...others] of giStudioWords.filter(([sentence]) => gettext(sentence) !== sentence)) {
    for (const text of [sentence, ...others]) {
      const pattern = text.replace(/[.*+?^$()[\]|\\]/g, "\\$&").replace(/\{(\w+)\}/g, "(?<$1>.+?)");
      if (text.includes("{")) patterns.push([new RegExp(`^${pattern}$`, "s"), sentence]);
      else exact.set(text, gettext(sentence));
    }
  }
  if (!exact.size && !patterns.length) return;
  for (let month = 0; month < 12; month++) {
    const name = (language) => new Date(2000, month).toLocaleString([language, "en"], { month: "long", calendar: "gregory" });
    exact.set(name("en"), name(document.documentElement.lang));
  }

  function translation(text) {
    const [pattern, sentence] = exact.has(text) ? [] : (patterns.find(([one]) => one.test(text)) ?? []);
    return pattern ? gettext(sentence, text.match(pattern).groups) : exact.get(text);
  }

  function configHas(attribute, text) {
    let found = false;
    window.Htx?.annotationStore?.selected?.traverseTree((tag) => void (found ||= tag[attribute] === text));
    return found;
  }

  // For each text node that was changed, what the editor wrote and what stands there now.
  const changed = new WeakMap();
  const original = (node) => (changed.get(node)?.now === node.data ? changed.get(node).was : node.data);

  // The editor builds some sentences from several nodes. The first gets the translation, and the rest are emptied.
  function translateText(element) {
    const nodes = [...element.childNodes].filter((node) => node.nodeType === Node.TEXT_NODE);
    const place = nodes.length && element.closest(PLACES);
    if (!place) return;
    const english = nodes.map((node) => (node.previousSibling?.nodeName === "BR" ? " " : "") + original(node)).join("");
    const [, before, text, after] = english.match(/^(\s*)(.*?)([\s#]*)$/s);
    const shared = Object.keys(SHARED).find((selector) => place.matches(selector));
    const words = translation(text);
    const keep = words === undefined || (shared && configHas(SHARED[shared], text));
    nodes.forEach((node, number) => {
      const [was, now] = [original(node), keep ? original(node) : number ? "" : before + words + after];
      changed.set(node, { was, now });
      if (node.data !== now) node.data = now;
    });
  }

  const written = new WeakMap();
  function translateAttributes(element) {
    for (const name of ATTRIBUTES) {
      const text = element.getAttribute(name);
      const words = text && written.get(element)?.[name] !== text && exact.get(text);
      if (!words || element.closest(USERS_MARKUP) || (name === "placeholder" && configHas(name, text))) continue;
      written.set(element, { ...written.get(element), [name]: words });
      element.setAttribute(name, words);
    }
  }

  // The editor explains a file that failed to load at length, and for developers. Its markup is left in place.
  function coverFailure(element) {
    if (!element.matches(".app-wrapper [class^=error--]") || element.closest(USERS_MARKUP)) return;
    if (!document.documentElement.lang.startsWith("en")) element.dataset.giWords = gettext("Part of this question did not load.");
  }

  new MutationObserver((changes) => {
    const elements = new Set();
    for (const { target, addedNodes } of changes) {
      elements.add(target.nodeType === Node.TEXT_NODE ? target.parentElement : target);
      for (const node of addedNodes) {
        if (node.nodeType === Node.ELEMENT_NODE) for (const one of [node, ...node.querySelectorAll("*")]) elements.add(one);
      }
    }
    for (const element of elements) {
      if (!element?.isConnected) continue;
      translateText(element);
      translateAttributes(element);
      coverFailure(element);
    }
  }).observe(document.body, { subtree: true, childList: true, characterData: true, attributeFilter: ATTRIBUTES });
})();
