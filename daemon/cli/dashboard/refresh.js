"use strict";

const live = /** @type {HTMLElement} */ (document.getElementById("live"));
const offline = /** @type {HTMLElement} */ (document.getElementById("offline"));

/**
 * Takes the server's markup, in which every name is escaped.
 * @param {string} markup
 * @returns {void}
 */
function show(markup) {
  const fresh = document.createElement("template");
  fresh.innerHTML = markup;
  Array.from(fresh.content.children).forEach((part, i) => {
    const old = live.children[i];
    if (old === undefined) return void live.append(part);
    // Somebody is copying a figure, which must not hide trouble.
    const selection = getSelection();
    const isHeld = String(selection) !== "" && old.contains(selection?.anchorNode ?? null);
    old.classList.toggle("held", isHeld && old.id !== "state" && old.id !== "alarms");
    if (old.classList.contains("held")) return;
    const offset = old.scrollLeft;
    old.replaceWith(part);
    part.scrollLeft = offset;
  });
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
