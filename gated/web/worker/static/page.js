// Turns and reloads pages, and meanwhile fetches the editor. A browser that finds no server shows an error page of its
// own and stays there, so we leave a page only once the server has answered.
(() => {
  const { src, dataset } = document.currentScript;
  const serverIsUp = () => giPersist(new Request(src, { method: "HEAD", cache: "no-store" }));
  const reload = () => location.replace(location.pathname + location.search);
  const button = document.getElementById("gi-continue");

  // An answer may be left from before a pause or a stop. One that is refused is left for the editor to show.
  async function sendUnsent() {
    let sent = false;
    for (const { step, body } of window.giOutbox?.unsent() ?? []) {
      if (!(await giOutbox.send(step, body)).ok) break;
      sent = true;
    }
    if (sent) reload();
  }

  // Gives the address of the step that follows, which saves the browser two trips to the server, or null if the
  // form has to be sent in the usual way: to show why it is refused, or because it is not a step's.
  async function turn(form) {
    if (!form.elements.step) return serverIsUp().then(() => null);
    const options = { method: "POST", headers: { Accept: "application/json" }, body: new URLSearchParams(new FormData(form, button)) };
    const reply = await giPersist(new Request(location.href, options));
    return reply.json().catch(() => null);
  }

  async function fetchEditor() {
    const addresses = await (await fetch(dataset.editorFiles)).json();
    await Promise.all(addresses.map(async (address) => (await fetch(address, { priority: "low" })).blob()));
  }

  if (dataset.editorFiles) fetchEditor().catch(() => {}); // the editor's page asks for whatever is missing
  sendUnsent();
  if (dataset.reloadSeconds) setTimeout(() => serverIsUp().then(reload), 1000 * dataset.reloadSeconds);
  addEventListener("pageshow", giPresses.shown);
  if (!button) return;

  button.form.addEventListener("submit", async (event) => {
    event.preventDefault();
    giPresses.hidden();
    const turned = await turn(button.form);
    if (turned?.refusal) Object.assign(document.getElementById("gi-feedback"), { textContent: turned.refusal, hidden: false });
    else if (turned) location.assign(turned.location);
    else HTMLFormElement.prototype.submit.call(button.form);
    giPresses.shown(); // in case the worker stops the browser, and this page stays
  });
  // Enter turns the page, unless the worker is in one of its controls.
  addEventListener("keydown", (event) => event.key === "Enter" && event.target === document.body && button.click());
})();
