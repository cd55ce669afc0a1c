// Talking to the server. Addresses are relative, so each carries the token that is in the page's own.

import { project, reviewer } from "./session.js";

const RETRY_MILLISECONDS = 250;
const RESTARTED = "The server was restarted. Open the address that it printed, here or in a new tab.";

class Refusal extends Error {
  constructor(message, status) {
    super(message);
    /** Whether asking again may help: the server is out of reach, or was restarted with another token. */
    this.passing = status === undefined || status === 403;
  }
}

/** Tells how many requests are waiting for another command to let go of the store. */
export const busy = Object.assign(new EventTarget(), { requests: 0 });

export function address(route, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== null && value !== "");
  return `api/${route}?${new URLSearchParams(given)}`;
}

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export const get = (route, query) => ask(address(route, query));

export const post = (route, body) =>
  ask(`api/${route}`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ who: reviewer.name, ...body }),
  });

async function ask(url, options) {
  let response = await send(url, options);
  if (response.status === 503) {
    // A busy store saved nothing, so asking again is safe.
    noteBusy(+1);
    try {
      while (response.status === 503) {
        await pause(RETRY_MILLISECONDS);
        response = await send(url, options);
      }
    } finally {
      noteBusy(-1);
    }
  }
  if (response.status === 403) throw new Refusal(RESTARTED, 403);
  if (response.ok) return response.json().catch(unanswered);
  const isJson = response.headers.get("Content-Type")?.includes("json");
  throw new Refusal(isJson ? (await response.json()).error : await response.text(), response.status);
}

const send = (url, options) => fetch(url, options).catch(unanswered);

function unanswered() {
  throw new Refusal("The server does not answer. Is `curate review` still running, and the tunnel if you use one?");
}

/** A restarted server has a new token. The first tab to open its address passes that on to the store's other tabs. */
export function shareAddress() {
  const tabs = new BroadcastChannel(project.key);
  tabs.onmessage = ({ data: path }) => history.replaceState(null, "", path + location.hash);
  tabs.postMessage(location.pathname);
}

function noteBusy(step) {
  busy.requests += step;
  busy.dispatchEvent(new Event("change"));
}
