// Keeps the answer in progress in this browser, so that a reload or a closed tab loses none of it.
// There is one draft for each project. It is used only for the step that it was made for, and never reaches the server.
window.giDrafts = (project) => {
  const name = `gi-draft-${project}`;
  return {
    save: (step, result) => giStorage.set(name, { step, result }),
    forget: () => giStorage.remove(name),
    of: (step) => (giStorage.get(name)?.step === step ? giStorage.get(name).result : []),
  };
};
