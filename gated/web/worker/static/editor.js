// Runs before Label Studio's editor: answers its calls, and draws the question that `giLine` has chosen.
// Plugins' scripts can listen on `document` for "gi:task" and "gi:refused", and for "gi:submit" to amend `detail.body`.
// What they put in `detail.body.browser` reaches hooks as `turn.browser`. Words in `detail.refusal` hold the answer back.
// When a question returns, its task has `gi.begun`: the `result` and `browser` that the worker left it with.
(() => {
  const byId = (id) => document.getElementById(id);
  const settings = JSON.parse(byId("gi-settings").textContent);
  const { project, stock, replies } = settings;
  const send = window.fetch.bind(window);
  const drafts = stock ? giDrafts(project) : null;
  const tell = (name, detail) => document.dispatchEvent(new CustomEvent(name, { detail }));

  let wanted = null; // the `task` to show, and any `refusal` of its answer
  let promised = null; // what was wanted when the editor was sent for another task
  let task = null; // the one that the editor has
  let waiting = null; // gives the editor its reply, while it waits for one
  let drawing = true;
  let shownAt = null; // while `task` is on screen and not submitted, the time from which its seconds count
  let [right, lackedMedia] = [null, false];

  function say(text) {
    byId("gi-feedback").textContent = text;
    byId("gi-feedback").hidden = !text;
  }

  // Puts the right answer on the item, or the worker's own back.
  function compare(showing) {
    if (showing) giStudio.view(right);
    else giStudio.edit();
    document.body.classList.toggle("gi-showing", showing);
  }

  function keepDraft() {
    if (drafts && shownAt !== null) drafts.save(task.id, giStudio.result());
  }

  // Gives the answer with what plugins' scripts add to it, and their `refusal` if they have one.
  function amended(body) {
    const detail = { body: { ...body, seconds: (performance.now() - shownAt) / 1000 }, refusal: null };
    if (!body.was_cancelled && lackedMedia) {
      detail.refusal = gettext("Part of this question did not load, so your answer was not sent. Please load the page again: your work is kept.");
    }
    tell("gi:submit", detail);
    return detail;
  }

  function introduce() {
    byId("gi-compare").hidden = true;
    document.body.classList.remove("gi-showing");
    document.body.classList.toggle("gi-regions", stock && giStudio.hasRegions());
    byId("gi-progress").textContent = task.gi.progress;
    for (const section of document.querySelectorAll("#gi-definitions [data-option]")) {
      section.hidden = !task.gi.options.includes(section.dataset.option);
    }
    document.body.dataset.step = task.id;
    tell("gi:task", task);
  }

  function explain(refusal) {
    say(refusal.detail);
    right = refusal.result;
    byId("gi-compare").hidden = !right;
    if (right && giStudio.hasRegions()) compare(true); // words cannot say where a region lies
    tell("gi:refused", refusal);
  }

  // Waits until the editor has drawn what was `asked` of it. Its task is `fresh` unless it only stayed.
  function whenDrawn(asked, fresh) {
    [task, drawing] = [asked.task, true];
    giStudio.whenDrawn(task.id, () => {
      drawing = false;
      if (fresh) delete document.body.dataset.step;
      if (wanted !== asked) return wanted && turn();
      say("");
      if (!(asked.refusal && document.body.dataset.step)) introduce();
      if (asked.refusal) explain(asked.refusal);
      shownAt = performance.now() - 1000 * (task.gi.begun?.seconds ?? 0);
      giPresses.shown();
    });
  }

  function promise(asked) {
    [promised, drawing] = [asked, true];
    giStudio.expect(asked.task.id);
  }

  // Gets the editor to show what is wanted, as soon as it can.
  function turn() {
    const reply = waiting;
    waiting = null;
    if (reply) return reply(wanted);
    if (drawing) return;
    if (wanted.task.id === task.id) return whenDrawn(wanted, false);
    promise(wanted);
    giStudio.askForTask();
  }

  function hide() {
    shownAt = null;
    giPresses.hidden();
  }

  const view = {
    say,
    offer: giSlip.offer,
    show(next, refusal) {
      hide();
      giSlip.between(false);
      wanted = { task: next, refusal };
      turn();
    },
    between() {
      hide();
      say("");
      wanted = null;
      delete document.body.dataset.step;
      giSlip.between(true);
    },
    left() {
      if (shownAt === null) return null;
      giStudio.finish();
      return amended({ result: giStudio.result(), was_cancelled: true }).body;
    },
    // The editor must hear no more, so this never settles.
    leave(address) {
      hide();
      location.replace(address ?? `/gi/${project}/`);
      return new Promise(() => {});
    },
  };
  const untilWanted = () => new Promise((resume) => (waiting = resume));

  async function nextTask() {
    const asked = promised ?? wanted ?? (await untilWanted());
    const { id, gi } = asked.task;
    const result = gi.begun?.result ?? drafts?.of(id) ?? [];
    const begun = result.length || gi.begun ? [{ id: 1, result, created_at: new Date().toISOString() }] : [];
    whenDrawn(asked, true);
    return Response.json({ ...asked.task, annotations: [], drafts: begun });
  }

  async function submit(request) {
    const { body, refusal } = amended(await request.json());
    const replied = untilWanted();
    if (shownAt === null) wanted && turn(); // the question was replaced as the worker pressed
    else if (refusal) view.show({ ...task, gi: { ...task.gi, begun: body } }, { detail: refusal });
    else {
      hide();
      giLine.submit(body);
    }
    const asked = await replied;
    if (asked.task.id === task.id) {
      whenDrawn(asked, false);
      // For the reason PAUSED, the editor keeps its task as it is, and shows no error of its own.
      return Response.json({ display_context: { reason: "PAUSED" } }, { status: 422 });
    }
    promise(asked);
    drafts?.forget();
    return Response.json({ id: task.id }, { status: 201 });
  }

  window.fetch = async (input, options) => {
    const request = new Request(input, options);
    const call = new URL(request.url).pathname.match(/^\/api\/(.*?)\/?$/)?.[1];
    if (call === undefined) return send(request);
    if (Object.hasOwn(replies, call)) return Response.json(replies[call]);
    if (call === "dm/actions") return nextTask();
    if (call.includes("annotations")) return submit(request);
    if (call.includes("drafts")) {
      keepDraft();
      return Response.json({ id: 1 }, { status: request.method === "POST" ? 201 : 200 });
    }
    request.headers.set("X-GI-Project", project);
    const reply = await giPersist(request);
    return reply.status === 401 ? view.leave() : reply;
  };

  window.giLine = giLineOf(settings, view);
  giReport({
    step: () => (shownAt === null ? null : task.id),
    say,
    send(report) {
      const left = view.left();
      if (!left) return;
      hide();
      giLine.submit({ ...left, report });
    },
  });

  // The editor takes the item off the screen before it submits, so look when the worker presses.
  for (const kind of ["click", "keydown"]) addEventListener(kind, () => (lackedMedia = giStudio.lacksMedia()), true);
  addEventListener("pagehide", keepDraft);
  document.addEventListener("visibilitychange", keepDraft);
  byId("gi-compare-switch").onclick = () => compare(!document.body.classList.contains("gi-showing"));
  byId("gi-show-definitions").onclick = ({ currentTarget }) => {
    currentTarget.setAttribute("aria-expanded", document.body.classList.toggle("gi-reading"));
  };
})();
