// Gives Label Studio's editor its settings, and is the one script that knows its insides. It knows nothing of workers.
// A page that mounts the editor uses the macros of _studio.html, and answers the editor's calls under /api/.
window.giStudio = (() => {
  const page = JSON.parse(document.getElementById("gi-studio").textContent);
  const store = () => window.Htx.annotationStore;
  let own = null; // the annotation that was on screen before a result was shown in its place

  window.exports = () => {};
  window.APP_SETTINGS = {
    user: { id: 1, username: "worker", firstName: "", lastName: "", initials: "me", email: "", customHotkeys: {} },
    lookupHotkey: (name) => window.DEFAULT_HOTKEYS?.[name] ?? null,
    hostname: "",
    version: {},
    version_edition: "Community",
    editor_keymap: {},
    feature_flags: page.flags,
    feature_flags_default_value: page.flags_default,
    flags: {},
    data_manager: {},
    page_title: document.title,
    polling: false,
    collect_analytics: false,
    sentry_dsn: null,
    label_stream_navigation_disabled: true,
  };

  // A link in an item must not take the editor's place.
  addEventListener("click", ({ target }) => {
    const link = target.closest?.(".app-wrapper a[href]");
    if (link) Object.assign(link, { target: "_blank", rel: "noopener noreferrer" });
  }, true);

  return {
    // Calls `act` once the task with this id is on screen. That is some time after it arrives, and keys fail until then.
    whenDrawn(id, act) {
      const editor = window.Htx;
      if (editor?.task?.id === id && !editor.isLoading && !editor.isSubmitting && store().selected) act();
      else requestAnimationFrame(() => this.whenDrawn(id, act));
    },

    // Has the editor ask for its next task, as it does after a submission.
    askForTask: () => window.dataManager.lsf.loadTask(),

    // Says that the task with this id comes next. Left to itself, the editor draws the old one twice more on the way,
    // and takes no keys for 200 ms after a submission.
    expect(id) {
      const wrapper = window.dataManager.lsf;
      wrapper.setLoading = (loading, ...rest) => {
        if (!loading && window.Htx.task?.id !== id) return;
        if (!loading) window.Htx.setFlags({ isSubmitting: false });
        Object.getPrototypeOf(wrapper).setLoading.call(wrapper, loading, ...rest);
      };
    },

    // Whether the user has done something on this task that the editor can undo.
    canUndo: () => Boolean(window.Htx?.annotationStore?.selected?.history.canUndo),

    // Whether the config marks places in the item, and so needs the panel that lists them.
    hasRegions: () => [...store().names.values()].some((tag) => /labels$|^(video)?(rectangle|ellipse|polygon|brush|keypoint)$/.test(tag.type)),

    // Whether a file of the item failed to load.
    lacksMedia: () => [...document.querySelectorAll(".app-wrapper [class*=error]")].some((one) => /\/gi\/\d+\/(shared-)?media\//.test(one.innerHTML)),

    // The result list of the user's own annotation.
    result: () => (store().selected.type === "prediction" ? own : store().selected).serializeAnnotation({ fast: true }),

    // Takes in what the user has begun, such as text that is typed but not added, as the editor does on Submit.
    finish: () => store().selected.beforeSend(),

    // Puts a result list in place of the user's own, but for their regions that have one of the labels `kept`.
    put(result, kept = []) {
      this.edit();
      const staying = kept.length ? this.result().filter(({ type, value }) => value?.[type]?.some?.((label) => kept.includes(label))) : [];
      if (!result.length && !this.result().length) return;
      const made = store().addAnnotation({ userGenerate: true });
      store().selected.history.reinit();
      store().selectAnnotation(made.id);
      made.deserializeResults(structuredClone([...staying.map((entry) => ({ ...entry, id: `kept-${entry.id}` })), ...result]));
      made.updateObjects();
      made.history.reinit();
    },

    // Makes the choice in this entry of a result list go with no other: whichever was ticked last stays.
    keepAlone({ from_name: name, value }) {
      let wasAlone = false;
      const settle = () => {
        const ticked = store().selected.names.get(name).selectedLabels ?? [];
        const isAlone = (choice) => value.choices?.includes(choice.alias);
        const unwanted = ticked.length > 1 && ticked.some(isAlone) ? ticked.filter((choice) => isAlone(choice) === wasAlone) : [];
        for (const choice of unwanted) choice.toggleSelected();
        wasAlone = ticked.some((choice) => isAlone(choice) && !unwanted.includes(choice));
      };
      new MutationObserver(settle).observe(document.querySelector(".app-wrapper"), { subtree: true, childList: true, attributeFilter: ["class"] });
      settle();
    },

    // Whether a label or a choice has this key.
    hasKey(key) {
      let found = false;
      window.Htx?.annotationStore?.selected?.traverseTree((tag) => void (found ||= tag.hotkey === key?.toLowerCase()));
      return found;
    },

    // Gives the editor a key that was pressed where it does not listen, and says whether it had a use for it.
    press({ key, code, keyCode, ctrlKey, metaKey, altKey, shiftKey, repeat }) {
      const pressed = { key, code, keyCode, ctrlKey, metaKey, altKey, shiftKey, repeat, bubbles: true, cancelable: true };
      const [unused] = ["keydown", "keyup"].map((kind) => document.body.dispatchEvent(new KeyboardEvent(kind, pressed)));
      return !unused;
    },

    // Shows a result list on the item, read-only, in place of the user's own annotation.
    view(result) {
      this.edit();
      own = store().selected;
      const shown = store().addPrediction({});
      shown.history.freeze("for good"); // or the editor tries to save it as a draft
      store().selectPrediction(shown.id);
      shown.deserializeResults(structuredClone(result));
      shown.updateObjects();
    },

    // Brings the user's own annotation back.
    edit() {
      if (store().selected.type === "prediction") store().selectAnnotation(own.id);
    },
  };
})();
