// @ts-check
// Adds to pages that work without it: local times, copy buttons, dropped files, forms that keep their input,
// countdowns, news and live updates.
"use strict";

/** Gives times in the reader's zone, languages their names, and samples a button. @param {ParentNode} root */
function decorate(root) {
  for (const link of root.querySelectorAll(".languages a")) {
    const code = link.getAttribute("hreflang") ?? "";
    try {
      link.textContent = new Intl.DisplayNames(code, { type: "language" }).of(code) ?? code;
    } catch {
      // A code that is no language stays as it is.
    }
  }
  for (const box of root.querySelectorAll("[data-copy]")) {
    const button = Object.assign(document.createElement("button"), { type: "button", className: "quiet copy", textContent: "Copy" });
    button.ariaLabel = `Copy the ${box.querySelector("h3")?.textContent?.toLowerCase()}`;
    box.append(button);
  }
  const format = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "long" });
  for (const time of root.querySelectorAll("time")) {
    time.title = time.textContent ?? "";
    time.textContent = format.format(new Date(time.dateTime));
  }
}

/** A site without HTTPS has no clipboard interface, and can only copy what is selected. @param {Element} button */
async function copy(button) {
  const sample = button.parentElement?.querySelector("pre");
  if (!sample) return;
  getSelection()?.selectAllChildren(sample);
  const written = navigator.clipboard?.writeText(sample.textContent ?? "").then(() => true, () => false);
  const isCopied = (await written) || document.execCommand("copy");
  button.textContent = isCopied ? "Copied" : "Selected";
  setTimeout(() => (button.textContent = "Copy"), 2000);
}

const FORM_KEY = /\bonce=[0-9a-f]+/g;

/** The server does nothing twice for one key, so a form that is to be used again needs another. @param {HTMLFormElement} form */
function renewKey(form) {
  const key = crypto.getRandomValues(new Uint32Array(4)).join("");
  form.setAttribute("action", (form.getAttribute("action") ?? "").replace(FORM_KEY, `once=${key}`));
}

/** @param {Response} response */
const isSignedOut = (response) => response.redirected && new URL(response.url).pathname === "/login";

/** @param {string} text @param {boolean} [offersSignIn] */
function noticeOf(text, offersSignIn) {
  const notice = Object.assign(document.createElement("p"), { className: "notice bad", textContent: text });
  const link = Object.assign(document.createElement("a"), { href: "/login", target: "_blank", textContent: "Sign in again in a new tab." });
  if (offersSignIn) notice.append(" ", link);
  return notice;
}

/** Says above the page whether what it shows can be trusted. @param {Response | null} answer The last one, if any came. */
function showConnection(answer) {
  const place = document.getElementById("connection");
  const hasEnded = answer !== null && isSignedOut(answer);
  // A board has a notice of its own.
  const isLost = (answer === null || answer.status >= 500) && !document.getElementById("offline");
  const text = `${hasEnded ? "Your session has ended" : "The judge does not answer"}, so this page may be out of date.`;
  if (!hasEnded && !isLost) place?.replaceChildren();
  else if (!place?.textContent?.startsWith(text)) place?.replaceChildren(noticeOf(text, hasEnded));
}

/** @param {Response} response @returns {Promise<Document>} */
async function pageOf(response) {
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  decorate(page);
  return page;
}

/** Takes one part from a newer copy of the page, keeping what is open and what has the focus.
 * @param {Document} page @param {string} id @returns {boolean} */
function swap(page, id) {
  const [old, fresh] = [document.getElementById(id), page.getElementById(id)];
  if (!old || !fresh) return false;
  for (const open of old.querySelectorAll("details[open]")) page.getElementById(open.id)?.setAttribute("open", "");
  const focused = old.contains(document.activeElement) ? document.activeElement?.closest("[id]")?.id : undefined;
  if (old.innerHTML.replace(FORM_KEY, "") !== fresh.innerHTML.replace(FORM_KEY, "")) {
    old.replaceChildren(...fresh.childNodes);
    if (focused) document.getElementById(focused)?.focus();
  }
  return true;
}

/** @param {string} text @param {boolean} [offersSignIn] */
function complain(text, offersSignIn) {
  const result = document.getElementById("result");
  result?.replaceChildren(noticeOf(text, offersSignIn));
  result?.scrollIntoView({ block: "nearest" });
}

/** A browser will not read a folder, or a file that has changed since it was chosen.
 * @param {File[]} files @returns {Promise<File | undefined>} */
