// Decides which question is on screen. The server holds the next one ahead, so Submit shows it at once and sends the
// answer behind it. If the answer is refused or taken back, its question returns as the worker left it.
// The server has the last word: whenever it names another question than the one on screen, that one is shown.
//
// `view` is the page. It has `show(task, refusal)`, `between()` for when nothing can be shown until an answer is
// confirmed, `offer(canTakeBack)`, `say(text)`, `left()` for the answer in progress, and `leave(address)`.
window.giLineOf = ({ project, first, edition, takeBackSeconds }, view) => {
  const MOST_MEDIA_BYTES = 20e6; // more than this is left to stream when it is shown
  const begun = new Map(); // by step: the `result` and `browser` that the worker left it with, and its `seconds` on screen
  let current = null; // the task on screen, or null between two
  let held = null;
  let last = null; // the task whose answer can be taken back
  let submitted = null; // the task that was submitted last
  let timer = null;
  let calls = Promise.resolve();
  let setbacks = 0; // how often the page has had to go back, which voids the calls that were waiting
  let fetching = new AbortController();

  // Calls go one at a time, in the order of what the worker did.
  function inTurn(call, instead = () => {}) {
    const before = setbacks;
    return (calls = calls.then(() => (before === setbacks ? call() : instead())));
  }

  function show(task, refusal = null) {
    if (task.gi.edition !== edition) return view.leave();
    [current, held] = [task, null];
    view.show({ ...task, gi: { ...task.gi, begun: begun.get(task.id) } }, refusal);
  }

  function hold(task) {
    if (task && task.id !== held?.id && task.gi.media) fetchMedia([...(current?.gi.media ?? []), ...task.gi.media]);
    held = task?.gi.edition === edition ? task : null;
  }

  // Puts files in the browser's cache, one after another, so that those on screen come first.
  async function fetchMedia(addresses) {
    const { signal } = (fetching = (fetching.abort(), new AbortController()));
    for (const address of addresses) {
      await fetch(address, { signal, priority: "low" })
        .then((reply) => (reply.headers.get("Content-Length") > MOST_MEDIA_BYTES ? reply.body.cancel() : reply.blob()))
        .catch(() => {});
    }
  }

  function offer(task) {
    clearTimeout(timer);
    last = task;
    view.offer(Boolean(task));
    if (task) timer = setTimeout(confirm, 1000 * takeBackSeconds);
  }

  // Keeps what the worker has done on the question that is about to be replaced.
  function putAside() {
    const left = current && view.left();
    if (left) begun.set(current.id, left);
  }

  // Shows what the server says that the worker is to see.
  function follow(line) {
    if (!line.ok || !(line.now || line.provisional)) return view.leave(line.location);
    if (!line.now) {
      [current, held] = [null, null];
      return view.between();
    }
    if (line.now.id !== current?.id) show(line.now);
    hold(line.held);
  }

  function goBack(task, refusal, next) {
    setbacks += 1;
    if (current !== task) putAside();
    giOutbox.forget(task.id);
    offer(null);
    show(task, refusal);
    held = next;
  }

  const isRefusal = (reply) => !(reply.ok || reply.location || reply.status === 401 || reply.status === 404);

  // Sends an answer, a skip or a report for the question on screen.
  function submit(body) {
    const [task, next] = [current, held];
    const moves = next && !body.was_cancelled && (body.result.length || task.gi.may_be_empty);
    begun.set(task.id, body);
    for (const step of [...begun.keys()].slice(0, -8)) begun.delete(step);
    giOutbox.keep(task.id, body);
    [submitted, held] = [task, null];
    offer(moves ? task : null);
    if (moves) show(next);
    inTurn(
      async () => {
        const reply = await giOutbox.send(task.id, body, true);
        if (isRefusal(reply)) return goBack(task, reply, next);
        if (reply.ok && submitted !== task) return; // the worker has gone further, and the reply to that will say where to
        if (!(moves && reply.provisional)) offer(reply.provisional === task.id ? task : null);
        return follow(reply);
      },
      () => giOutbox.forget(task.id),
    );
  }

  // Ends the time for taking the last answer back. A question that is on screen stays, whatever that answer leads to.
  function confirm() {
    const task = last;
    if (!task) return calls;
    offer(null);
    return inTurn(async () => {
      const line = await giOutbox.post(`tasks/${task.id}/confirm`);
      if (!current) return follow(line);
      hold(line.now?.id === current.id ? line.held : null);
    });
  }

  function takeBack() {
    const task = last;
    if (!task) return;
    offer(null);
    inTurn(async () => {
      const line = await giOutbox.post(`tasks/${task.id}/take-back`);
      if (line.now?.id === task.id) return goBack(line.now, null, line.held);
      if (!current) return follow(line);
      view.say(gettext("It is too late to take that answer back."));
    });
  }

  // Sends what an earlier page left unsent, and then shows the first question.
  async function start() {
    const unsent = giOutbox.unsent();
    for (const { step, body } of unsent) begun.set(step, body);
    if (!unsent.length) show(first);
    let refused = null;
    for (const { step, body } of unsent) {
      const reply = refused ?? (await giOutbox.send(step, body));
      if (isRefusal(reply)) refused ??= { ...reply, step };
      if (refused) giOutbox.forget(step);
    }
    const line = await giOutbox.post("line");
    if (refused && refused.step === line.now?.id) show(line.now, refused);
    if (unsent.length) return follow(line);
    hold(line.now?.id === current.id ? line.held : null);
  }

  inTurn(start);
  // If this does not arrive, the server confirms the answer by itself a little later.
  addEventListener("pagehide", () => last && navigator.sendBeacon(`/api/tasks/${last.id}/confirm?project=${project}`));
  return { submit, confirm, takeBack, current: () => current?.id };
};
