// A form with data-passkey="create" or "get" first posts its fields to data-options, which
// answers {publicKey} or {error}. The authenticator's answer goes into the field
// "credential", and the form is then submitted like any other. A button with data-proof
// does the same beforehand for the field "proof", which stands in for a code.
"use strict";

async function fetchOptions(form, address) {
  if (!window.PublicKeyCredential?.parseRequestOptionsFromJSON) {
    throw new Error("This browser cannot use passkeys here.");
  }
  const body = new URLSearchParams(new FormData(form));
  body.delete("form_id"); // With it, a second try would get the first one's challenge.
  const response = await fetch(address, { method: "POST", body });
  const answer = await response.json().catch(() => ({ error: "Nothing was done: this page has expired. Load it again." }));
  if (!answer.publicKey) {
    throw new Error(answer.error);
  }
  return answer.publicKey;
}

async function sign(form, address) {
  const options = await fetchOptions(form, address);
  const publicKey = PublicKeyCredential.parseRequestOptionsFromJSON(options);
  return JSON.stringify(await navigator.credentials.get({ publicKey }));
}

// The options for a new passkey cost a code, so a retry reuses them while time enough is left.
let creation = { until: 0 };

async function create(form, prove) {
  if (Date.now() >= creation.until) {
    await prove();
    const options = await fetchOptions(form, form.dataset.options).finally(() => forgetProof(form));
    creation = { options, until: Date.now() + options.timeout / 2 };
  }
  const publicKey = PublicKeyCredential.parseCreationOptionsFromJSON(creation.options);
  return JSON.stringify(await navigator.credentials.create({ publicKey }));
}

function forgetProof(form) {
  if (form.elements.proof) {
    form.elements.proof.value = "";
  }
}

async function fillIn(form, button) {
  const prove = async () => {
    if (button?.dataset.proof) {
      form.elements.code.value = "";
      form.elements.proof.value = await sign(form, button.dataset.proof);
    }
  };
  if (form.dataset.passkey === "create") {
    form.elements.credential.value = await create(form, prove);
  } else if (form.dataset.passkey === "get") {
    form.elements.credential.value = await sign(form, form.dataset.options);
  } else {
    await prove();
  }
}

const explanations = {
  NotAllowedError: "No passkey was used: it was cancelled, took too long, or this device has none for this site.",
  InvalidStateError: "This device already holds a passkey for your account.",
};

function showProblem(form, error) {
  const problem = document.createElement("p");
  problem.className = "problem";
  problem.setAttribute("role", "alert");
  problem.textContent = explanations[error.name] ?? error.message;
  form.prepend(problem);
}

// busy is set from a first click until it fails or the page is left, and a second click does nothing.
let busy = false;
window.addEventListener("pageshow", () => (busy = false));

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.dataset.passkey && !event.submitter?.dataset.proof) {
    return;
  }
  event.preventDefault();
  if (busy) {
    return;
  }
  busy = true;
  form.querySelector(".problem")?.remove();
  try {
    await fillIn(form, event.submitter);
    form.submit();
  } catch (error) {
    busy = false;
    showProblem(form, error);
  }
});