async function firstUnreadable(files) {
  const isReadable = await Promise.all(files.map((file) => (file.size ? file.slice(0, 1) : file).arrayBuffer().then(() => true, () => false)));
  return files[isReadable.indexOf(false)];
}

/** @param {HTMLFormElement} form @param {HTMLElement | null} button @returns {Promise<void>} */
async function send(form, button) {
  const data = new FormData(form, button);
  const files = [...data.values()].filter((value) => value instanceof File).filter((file) => file.name);
  const bytes = files.reduce((sum, file) => sum + file.size, 0);
  if (bytes > Number(form.dataset.limitMib) * 2 ** 20) return complain(`The limit is ${form.dataset.limitMib} MiB.`);
  const unreadable = await firstUnreadable(files);
  if (unreadable) {
    for (const picker of form.querySelectorAll("input")) if (picker.type === "file") picker.value = "";
    return complain(`Nothing was sent, since ${unreadable.name} has changed since you chose it, or is a folder. Choose it again, and zip a folder first.`);
  }
  const fields = [...data].map(([name, value]) => [name, String(value)]);
  const body = form.enctype === "multipart/form-data" ? data : new URLSearchParams(fields);
  // Sending the same again, after an answer was lost, must not make a second submission, even on another server.
  const key = new URL(form.action).searchParams.get("once") ?? "";
  const response = await fetch(form.action, { method: "POST", body, headers: { Accept: "text/html", "Idempotency-Key": key } });
  if (isSignedOut(response)) return complain("Your session had ended, so nothing was sent. What you entered is still here.", true);
  const isUntouched = form.action.includes(`once=${key}`);
  if (response.status < 500) renewKey(form);
  if (response.redirected) return location.assign(response.url);
  const page = await pageOf(response);
  // A choice such as a role must not carry over to the next use of the form.
  if (response.ok && isUntouched && ("reset" in form.dataset || page.getElementById("done"))) form.reset();
  if (!swap(page, "result")) complain(`The judge answered ${response.status}. Try again shortly.`);
  for (const part of document.querySelectorAll("[data-fresh]")) swap(page, part.id);
  document.getElementById("result")?.scrollIntoView({ block: "nearest" });
}

/** @param {HTMLFormElement} form */
function enhance(form) {
  let isRepeatedClick = false;
  form.addEventListener("click", (event) => (isRepeatedClick = event.detail > 1));
  form.addEventListener("keydown", () => (isRepeatedClick = false));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    // The second half of a double click can come after the reply, and must not replace it.
    if (form.ariaBusy === "true" || isRepeatedClick) return;
    form.ariaBusy = "true";
    send(form, event.submitter)
      .catch(() => complain("There was no answer. Check the connection and try again, which does nothing twice."))
      .finally(() => (form.ariaBusy = "false"));
  });
  form.addEventListener("input", () => renewKey(form));
  const picker = form.querySelector(".drop input");
  if (!(picker instanceof HTMLInputElement)) return;
  for (const kind of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
    document.addEventListener(kind, (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      form.classList.toggle("dropping", kind === "dragover");
      if (kind !== "drop") return;
      picker.files = event.dataTransfer.files;
      renewKey(form);
    });
  }
}

/** Firefox gives nothing back to a page that may not be stored, so this tab keeps what was typed, for its user alone.
 * @param {HTMLFormElement} form */
function keepDraft(form) {
  const owner = `${form.dataset.draft} ${location.pathname}`;
  const fields = [...form.querySelectorAll("textarea"), ...form.querySelectorAll("select")];
  const draft = JSON.parse(sessionStorage.getItem("draft") ?? "{}");
  const [visit] = performance.getEntriesByType("navigation");
  if (draft.owner === owner && visit instanceof PerformanceNavigationTiming && visit.type === "back_forward") {
    fields.forEach((field, index) => (field.value = draft.values[index] ?? ""));
  }
  form.addEventListener("input", () => sessionStorage.setItem("draft", JSON.stringify({ owner, values: fields.map((field) => field.value) })));
}

/** A browser has only six connections to a host, so a hidden tab gives its own up.
 * @param {string} address @param {Record<string, (event: MessageEvent) => void>} listeners */
function follow(address, listeners) {
  /** @type {EventSource | undefined} */
  let source;
  const listen = () => {
    source?.close();
    if (document.hidden) return;
    source = new EventSource(address);
    for (const [name, listener] of Object.entries(listeners)) source.addEventListener(name, listener);
  };
  document.addEventListener("visibilitychange", listen);
  listen();
  setInterval(() => source?.readyState === EventSource.CLOSED && listen(), 5000);
}

