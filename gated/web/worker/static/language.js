// Translates scripts' sentences into the project's language, as the functions of these names do on the server.
// The results are text: put them in `textContent` or an attribute, never in `innerHTML`.
(() => {
  const { code, direction, wording } = JSON.parse(document.getElementById("gi-language").textContent);
  const translations = new Map(Object.entries(wording));
  const [plurals, numbers] = [new Intl.PluralRules([code, "en"]), new Intl.NumberFormat([code, "en"], { numberingSystem: "latn" })];

  const fill = (text, values) =>
    text.replace(/\{(\w+)\}/g, (whole, name, at) => {
      if (!Object.hasOwn(values, name)) return whole;
      if (typeof values[name] === "number") return numbers.format(values[name]);
      // What is quoted is someone's own text, which may run the other way.
      return direction === "rtl" && /["“”„«»‘’]/.test(text[at - 1] ?? "") ? `\u2068${values[name]}\u2069` : values[name];
    });

  window.translatable = (text) => text;
  window.gettext = (text, values = {}) => fill(translations.get(text)?.other ?? text, values);
  window.ngettext = (one, several, count, values = {}) => {
    const forms = translations.get(one);
    return fill(forms ? (forms[plurals.select(count)] ?? forms.other) : count === 1 ? one : several, { count, ...values });
  };
})();
