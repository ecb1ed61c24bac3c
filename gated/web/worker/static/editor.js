// Runs before Label Studio's editor: gives it its settings, and shows what the gateway says about its calls.
// Plugins' scripts can listen on `document` for "gi:task" and "gi:refused", and for "gi:submit" to amend `detail.body`.
// What they put in `detail.body.browser` reaches hooks as `turn.browser`. Words in `detail.refusal` hold the answer back.
(() => {
  const byId = (id) => document.getElementById(id);
  const { project, edition, page } = JSON.parse(byId("gi-settings").textContent);
  const home = `/gi/${project}/`;
  const send = window.fetch.bind(window);
  let task = null;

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

  function say(text) {
    byId("gi-feedback").textContent = text;
    byId("gi-feedback").hidden = !text;
  }

  // The editor must not see a reply that sends us elsewhere, so this never settles.
  function leave(address) {
    location.replace(address);
    return new Promise(() => {});
  }

  // The editor draws a question some time after it arrives, and its keys fail until then.
  function whenDrawn(act) {
    const editor = window.Htx;
    if (editor?.task?.id === task.id && !editor.isLoading && !editor.isSubmitting && editor.annotationStore.selected) act();
    else requestAnimationFrame(() => whenDrawn(act));
  }

  function show(next) {
    say("");
    byId("gi-reason").value = "";
    byId("gi-progress").textContent = next.gi.progress;
    for (const section of document.querySelectorAll("#gi-definitions [data-option]")) {
      section.hidden = !next.gi.options.includes(section.dataset.option);
    }
    document.body.dataset.step = next.id;
    document.dispatchEvent(new CustomEvent("gi:task", { detail: next }));
    giPresses.shown();
  }

  window.fetch = async (input, options) => {
    let request = new Request(input, options);
    const { pathname } = new URL(request.url);
    if (!pathname.startsWith("/api/")) return send(request);
    const submits = pathname.includes("/annotations");
    let reply = null;
    if (submits) {
      giPresses.hidden();
      const detail = { body: await request.json(), refusal: null };
      document.dispatchEvent(new CustomEvent("gi:submit", { detail }));
      request = new Request(request, { body: JSON.stringify(detail.body) });
      if (detail.refusal) reply = Response.json({ detail: detail.refusal, display_context: { reason: "PAUSED" } }, { status: 422 });
    }
    request.headers.set("X-GI-Project", project);
    reply ??= await giPersist(request);
    if (reply.headers.has("X-GI-Location")) return leave(reply.headers.get("X-GI-Location"));
    if (reply.status === 401 || (submits && reply.status === 404)) return leave(home);
    if (pathname === "/api/dm/actions" && reply.ok) {
      const next = (task = await reply.clone().json());
      if (next.gi.edition !== edition) return leave(home);
      whenDrawn(() => show(next));
    } else if (submits && !reply.ok) {
      const refusal = await reply.clone().json().catch(() => ({ detail: "That could not be sent. Please try again." }));
      whenDrawn(() => {
        say(refusal.detail);
        document.dispatchEvent(new CustomEvent("gi:refused", { detail: refusal }));
        giPresses.shown();
      });
    }
    return reply;
  };

  byId("gi-show-definitions").onclick = ({ currentTarget }) => {
    currentTarget.setAttribute("aria-expanded", document.body.classList.toggle("gi-reading"));
  };

  byId("gi-show-report").onclick = async () => {
    const reply = task && (await fetch(`/api/tasks/${task.id}/report`));
    if (!reply?.ok) return;
    const { refusal, replaces } = await reply.json();
    if (refusal) return say(refusal);
    [byId("gi-report-replaces").hidden, byId("gi-report-stays").hidden] = [!replaces, replaces];
    byId("gi-report").returnValue = "";
    byId("gi-report").showModal();
  };
  byId("gi-report").onclose = async () => {
    if (byId("gi-report").returnValue !== "send" || !task) return;
    const body = JSON.stringify({ was_cancelled: true, result: [], report: byId("gi-reason").value });
    if ((await fetch(`/api/tasks/${task.id}/annotations`, { method: "POST", body })).ok) leave(home);
  };
  // Keep the editor's hotkeys out of the report.
  for (const kind of ["keydown", "keyup", "keypress"]) {
    byId("gi-report").addEventListener(kind, (event) => event.stopPropagation());
  }
})();