/** @param {HTMLElement} live @returns {() => Promise<void>} What brings it up to date. */
function refresherOf(live) {
  let [isBusy, isStale] = [false, false];
  const isWriting = () => [...live.querySelectorAll("textarea")].some((area) => area.value !== "");
  const refresh = async () => {
    isStale = true;
    if (isBusy || document.hidden) return;
    isBusy = true;
    while (isStale && !document.hidden) {
      isStale = false;
      const isPaused = isWriting();
      const answer = isPaused ? null : await fetch(location.href).catch(() => null);
      if (!isPaused) showConnection(answer);
      if (answer && (isSignedOut(answer) || answer.status === 403 || answer.status === 404)) break;
      const page = answer?.ok ? await pageOf(answer).catch(() => null) : null;
      if (page && !isWriting() && swap(page, "live")) document.title = page.title;
      if (page) swap(page, "terms");
      // A form has taken the place of the notice.
      if (page && document.getElementById("obstacle") && !page.getElementById("obstacle")) location.reload();
      isStale ||= !page || isWriting();
      await new Promise((resolve) => setTimeout(resolve, !page ? 3000 : live.dataset.submission ? 100 : 1000));
    }
    isBusy = false;
  };
  if (live.dataset.everyS) setInterval(refresh, 1000 * Number(live.dataset.everyS));
  return refresh;
}

/** The time left comes from the server, since a visitor's clock may be wrong. @param {() => void} whenOver */
function countDown(whenOver) {
  /** @type {WeakMap<Element, number>} */
  const ends = new WeakMap();
  const twoDigits = (/** @type {number} */ number) => String(Math.floor(number) % 60).padStart(2, "0");
  const tick = () => {
    for (const clock of document.querySelectorAll("[data-left-ms]")) {
      const end = ends.get(clock) ?? Date.now() + Number(clock.getAttribute("data-left-ms"));
      ends.set(clock, end);
      const seconds = Math.max(0, Math.ceil((end - Date.now()) / 1000));
      const text = `, in ${Math.floor(seconds / 3600)}:${twoDigits(seconds / 60)}:${twoDigits(seconds)}`;
      if (seconds < 86_400 && clock.textContent !== text) clock.textContent = text;
      if (seconds === 0) whenOver();
    }
  };
  tick();
  setInterval(tick, 200);
}

/** Shows a clarification until it has been dismissed in this browser.
 * @param {HTMLElement} news
 * @param {{ id: number, sent_at: string, round: string, kind: string, label?: string, problem?: string, question?: string, text: string }} one */
function announce(news, one) {
  const key = `${one.id} ${one.sent_at}`;
  /** @returns {string[]} */
  const dismissed = () => JSON.parse(localStorage.getItem("dismissed") ?? "[]");
  if (dismissed().includes(key) || document.getElementById(`news-${one.id}`)) return;
  const subject = [one.round, one.label ?? one.problem].filter(Boolean).join(", ");
  const link = Object.assign(document.createElement("a"), {
    href: `/rounds/${encodeURIComponent(one.round)}/questions`,
    textContent: `New ${one.kind} (${subject})`,
  });
  const text = document.createElement("span");
  text.textContent = one.question ? `“${one.question}” ${one.text}` : one.text;
  const button = Object.assign(document.createElement("button"), { className: "quiet", textContent: "Dismiss" });
  const notice = Object.assign(document.createElement("p"), { id: `news-${one.id}`, className: "notice" });
  const dismiss = () => {
    notice.remove();
    localStorage.setItem("dismissed", JSON.stringify([...dismissed(), key].slice(-1000)));
  };
  for (const control of [link, button]) control.addEventListener("click", dismiss);
  notice.append(link, text, button);
  news.prepend(notice);
}

/** Lets each row of a board glide from where it was to where `change` puts it. @param {() => void} change */
function moveRows(change) {
  const rows = () => [...document.querySelectorAll(".board tbody tr")];
  const before = new Map(rows().map((row) => [row.id, row.getBoundingClientRect().top]));
  change();
  if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  const moves = rows().map((row) => ({ row, by: (before.get(row.id) ?? NaN) - row.getBoundingClientRect().top }));
  for (const { row, by } of moves) if (by) row.animate({ translate: [`0 ${by}px`, "0 0"] }, { duration: 600, easing: "ease" });
}

/** @param {HTMLElement} board @param {{ frame: string | null, rows: [number, number, string | null][] }} update */
function updateBoard(board, update) {
  const rows = update.rows.map(([key, rank, cells]) => {
    const row = document.getElementById(`row-${key}`) ?? Object.assign(document.createElement("tr"), { id: `row-${key}` });
    row.classList.toggle("own", String(key) === board.dataset.own);
    if (cells !== null) row.innerHTML = `<td class="number rank"></td>${cells}`;
    row.children[0].textContent = String(rank);
    return row;
  });
  if (update.frame !== null) {
    board.innerHTML = update.frame;
    decorate(board);
  }
  board.querySelector("tbody")?.replaceChildren(...rows);
}

