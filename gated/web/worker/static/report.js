// The form in which a worker reports a question. `page` gives the `step()` on screen, and can `say` and `send` words.
window.giReport = (page) => {
  const byId = (id) => document.getElementById(id);
  const [dialog, reason] = [byId("gi-report"), byId("gi-reason")];
  let about = null;

  byId("gi-show-report").onclick = async () => {
    const step = page.step();
    const reply = step && (await fetch(`/api/tasks/${step}/report`));
    if (!reply?.ok || step !== page.step()) return;
    const { refusal, replaces } = await reply.json();
    if (refusal) return page.say(refusal);
    [byId("gi-report-replaces").hidden, byId("gi-report-stays").hidden] = [!replaces, replaces];
    if (step !== about) reason.value = "";
    [about, dialog.returnValue] = [step, ""];
    dialog.showModal();
  };
  dialog.onclose = () => dialog.returnValue === "send" && about === page.step() && page.send(reason.value);
  // Keep the editor's hotkeys out of the report.
  for (const kind of ["keydown", "keyup", "keypress"]) dialog.addEventListener(kind, (event) => event.stopPropagation());
};
