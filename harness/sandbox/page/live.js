// Asks for the page again twice a second, and swaps in the children of [data-live] that differ.
// The others stay as they are: unfolded, selected or in focus. All markup comes from the server.
"use strict";

const byID = (id) => document.getElementById(id);
const conversation = byID("conversation");
// served holds each live element's markup as it came, before the reader unfolded it.
const served = new WeakMap();
let version = "";

for (const element of document.querySelectorAll("[data-live] > *")) {
  served.set(element, element.outerHTML);
}

function update(region, fresh) {
  const ids = new Set([...fresh.children].map((child) => child.id));
  [...region.children].filter((child) => !ids.has(child.id)).forEach((child) => child.remove());
  let next = region.firstElementChild;
  for (let element of [...fresh.children]) {
    const old = byID(element.id);
    served.set(element, element.outerHTML);
    if (old && served.get(old) === served.get(element)) {
      element = old;
    } else if (old) {
      element.open ||= old.open;
      next = next === old ? element : next;
      old.replaceWith(element);
    }
    if (element !== next) {
      region.insertBefore(element, next);
    }
    next = element.nextElementSibling;
  }
}

async function refresh() {
  const response = await fetch(".", { headers: { "If-None-Match": version } });
  if (response.status === 304) {
    return;
  }
  const page = new DOMParser().parseFromString(await textOf(response), "text/html");
  const focused = document.activeElement.id;
  const following = conversation.scrollHeight - conversation.scrollTop - conversation.clientHeight < 40;
  version = response.headers.get("ETag");
  document.title = page.title;
  for (const fresh of page.querySelectorAll("[data-live]")) {
    update(byID(fresh.id), fresh);
  }
  byID(focused)?.focus({ preventScroll: true });
  if (following) {
    conversation.scrollTop = conversation.scrollHeight;
  }
}

async function textOf(response) {
  const text = await response.text();
  if (!response.ok) {
    throw new Error(text);
  }
  return text;
}

async function poll() {
  const live = await refresh().then(() => true, () => false);
  const pulse = byID("pulse");
  if (pulse.dataset.alive !== String(live)) {
    pulse.dataset.alive = live;
    pulse.textContent = live ? "Live" : "This sandbox has stopped. A new one prints a new address.";
  }
  setTimeout(poll, 500);
}

// Presses go one after another, so that the last tick of a quirk is the last to arrive.
let presses = Promise.resolve();

function press(action, body) {
  presses = presses
    .then(() => fetch(action, { method: "POST", body }))
    .then(textOf)
    .then(() => "", (error) => error.message)
    .then((problem) => { byID("problem").textContent = problem; });
}

document.addEventListener("submit", (event) => {
  event.preventDefault();
  const { target: form, submitter } = event;
  press(submitter?.getAttribute("formaction") ?? form.action, new URLSearchParams(new FormData(form, submitter)));
});

document.addEventListener("change", (event) => event.target.form.requestSubmit());

document.addEventListener("toggle", async ({ target: step }) => {
  if (step.open && step.dataset.source) {
    const wire = step.querySelector(".wire");
    try {
      wire.innerHTML = await textOf(await fetch(step.dataset.source));
    } catch (error) {
      wire.textContent = error.message;
    }
  }
}, true);

// By the second click of a double click, another plan may have moved under the pointer.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest(".plan button")) {
    event.preventDefault();
  }
});

// A link to a step or a verdict unfolds it.
document.addEventListener("click", ({ target }) => {
  const linked = target.hash && byID(target.hash.slice(1));
  if (linked) {
    linked.open = true;
  }
});

conversation.scrollTop = conversation.scrollHeight;
poll();
