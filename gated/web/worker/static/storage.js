// JSON in the browser's storage. That may be full or switched off, and the worker then goes on without it.
window.giStorage = (() => {
  const trying = (act) => {
    try {
      return act();
    } catch {
      return null;
    }
  };
  const get = (name) => trying(() => JSON.parse(localStorage.getItem(name)));
  return {
    get,
    set: (name, value) => trying(() => localStorage.setItem(name, JSON.stringify(value))),
    remove: (name) => trying(() => localStorage.removeItem(name)),
    all: (prefix) => (trying(() => Object.keys(localStorage)) ?? []).filter((name) => name.startsWith(prefix)).map(get).filter(Boolean),
  };
})();
