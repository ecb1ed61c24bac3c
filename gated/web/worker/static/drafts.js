// Keeps the answer in progress in this browser, so that a reload or a closed tab loses none of it.
// There is one draft for each project. It is used only for the step that it was made for, and never reaches the server.
window.giDrafts = (project) => {
  const name = `gi-draft-${project}`;
  // Storage may be full or switched off. The worker then goes on without drafts.
  const trying = (act) => {
    try {
      return act();
    } catch {
      return null;
    }
  };
  return {
    save: (step, result) => trying(() => localStorage.setItem(name, JSON.stringify({ step, result }))),
    forget: () => trying(() => localStorage.removeItem(name)),
    // Gives the `drafts` of a task, as the editor takes them.
    of(step) {
      const draft = trying(() => JSON.parse(localStorage.getItem(name)));
      return draft?.step === step && draft.result.length ? [{ id: 1, result: draft.result, created_at: new Date().toISOString() }] : [];
    },
  };
};
