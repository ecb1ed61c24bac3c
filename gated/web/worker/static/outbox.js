// Keeps each answer in this browser until the server has replied to it, so that an outage, a reload or a closed tab
// loses none. Answers are kept by project and worker, so nobody else who uses this browser sends them.
// The server takes an answer once, however often and from however many tabs it comes.
window.giOutbox = (() => {
  const { project, worker } = document.currentScript.dataset;
  const prefix = `gi-unsent-${project}-${worker}-`;
  const headers = { "X-GI-Project": project, "X-GI-Worker": worker };

  // Posts to the gateway until it answers, and gives the reply's JSON with its `status` and any `location` to go to.
  async function post(path, body) {
    const reply = await giPersist(new Request(`/api/${path}`, { method: "POST", headers, body: JSON.stringify(body) }));
    const unread = () => ({ detail: gettext("That could not be sent. Please try again.") });
    return { ...(await reply.json().catch(unread)), ok: reply.ok, status: reply.status, location: reply.headers.get("X-GI-Location") };
  }

  const forget = (step) => giStorage.remove(prefix + step);

  return {
    post,
    forget,
    keep: (step, body) => giStorage.set(prefix + step, { step, body, at: Date.now() }),
    // Lists the `step` and `body` of each answer that is kept, oldest first.
    unsent: () => giStorage.all(prefix).sort((one, other) => one.at - other.at),
    // Sends an answer and forgets it, unless it was refused or its worker is not signed in. The caller sees to a refusal.
    async send(step, body, provisional = false) {
      const reply = await post(`tasks/${step}/annotations?line=1${provisional ? "&provisional=1" : ""}`, body);
      if (reply.ok || reply.location || reply.status === 404) forget(step);
      return reply;
    },
  };
})();
