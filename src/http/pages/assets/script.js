// @ts-check
// Adds to pages that work without it: local times, dropped files, forms that keep their input, live updates.
"use strict";

/** @param {ParentNode} root */
function showLocalTimes(root) {
  const format = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "long" });
  for (const time of root.querySelectorAll("time")) {
    time.title = time.textContent ?? "";
    time.textContent = format.format(new Date(time.dateTime));
  }
}

/** @param {Response} response @returns {Promise<Document>} */
async function pageOf(response) {
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  showLocalTimes(page);
  return page;
}

/** Takes one part from a newer copy of the page, keeping what is open and what has the focus.
 * @param {Document} page @param {string} id @returns {boolean} */
function swap(page, id) {
  const [old, fresh] = [document.getElementById(id), page.getElementById(id)];
  if (!old || !fresh) return false;
  for (const open of old.querySelectorAll("details[open]")) page.getElementById(open.id)?.setAttribute("open", "");
  const focused = old.contains(document.activeElement) ? document.activeElement?.closest("[id]")?.id : undefined;
  if (old.innerHTML !== fresh.innerHTML) {
    old.replaceChildren(...fresh.childNodes);
    if (focused) document.getElementById(focused)?.focus();
  }
  return true;
}

/** @param {string} text */
function complain(text) {
  const notice = Object.assign(document.createElement("p"), { className: "notice bad", textContent: text });
  document.getElementById("result")?.replaceChildren(notice);
}

/** @param {HTMLFormElement} form @param {HTMLElement | null} button @returns {Promise<void>} */
async function send(form, button) {
  const data = new FormData(form, button);
  const bytes = data.getAll("file").reduce((sum, file) => sum + (file instanceof File ? file.size : 0), 0);
  if (bytes > Number(form.dataset.limitMib) * 2 ** 20) return complain(`The limit is ${form.dataset.limitMib} MiB.`);
  const fields = [...data].map(([name, value]) => [name, String(value)]);
  const body = form.enctype === "multipart/form-data" ? data : new URLSearchParams(fields);
  // Sending the same again, after an answer was lost, must not make a second submission.
  form.dataset.key ??= crypto.getRandomValues(new Uint32Array(4)).join("-");
  const response = await fetch(form.action, { method: "POST", body, headers: { "Idempotency-Key": form.dataset.key } });
  if (response.redirected) return location.assign(response.url);
  if (response.status === 422) delete form.dataset.key;
  const page = await pageOf(response);
  if (!swap(page, "result")) complain(`The judge answered ${response.status}. Try again shortly.`);
  swap(page, "kept");
  document.getElementById("result")?.scrollIntoView({ block: "nearest" });
  // A choice such as a role must not carry over to the next use of the form.
  if (response.ok && "reset" in form.dataset) form.reset();
}

/** @param {HTMLFormElement} form */
function enhance(form) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (form.ariaBusy === "true") return;
    form.ariaBusy = "true";
    send(form, event.submitter)
      .catch(() => complain("There was no answer. Check the connection and try again. Zip a folder before you drop it."))
      .finally(() => (form.ariaBusy = "false"));
  });
  form.addEventListener("input", () => delete form.dataset.key);
  const picker = form.querySelector("input[type=file]");
  if (!(picker instanceof HTMLInputElement)) return;
  for (const kind of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
    document.addEventListener(kind, (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      form.classList.toggle("dropping", kind === "dragover");
      if (kind !== "drop") return;
      picker.files = event.dataTransfer.files;
      delete form.dataset.key;
    });
  }
}

/** @param {HTMLElement} live */
function keepUpToDate(live) {
  let [isBusy, isStale] = [false, false];
  const refresh = async () => {
    isStale = true;
    if (isBusy || document.hidden) return;
    isBusy = true;
    while (isStale) {
      isStale = false;
      const answer = await fetch(location.href).catch(() => null);
      const page = answer?.ok ? await pageOf(answer).catch(() => null) : null;
      if (page && swap(page, "live")) document.title = page.title;
      isStale ||= !page;
      await new Promise((resolve) => setTimeout(resolve, !page ? 3000 : live.dataset.submission ? 100 : 1000));
    }
    isBusy = false;
  };
  /** @type {EventSource | undefined} */
  let source;
  // A browser has only six connections to a host, so a hidden tab gives its own up.
  const listen = () => {
    source?.close();
    if (document.hidden) return;
    source = new EventSource("/events");
    source.addEventListener("open", refresh);
    source.addEventListener("verdict", (event) => {
      if (!live.dataset.submission || JSON.parse(event.data).id === live.dataset.submission) refresh();
    });
  };
  document.addEventListener("visibilitychange", listen);
  listen();
  setInterval(() => source?.readyState === EventSource.CLOSED && listen(), 10_000);
  if (live.dataset.everyS) setInterval(refresh, 1000 * Number(live.dataset.everyS));
}

showLocalTimes(document);
for (const form of document.forms) if ("stay" in form.dataset) enhance(form);
for (const link of document.querySelectorAll("header nav a")) {
  if (link.getAttribute("href") === location.pathname) link.ariaCurrent = "page";
}
const live = document.getElementById("live");
if (live) keepUpToDate(live);
