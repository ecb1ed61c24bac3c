// Solves an ALTCHA proof of work: the counter whose PBKDF2 key starts with the challenge's prefix.
const status = document.getElementById("gi-captcha");
const button = document.getElementById("gi-continue");
const { nonce, salt, cost, keyLength, keyPrefix } = JSON.parse(status.dataset.challenge).parameters;
const AT_ONCE = 32;
const bytes = (hex) => Uint8Array.from(hex.match(/../g), (pair) => parseInt(pair, 16));

async function derive(counter) {
  const password = bytes(nonce + counter.toString(16).padStart(8, "0"));
  const material = await crypto.subtle.importKey("raw", password, "PBKDF2", false, ["deriveBits"]);
  const method = { name: "PBKDF2", hash: "SHA-256", salt: bytes(salt), iterations: cost };
  const key = new Uint8Array(await crypto.subtle.deriveBits(method, material, 8 * keyLength));
  return Array.from(key, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

button.disabled = true;
status.textContent = isSecureContext ? gettext("Checking…") : gettext("This check needs an https address. Please tell whoever invited you.");
for (let first = 0; isSecureContext && button.disabled; first += AT_ONCE) {
  const keys = await Promise.all(Array.from({ length: AT_ONCE }, (_, n) => derive(first + n)));
  const found = keys.find((key) => key.startsWith(keyPrefix));
  if (found) {
    button.form.elements.key.value = found;
    status.textContent = gettext("Done. Thank you.");
    button.disabled = false;
    button.focus();
  }
}