/** @param {HTMLElement} board */
function followBoard(board) {
  const setOnline = (/** @type {boolean} */ isOnline) => document.getElementById("offline")?.toggleAttribute("hidden", isOnline);
  follow(board.dataset.stream ?? "", {
    open: () => setOnline(true),
    error: () => setOnline(false),
    board: (event) => moveRows(() => updateBoard(board, JSON.parse(event.data))),
  });
}

/** Nobody is at a projector's keyboard, so the board moves on by a screenful whenever it has been left alone for a while. */
function leafThrough() {
  const leaf = () => {
    const lastRow = document.querySelector("#board tbody tr:last-child");
    const isAtEnd = !lastRow || lastRow.getBoundingClientRect().bottom <= innerHeight;
    const onward = document.querySelector("#board .onward");
    const isOnline = document.getElementById("offline")?.hidden;
    if (isAtEnd && isOnline && onward instanceof HTMLAnchorElement) return location.replace(onward.href);
    scrollTo({ top: isAtEnd ? 0 : scrollY + 0.8 * innerHeight });
  };
  let timer = 0;
  const wait = () => {
    clearInterval(timer);
    timer = setInterval(leaf, 15_000);
  };
  for (const kind of ["wheel", "keydown", "pointermove"]) document.addEventListener(kind, wait);
  wait();
}

/** Keys that are pressed quickly take their turns, so none is lost. Page keys are what a presenter's clicker sends. */
function stepByKeys() {
  /** @type {Record<string, string | undefined>} */
  const ways = { " ": "next", ArrowRight: "next", PageDown: "next", ArrowLeft: "prev", PageUp: "prev" };
  /** @param {string} way */
  const step = async (way) => {
    const link = document.querySelector(`#reveal a[rel=${way}]`);
    if (!(link instanceof HTMLAnchorElement)) return;
    const answer = await fetch(link.href);
    if (!answer.ok || answer.redirected) return location.assign(link.href);
    const page = await pageOf(answer);
    history.replaceState(null, "", link.href);
    moveRows(() => swap(page, "reveal"));
  };
  let steps = Promise.resolve();
  document.addEventListener("keydown", (event) => {
    const way = ways[event.key];
    if (!way || event.altKey || event.metaKey || event.target instanceof HTMLButtonElement) return;
    event.preventDefault();
    steps = steps.then(() => step(way)).catch(() => {});
  });
}

decorate(document);
for (const form of document.forms) if ("stay" in form.dataset) enhance(form);
for (const form of document.forms) if ("draft" in form.dataset) keepDraft(form);
document.addEventListener("click", ({ target }) => target instanceof Element && target.matches(".copy") && copy(target));
// Back can bring a page out of the browser's memory, with used keys, or with what its last user had typed.
const signOuts = localStorage.getItem("signed-out");
document.querySelector("header form")?.addEventListener("submit", () => {
  localStorage.setItem("signed-out", String(Date.now()));
  sessionStorage.clear();
});
addEventListener("pageshow", (event) => {
  if (event.persisted && localStorage.getItem("signed-out") !== signOuts) location.reload();
  else if (event.persisted) for (const form of document.forms) renewKey(form);
});
for (const link of document.querySelectorAll("header nav a")) {
  if (link.getAttribute("href") === location.pathname) link.ariaCurrent = "page";
}
const [live, news, board] = ["live", "news", "board"].map((id) => document.getElementById(id));
const refresh = live ? refresherOf(live) : () => {};
countDown(refresh);
if (board) followBoard(board);
if (board?.closest(".projector")) leafThrough();
if (document.getElementById("reveal")) stepByKeys();
if (news) {
  follow("/events?clarifications=true", {
    open: () => {
      document.getElementById("connection")?.replaceChildren();
      refresh();
    },
    // Leaving a page breaks its stream too, so nothing is said at once.
    error: () => setTimeout(() => fetch("/submissions?limit=1", { method: "HEAD" }).then(showConnection, () => showConnection(null)), 1000),
    round: refresh,
    verdict: (event) => (!live?.dataset.submission || JSON.parse(event.data).id === live.dataset.submission) && refresh(),
    clarification: (event) => {
      announce(news, JSON.parse(event.data));
      refresh();
    },
  });
}
