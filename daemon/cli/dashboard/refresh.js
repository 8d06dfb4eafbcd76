"use strict";

const live = /** @type {HTMLElement} */ (document.getElementById("live"));
const offline = /** @type {HTMLElement} */ (document.getElementById("offline"));

/**
 * Takes the server's markup, in which every name is escaped.
 * @param {string} markup
 * @returns {void}
 */
function show(markup) {
  // Somebody is copying a figure.
  if (String(getSelection()) !== "") return;
  const offsets = Array.from(live.children, (section) => section.scrollLeft);
  live.innerHTML = markup;
  offsets.forEach((offset, i) => (live.children[i].scrollLeft = offset));
}

/** @returns {Promise<void>} */
async function refresh() {
  const patience = new AbortController();
  setTimeout(() => patience.abort(), 5000);
  try {
    const response = await fetch("live", { signal: patience.signal });
    if (response.ok) show(await response.text());
    offline.hidden = response.ok;
  } catch {
    offline.hidden = false;
  }
  setTimeout(refresh, 1000);
}

refresh();
