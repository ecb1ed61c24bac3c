// Runs before Label Studio's editor: stands between it and the gateway, and shows what the gateway says about its calls.
// Plugins' scripts can listen on `document` for "gi:task" and "gi:refused", and for "gi:submit" to amend `detail.body`.
// What they put in `detail.body.browser` reaches hooks as `turn.browser`. Words in `detail.refusal` hold the answer back.
(() => {
  const byId = (id) => document.getElementById(id);
  const { project, edition, stock } = JSON.parse(byId("gi-settings").textContent);
  const home = `/gi/${project}/`;
  const send = window.fetch.bind(window);
  const drafts = stock ? giDrafts(project) : null;
  const NO_MEDIA = "Part of this question did not load, so your answer was not sent. Please load the page again: your work is kept.";
  let [task, right, answered, lackedMedia] = [null, null, false, false];

  function say(text) {
    byId("gi-feedback").textContent = text;
    byId("gi-feedback").hidden = !text;
  }

  // The editor must not see a reply that sends us elsewhere, so this never settles.
  function leave(address) {
    location.replace(address);
    return new Promise(() => {});
  }

  const whenDrawn = (act) => giStudio.whenDrawn(task.id, act);

  // Puts the right answer on the item, or the worker's own back.
  function compare(showing) {
    if (showing) giStudio.view(right);
    else giStudio.edit();
    document.body.classList.toggle("gi-showing", showing);
  }

  function keepDraft() {
    if (drafts && document.body.dataset.step === String(task?.id) && !answered) drafts.save(task.id, giStudio.result());
  }

  function show(next) {
    say("");
    byId("gi-compare").hidden = true;
    document.body.classList.remove("gi-showing");
    document.body.classList.toggle("gi-regions", stock && giStudio.hasRegions());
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
    if (pathname.includes("/drafts")) {
      keepDraft();
      return Response.json({ id: 1 }, { status: request.method === "POST" ? 201 : 200 });
    }
    const submits = pathname.includes("/annotations");
    let reply = null;
    if (submits) {
      giPresses.hidden();
      const detail = { body: await request.json(), refusal: null };
      if (!detail.body.was_cancelled && lackedMedia) detail.refusal = NO_MEDIA;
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
      answered = false;
      whenDrawn(() => show(next));
      if (drafts) return Response.json({ ...next, drafts: drafts.of(next.id) });
    } else if (submits && reply.ok) {
      answered = true;
      drafts?.forget();
    } else if (submits) {
      const refusal = await reply.clone().json().catch(() => ({ detail: "That could not be sent. Please try again." }));
      whenDrawn(() => {
        say(refusal.detail);
        right = refusal.result;
        byId("gi-compare").hidden = !right;
        if (right && giStudio.hasRegions()) compare(true); // words cannot say where a region lies
        document.dispatchEvent(new CustomEvent("gi:refused", { detail: refusal }));
        giPresses.shown();
      });
    }
    return reply;
  };

  // The editor takes the item off the screen before it submits, so look when the worker presses.
  for (const kind of ["click", "keydown"]) addEventListener(kind, () => (lackedMedia = giStudio.lacksMedia()), true);
  addEventListener("pagehide", keepDraft);
  document.addEventListener("visibilitychange", keepDraft);
  byId("gi-compare-switch").onclick = () => compare(!document.body.classList.contains("gi-showing"));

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
